"""What plugins give and see while tasks are planned: targets, and the context."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Protocol

import msgspec

from crossrig import machine
from crossrig.model.device import Absent, Device, DeviceEntry, Resources
from crossrig.model.task import Kind, Task


def _undetectable() -> Absent:
    return Absent("names no device")


class Devices(Protocol):
    """The devices of a target that may have several."""

    def entries(self, sections: Mapping[str, Any]) -> Sequence[DeviceEntry]:
        """Those that a workspace with these sections of `registry.yaml` has. Outside one, there are no sections."""

    def assign(self, task: Task, context: PlanContext) -> Iterable[Task]:
        """From a declared task that needs a device, to one for each that it should run on."""

    def probe(self, entry: DeviceEntry, root: Path) -> Device | Absent:
        """Look for one. Raise CrossrigError for a device that is there but unusable, which fails its tasks."""


class Target(msgspec.Struct, frozen=True, kw_only=True):
    """A kind of hardware that tasks are built for and run on."""

    name: str
    """What follows `@` in a label."""
    description: str
    image: str | None
    """The environment of its tasks, unless they name another."""
    probe: Callable[[], Device | Absent] = _undetectable
    """Looks for its one device. Called at most once a run, and only if a task needs the device and names none."""
    devices: Devices | None = None
    """In place of `probe`, if it may have several."""
    packages: Mapping[str, str] = {}
    """For each tool that it needs outside its image, the Debian package that has it."""
    architecture: str | None = None
    """For a CPU target, the `uname -m` of the machines that it runs on."""
    device_kinds: tuple[Kind, ...] = ("test", "benchmark", "training")
    """The kinds of task that need the device, unless they say otherwise."""
    resources: Resources = Resources()
    """For the containers of all its tasks. A task's own, and then its device's, come first."""
    options: tuple[msgspec.Struct, ...] = ()
    """Records that task types look for, such as a `TargetOptions` that says how to cross-compile for it."""
    lease: Callable[[Device], AbstractContextManager[object]] = nullcontext
    """Entered around a device's measurements, to set it up and put it back. It is left even after Ctrl-C."""

    def find(self, entry: DeviceEntry | None, root: Path) -> Device | Absent:
        """Look for one of its devices."""
        return self.devices.probe(entry, root) if entry and self.devices else self.probe()

    def remedy(self, tools: Iterable[str]) -> str | None:
        """The command that installs these tools, if `packages` has any of them."""
        packages = sorted({self.packages[tool] for tool in tools if tool in self.packages})
        return f"sudo apt install {' '.join(packages)}" if packages else None

    @property
    def native(self) -> bool:
        """Whether it is the CPU target of this machine."""
        return self.architecture == machine.architecture()


class PlanContext(Protocol):
    """What a plugin sees while it describes tasks.

    Plans are cached. So a plugin's tasks may depend on this context, on its own code and on the machine's platform,
    and on nothing else: not on variables, attached devices, or files that it opens for itself.
    """

    root: Path
    sections: Mapping[str, Any]
    """Each plugin's section of `registry.yaml`, by its name."""
    targets: Mapping[str, Target]
    """The targets that the workspace enables."""
    disabled_targets: Collection[str]
    packages: Sequence[str]
    """Their folders, relative to the root."""
    presets: Collection[str]
    mode: str | None
    """What `--mode` was given."""
    notes: dict[str, Any]
    """For a plugin to keep what it has worked out, under its own name, until this plan is made."""

    def subpackages(self, folder: str) -> tuple[str, ...]:
        """The packages beneath a folder."""

    def folders_with(self, suffix: str) -> Collection[str]:
        """The folders that have such a file, as in `.cu`, in or beneath them. Ignored folders are not searched."""

    def read(self, path: str | Path) -> bytes | None:
        """A file's content, or None if it is absent. When either changes, the plan is made again."""

    def consult(self, path: str | Path) -> bool:
        """Declare that the plan depends on a file, before reading it. Returns whether it exists."""

    def collect(self, hook: str, noun: str) -> Mapping[str, Any]:
        """As `Plugins.collect`: what plugins return for a hook that you have added."""
