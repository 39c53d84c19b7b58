"""What the hooks return."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from crossrig import machine
from crossrig.graph.task import DeviceEntry, Kind, Resources, Task

if TYPE_CHECKING:
    from pathlib import Path

    from crossrig.executors.interface import Executor, Site
    from crossrig.graph.context import PlanContext
    from crossrig.remote.interface import Backend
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
    software: bool = False
    """It is `emulated` by a driver that runs on the CPU, and not by an emulator."""
    variables: tuple[tuple[str, str], ...] = ()
    """For the tasks that run on it. They are not keyed, so the fingerprint covers what matters in them."""
    tools: tuple[str, ...] = ()
    """More `tools` for those tasks, such as its emulator."""
    exclusive: tuple[str, ...] = ()
    on_host: bool = False
    """Its tasks stay on this machine, with its network, under every executor, as adb needs."""


class Absent(msgspec.Struct, frozen=True):
    reason: str


def _undetectable() -> Absent:
    return Absent("names no device")


class Devices(Protocol):
    """For a target that may have several devices."""

    def entries(self, sections: Mapping[str, Any]) -> Sequence[DeviceEntry]:
        """Those that a workspace with these sections of `registry.yaml` has. Outside one, there are no sections."""

    def assign(self, task: Task, context: PlanContext) -> Iterable[Task]:
        """From a declared task that needs a device, to one for each that it should run on."""

    def probe(self, entry: DeviceEntry, root: Path) -> Device | Absent:
        """Raises CrossrigError for a device that is there but unusable, which fails its tasks."""


class Target(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    description: str
    image: str | None
    """The environment of its tasks, unless they name another."""
    probe: Callable[[], Device | Absent] = _undetectable
    """Called at most once a run, and only if a task needs the device and names none."""
    devices: Devices | None = None
    packages: Mapping[str, str] = {}
    """For each tool that it needs outside its image, the Debian package that has it."""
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

    def find(self, entry: DeviceEntry | None, root: Path) -> Device | Absent:
        return self.devices.probe(entry, root) if entry and self.devices else self.probe()

    def remedy(self, tools: Iterable[str]) -> str | None:
        packages = sorted({self.packages[tool] for tool in tools if tool in self.packages})
        return f"sudo apt install {' '.join(packages)}" if packages else None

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
    cluster: bool = False
    """Whether what it opens is a `Cluster`, which takes the tasks that have no image too."""


class CacheBackend(msgspec.Struct, frozen=True):
    name: str
    """The scheme of its addresses."""
    open: Callable[[str, float], Backend]
    """From the address, and the seconds of silence after which to give up."""


class Command(msgspec.Struct, frozen=True):
    name: str
    help: str
    module: str
    """Imported only when the command is used. It has `add_arguments(parser)` and `main(arguments, plugins)`."""
    claims: tuple[str, ...] = ()
    """Options that turn `run` into this command. So a nox session reaches it."""
