"""What the hooks return."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import msgspec

from crossrig import machine
from crossrig.graph.task import Kind, Resources, Task

if TYPE_CHECKING:
    from crossrig.executors.interface import Executor, Site
    from crossrig.graph.context import PlanContext
    from crossrig.running.batch import Batch


class Device(msgspec.Struct, frozen=True):
    """The machine, phone or emulator that a target's tasks would run on."""

    name: str
    description: str
    fingerprint: str
    """Keyed for tasks that run on it, so that a pass here never counts for unlike hardware."""
    emulated: bool = False
    resources: Resources = Resources()
    """For the containers of the tasks that run on it, such as its GPU or its device files."""


class Absent(msgspec.Struct, frozen=True):
    reason: str


class Target(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    description: str
    image: str | None
    """The environment of its tasks, unless they name another."""
    probe: Callable[[], Device | Absent]
    """Called at most once a run, and only if a task needs the device."""
    architecture: str | None = None
    """For a CPU target, the `uname -m` of the machines that it runs on."""
    device_kinds: tuple[Kind, ...] = ("test", "benchmark", "training")
    """The kinds of task that need the device, unless they say otherwise."""
    resources: Resources = Resources()
    """For the containers of all its tasks. A task's own, and then its device's, come first."""
    options: tuple[msgspec.Struct, ...] = ()
    """Records that task types look for, such as how to cross-compile for it."""
    lease: Callable[[Device], AbstractContextManager[object]] = nullcontext
    """Entered around a device's measurements, to set it up and put it back. It is left even after Ctrl-C."""

    @property
    def native(self) -> bool:
        return self.architecture == machine.architecture()


class TaskType(msgspec.Struct, frozen=True, kw_only=True):
    """What `uses: <name>` means."""

    name: str
    kind: Kind
    options: type[msgspec.Struct]
    """The record of the keys that it adds to a task."""
    describe: Callable[[Task, Any, PlanContext], Iterable[Task]]
    """From the task as declared, and its options, to the tasks that do the work."""
    cpus: int = 1
    """The default of its tasks."""
    coordinator: Callable[[Batch], None] | None = None
    """If set, these tasks are measurements: never cached, and executed only when the coordinator says."""


class Section(msgspec.Struct, frozen=True):
    """A top-level key of `registry.yaml`."""

    name: str
    type: Any
    default: Any = None


class ExecutorType(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    open: Callable[[Site], Executor]
    probe: Callable[[], str | Absent]
    """What it would use, in a few words. `--executor auto` passes over one that is absent."""
    automatic: bool = False
    """Whether `--executor auto` prefers it to the host."""


class Command(msgspec.Struct, frozen=True):
    name: str
    help: str
    module: str
    """Imported only when the command is used. It has `add_arguments(parser)` and `main(arguments, plugins)`."""
