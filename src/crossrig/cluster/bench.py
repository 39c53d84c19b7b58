"""On a worker: a throw-away workspace with its own executors, in which a need is looked into or a request is run."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import cache
from pathlib import Path

from crossrig import machine
from crossrig.cancel import Cancel
from crossrig.cluster.messages import Finding, Need, Refusal
from crossrig.environments.pins import Pins
from crossrig.environments.recipes import Recipes
from crossrig.errors import CrossrigError, WrongDevice
from crossrig.executors.interface import Site
from crossrig.files.atomic import write_atomically
from crossrig.files.index import FileIndex
from crossrig.files.removal import remove
from crossrig.graph.labels import HOST
from crossrig.plugins.loading import load_plugins
from crossrig.running.events import Events
from crossrig.running.log import read_excerpt
from crossrig.running.placement import Placement, SetupFailed
from crossrig.running.step import Step
from crossrig.running.surroundings import Surroundings, local_device
from crossrig.running.tools import Tools

plugins = cache(load_plugins)


@contextmanager
def open_bench(need: Need, beneath: Path, cancel: Cancel, events: Events) -> Iterator["Bench"]:
    folder = Path(tempfile.mkdtemp(dir=beneath)).resolve()
    try:
        bench = Bench(need, folder, cancel, events)
        with closing(bench.placement):
            yield bench
    finally:
        remove(folder)


class Bench:
    def __init__(self, need: Need, folder: Path, cancel: Cancel, events: Events) -> None:
        self._task = need.task
        self.root = folder / "workspace"
        self.root.mkdir()
        for path, (content, executable) in need.recipes.items():
            write_atomically(folder / "docker" / path, content)
            (folder / "docker" / path).chmod(0o755 if executable else 0o644)
        pins = Pins(folder)
        pins.write(need.lock)
        self.site = Site(self.root, machine.cache_folder(), Recipes([folder / "docker"]), pins, cancel, events.warn)
        executors = {name: type_ for name, type_ in plugins().executors.items() if not type_.cluster}
        choice = os.environ.get("CROSSRIG_WORKER_EXECUTOR") or "auto"
        self.placement = Placement(executors, choice, self.site, events, nullcontext)
        tools = Tools(FileIndex(self.root, None), plugins().targets, cancel, lambda task, path: False)
        self._surroundings = Surroundings(self.root, plugins().targets, self.placement, tools, dict(os.environ))

    def look(self, *, equip: bool) -> Step | Refusal:
        """Without `equip`, only for the device."""
        step = Step(self._task, selected=True)
        if self._task.target not in (HOST, *plugins().targets):
            return Refusal(f'has no plugin for the target "{self._task.target}"')
        try:
            absent = self._surroundings.seat(step) or (self._surroundings.equip(step) if equip else None)
        except CrossrigError as error:
            return Refusal(self.explained(error), failed=True, wrong_device=isinstance(error, WrongDevice))
        return Refusal(absent.reason) if absent else step

    def explained(self, error: CrossrigError) -> str:
        """With the end of its log, which is about to be removed."""
        log = error.log if isinstance(error, SetupFailed) else None
        head, tail = read_excerpt(self.root / log, 0, 12) if log else ([], [])
        return "\n  ".join([str(error), *head, *tail])


def finding_of(step: Step) -> Finding:
    return Finding(local_device(), step.device, step.resources, step.environment, step.tools)
