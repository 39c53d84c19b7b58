"""Facts about the machine that the runner is on."""

import math
import os
import sys
from pathlib import Path


def architecture() -> str:
    """`x86_64` or `aarch64`, under the name that Linux uses."""
    name = os.uname().machine
    return {"arm64": "aarch64", "amd64": "x86_64"}.get(name, name)


def platform() -> str:
    return f"{sys.platform}-{architecture()}"


def usable_cpus() -> int:
    """The CPUs that this process may use, allowing for its affinity and for a container's quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = " ".join(Path("/sys/fs/cgroup", name).read_text() for name in files).split()
        except OSError:
            continue
        if quota.isdigit():
            count = min(count, math.ceil(int(quota) / int(period)))
    return count


def cache_folder() -> Path:
    if chosen := os.environ.get("CROSSRIG_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("crossrig")
