"""A run's warm containers, and those that dead runs left behind."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from crossrig.executors.docker.container import Container, remove_container
from crossrig.executors.docker.container_config import ContainerKind
from crossrig.executors.docker.engine import DockerEngine
from crossrig.files.digests import hash_text
from crossrig.files.locks import open_locks
from crossrig.model.execution import Site
from crossrig.processes.runner import ProcessRunner

OWNER_LABEL = "crossrig.owner"
RUN_LABEL = "crossrig.run"
_MOST_IDLE = 32


class ContainerPool:
    """A run holds a lock for as long as it lives. The owner label says in which file, so only our own are judged."""

    def __init__(self, engine: DockerEngine, site: Site, processes: ProcessRunner) -> None:
        self._engine = engine
        self._site = site
        self._processes = processes
        self._locks = open_locks(site.cache_folder / "lock")
        self._run = os.urandom(8).hex()
        self._owner = hash_text(f"{os.uname().nodename} {os.getuid()} {site.cache_folder}")[:16]
        self._locks.acquire(f"run:{self._run}")
        self._idle: list[Container] = []
        self._mutex = threading.Lock()

    @contextmanager
    def acquire(self, kind: ContainerKind) -> Iterator[Container]:
        """It is destroyed afterwards, unless all went well and it is still `reusable`."""
        with self._mutex:
            container = next((idle for idle in reversed(self._idle) if idle.kind == kind), None)
            if container:
                self._idle.remove(container)
        labels = {OWNER_LABEL: self._owner, RUN_LABEL: self._run}
        container = container or Container(self._engine, self._site, self._processes, kind, labels)
        discarded: Container | None = container
        try:
            yield container
            if container.wipe():
                with self._mutex:
                    self._idle.append(container)
                    discarded = self._idle.pop(0) if len(self._idle) > _MOST_IDLE else None
        finally:
            if discarded:
                discarded.destroy()

    def remove_leftovers(self) -> None:
        with self._engine.translating_errors("list containers"):
            ours = self._engine.api.containers(all=True, filters={"label": f"{OWNER_LABEL}={self._owner}"})
        for container in ours:
            lock = f"run:{container['Labels'].get(RUN_LABEL)}"
            if self._locks.acquire(lock):
                self._locks.release(lock)
                remove_container(self._engine, container["Id"])

    def close(self) -> None:
        for container in self._idle:
            container.disconnect()
        while self._idle:
            self._idle.pop().destroy()
        self._locks.release(f"run:{self._run}")
