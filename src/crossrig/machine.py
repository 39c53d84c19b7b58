"""Facts about the machine that the runner is on."""

import functools
import math
import os
import subprocess
import sys
from pathlib import Path

_IDENTIFYING = ("model name", "flags", "CPU implementer", "CPU part", "Features")


def architecture() -> str:
    """`x86_64` or `aarch64`, under the name that Linux uses."""
    name = os.uname().machine
    return {"arm64": "aarch64", "amd64": "x86_64"}.get(name, name)


def image_platform(processor: str | None = None, system: str = "linux") -> str:
    """As Docker spells it, such as linux/amd64; by default, for this machine."""
    processor = processor or architecture()
    return f"{system}/{ {'x86_64': 'amd64', 'aarch64': 'arm64'}.get(processor, processor) }"


def platform() -> str:
    return f"{sys.platform}-{architecture()}"


def processor() -> list[tuple[str, str]]:
    """The facts that tell one kind of CPU from another."""
    if sys.platform == "darwin":
        return [("model name", subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True))]
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    return sorted({(name.strip(), value) for name, _, value in lines if name.strip() in _IDENTIFYING})


def description() -> str:
    """Its CPU, platform and number of CPUs, as results name it."""
    model = dict(processor()).get("model name", "an unnamed CPU").strip()
    return f"{model} ({platform()}, {usable_cpus()} of {os.cpu_count()} CPUs)"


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


@functools.cache
def umask() -> int:
    # It can be read only by setting it, so the first call must come before other threads make files.
    mask = os.umask(0o077)
    os.umask(mask)
    return mask
