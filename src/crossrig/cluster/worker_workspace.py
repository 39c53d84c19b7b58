"""On a worker: a throw-away workspace with its own executors, in which requirements are checked or a request is run."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import cache
from pathlib import Path

from crossrig import machine
from crossrig.cluster.messages import Capabilities, Requirements, Unsupported
from crossrig.config.image_pins import ImageLocks
from crossrig.config.recipes import RecipeCatalog
from crossrig.engine.executor_pool import ExecutorPool, SetupFailed
from crossrig.engine.local_machine import LocalMachine, local_device, resolve_setup
from crossrig.engine.task_log import read_excerpt
from crossrig.engine.tools import ToolFinder
from crossrig.files.atomic import write_atomically
from crossrig.files.index import FileIndex
from crossrig.files.removal import remove_path
from crossrig.model.cancel import Cancel
from crossrig.model.device import Absent
from crossrig.model.errors import WrongDevice
from crossrig.model.events import EventBus
from crossrig.model.execution import Setup, Site
from crossrig.model.labels import HOST
from crossrig.plugins.loading import load_plugins

plugins = cache(load_plugins)


@contextmanager
def open_worker_workspace(
    requirements: Requirements, beneath: Path, cancel: Cancel, events: EventBus
) -> Iterator["WorkerWorkspace"]:
    folder = Path(tempfile.mkdtemp(dir=beneath)).resolve()
    try:
        workspace = WorkerWorkspace(requirements, folder, cancel, events)
        with closing(workspace.executors):
            yield workspace
    finally:
        remove_path(folder)


class WorkerWorkspace:
    def __init__(self, requirements: Requirements, folder: Path, cancel: Cancel, events: EventBus) -> None:
        self._task = requirements.task
        self.events = events
        self.root = folder / "workspace"
        self.root.mkdir()
        for path, (content, executable) in requirements.recipes.items():
            write_atomically(folder / "docker" / path, content)
            (folder / "docker" / path).chmod(0o755 if executable else 0o644)
        pins = ImageLocks(folder)
        pins.write(requirements.lock)
        self.site = Site(
            self.root, machine.cache_folder(), RecipeCatalog([folder / "docker"]), pins, cancel, events.warn
        )
        executors = {name: type_ for name, type_ in plugins().executors.items() if not type_.cluster}
        choice = os.environ.get("CROSSRIG_WORKER_EXECUTOR") or "auto"
        self.executors = ExecutorPool(executors, choice, self.site, events, nullcontext)
        tools = ToolFinder(FileIndex(self.root, None), plugins().targets, cancel, lambda task, path: False)
        self._machine = LocalMachine(self.root, plugins().targets, self.executors, tools, dict(os.environ))

    def resolve(self, *, with_tools: bool) -> Setup | Unsupported:
        """Without `with_tools`, only the device is looked for."""
        if self._task.target not in (HOST, *plugins().targets):
            return Unsupported(f'has no plugin for the target "{self._task.target}"')
        here = self._machine
        resolvers = [here.resolve_device, *([here.resolve_environment, here.resolve_tools] if with_tools else [])]
        found = resolve_setup(self._task, resolvers)
        if isinstance(found, Setup):
            return found
        if isinstance(problem := found.problem, Absent):
            return Unsupported(problem.reason)
        return Unsupported(self.explained(problem), failed=True, wrong_device=isinstance(problem, WrongDevice))

    def explained(self, error: Exception) -> str:
        """With the end of its log, which is about to be removed."""
        log = error.log if isinstance(error, SetupFailed) else None
        head, tail = read_excerpt(self.root / log, 0, 12) if log else ([], [])
        return "\n  ".join([str(error), *head, *tail])


def capabilities_of(setup: Setup) -> Capabilities:
    return Capabilities(local_device(), setup.device, setup.resources, setup.environment, dict(setup.tools))
