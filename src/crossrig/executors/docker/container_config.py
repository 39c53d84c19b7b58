"""What a container is made of: its user, mounts and limits."""

import grp
import os
import pwd
import re
from pathlib import Path
from typing import Any, NamedTuple

from docker.types import DeviceRequest, LogConfig, Mount

from crossrig.executors.docker.engine import DockerEngine
from crossrig.executors.docker.seccomp import filter_with_perf_events
from crossrig.files.removal import remove_path
from crossrig.model.device import Resources
from crossrig.model.errors import CrossrigError
from crossrig.model.execution import CONTAINER_ROOT, Folder, Request, Site

ROOT = CONTAINER_ROOT
HOME = "/home/task"
STAGE = "/crossrig/stage"
_HOSTNAME = "crossrig"
_CACHE = "/crossrig/cache"
_CPU_PERIOD = 100_000
_PODMAN_WITH_GPUS = [5, 4]
_WRITABLE = {"home": HOME, "stage": STAGE, "tmp": "/tmp", "var-tmp": "/var/tmp", "shm": "/dev/shm"}
"""The image is read-only. These are folders of the host, so emptying them needs no program in the image."""


class ContainerKind(NamedTuple):
    """Requests of one kind can use one container, in turn."""

    image: str
    network: bool
    cpus: int
    resources: Resources
    caches: tuple[Folder, ...]
    sandbox: str | None = None
    """The folder that stands in for the workspace."""
    shared: tuple[str, ...] = ()


def container_kind(request: Request) -> ContainerKind:
    caches = {folder.path: folder for folder in request.folders.values() if folder.beneath == "cache"}
    image = request.environment.reference or ""
    return ContainerKind(
        image, request.network, request.cpus, request.resources, tuple(map(caches.__getitem__, sorted(caches)))
    )


def path_in_container(folder: Folder) -> str:
    return f"{ROOT if folder.beneath == 'root' else _CACHE}/{folder.path}"


def user_name() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return "user"


def wipe(private: Path) -> None:
    for name in _WRITABLE:
        folder = private / name
        folder.mkdir(exist_ok=True)
        folder.chmod(0o700 if name in ("home", "stage") else 0o1777)
        for child in os.listdir(folder):
            remove_path(folder / child)


def create_arguments(engine: DockerEngine, site: Site, kind: ContainerKind, private: Path) -> dict[str, Any]:
    """Fill the container's private folder, and return the arguments of `create_container`."""
    # A rootless engine maps root to the calling user, and any other id to one that is not theirs.
    uid, gid, groups = (0, 0, []) if engine.has("rootless") else (os.getuid(), os.getgid(), os.getgroups())
    wipe(private)
    (private / "passwd").write_text(
        f"{user_name()}:x:{uid}:{gid}::{HOME}:/bin/sh\n"
        + ("" if user_name() == "root" else "root:x:0:0::/root:/bin/sh\n")
        + "nobody:x:65534:65534::/nonexistent:/bin/false\n"
    )
    (private / "group").write_text("".join(f"{_group_name(id_)}:x:{id_}:\n" for id_ in sorted({0, gid, *groups})))
    mounts = [Mount(ROOT, kind.sandbox or str(site.root), "bind")]
    mounts += [Mount(f"{ROOT}/{path}", str(site.root / path), "bind") for path in kind.shared]
    mounts += [Mount(target, str(private / name), "bind") for name, target in _WRITABLE.items()]
    mounts += [Mount(f"/etc/{name}", str(private / name), "bind", read_only=True) for name in ("passwd", "group")]
    mounts += [Mount(path_in_container(folder), str(site.locate(folder)), "bind") for folder in kind.caches]
    host_config = engine.api.create_host_config(
        mounts=mounts,
        read_only=True,
        network_mode=engine.network if kind.network else "none",
        group_add=list(map(str, groups)),
        userns_mode="host" if engine.has("userns") else None,
        security_opt=_security_options(engine, kind, private),
        extra_hosts={_HOSTNAME: "127.0.0.1"},
        init=False,
        auto_remove=True,
        log_config=LogConfig(type="none"),
        **_limits(engine, site, kind),
    )
    return {"user": f"{uid}:{gid}", "hostname": _HOSTNAME, "working_dir": ROOT, "host_config": host_config}


def _security_options(engine: DockerEngine, kind: ContainerKind, private: Path) -> list[str]:
    options = ["no-new-privileges", *(["label=disable"] if engine.has("selinux") else [])]
    if kind.resources.perf_events:
        (path := private / "seccomp.json").write_text(rules := filter_with_perf_events())
        options.append(f"seccomp={path if engine.is_podman else rules}")
    return options


def _limits(engine: DockerEngine, site: Site, kind: ContainerKind) -> dict[str, Any]:
    resources = kind.resources
    limits: dict[str, Any] = {"devices": [f"{path}:{path}:rw" for path in resources.device_files]}
    # A quota throttles in bursts, so a task that may use the whole machine, as a measurement may, gets none.
    if kind.cpus < engine.info["NCPU"] and engine.info.get("CpuCfsQuota"):
        limits |= {"cpu_period": _CPU_PERIOD, "cpu_quota": kind.cpus * _CPU_PERIOD}  # Podman ignores NanoCpus.
    if resources.memory and engine.info.get("MemoryLimit"):
        limits["mem_limit"] = limits["memswap_limit"] = resources.memory
    elif resources.memory:
        site.warn("This engine cannot limit memory, so tasks' `memory` is not enforced.")
    if resources.gpus:
        limits["device_requests"] = [_gpu_request(engine, resources.gpus)]
    return limits


def _gpu_request(engine: DockerEngine, gpus: tuple[str, ...]) -> DeviceRequest:
    if not engine.is_podman:
        which: dict[str, Any] = {"count": -1} if gpus == ("all",) else {"device_ids": list(gpus)}
        return DeviceRequest(capabilities=[["gpu"]], **which)
    version = engine.info["ServerVersion"]
    if list(map(int, re.findall(r"\d+", version))) < _PODMAN_WITH_GPUS:
        raise CrossrigError(
            f"it needs a GPU, and Podman {version} would start its container without one. "
            "Use Podman 5.4 or later, or Docker, or pass --executor host."
        )
    # Podman heeds only requests that name devices of the Container Device Interface.
    return DeviceRequest(driver="cdi", device_ids=[f"nvidia.com/gpu={gpu}" for gpu in gpus])


def _group_name(gid: int) -> str:
    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return f"group{gid}"
