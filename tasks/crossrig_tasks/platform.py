"""What a target's plugin says about it. All that targets share is built on this."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from crossrig import Absent, Device, DeviceEntry, Kind, PlanContext, Target, Task

if TYPE_CHECKING:
    from crossrig_tasks.artifact.backend import Backend
    from crossrig_tasks.devices.probing import Probe
    from crossrig_tasks.devices.spec import Declared, DeviceSpec
    from crossrig_tasks.target_options import TargetOptions


class Platform(msgspec.Struct, frozen=True, kw_only=True):
    """Subclass it. Every command imports every plugin, so the methods import what they need."""

    name: str
    description: str
    image: str
    forms: tuple[str, ...]
    """How its devices may be reached: `local`, `emulator`, `adb` and `ssh`."""
    archs: Mapping[str, str]
    """From each architecture's name to its `uname -m`. A task is for the first, unless its variant names another."""
    detected: str | None = None
    """The built-in device that stands for whatever hardware is attached, until the workspace declares its own."""
    software: tuple[str, ...] = ()
    """The built-in devices that are drivers on the CPU."""
    packages: Mapping[str, str] = {}
    architecture: str | None = None
    device_kinds: tuple[Kind, ...] = ("test", "benchmark", "training")
    jax: tuple[str, str] | None = None
    """If JAX can train on its local device: the environment, and JAX's name for the platform."""

    def builtin(self) -> Mapping[str, DeviceSpec]:
        """The devices that every workspace has."""
        raise NotImplementedError

    def examine(self, probe: Probe) -> Absent | None:
        """Look at a device that has been reached, and add to the probe. Raise DeviceFault if it is the wrong kind."""
        return None

    def backends(self, device: Declared) -> Sequence[Backend]:
        """What models are compiled to, for this device."""
        return ()

    def training_backends(self, device: Declared) -> Sequence[Backend]:
        """What the small training steps are compiled to."""
        return self.backends(device)

    def native(self, arch: str) -> TargetOptions:
        """How native code is built and tested."""
        raise NotImplementedError

    def for_native_build(self, task: Task) -> Task:
        """Add what its own toolchain file needs to a CMake task."""
        return task

    def target(self) -> Target:
        return Target(
            name=self.name,
            description=self.description,
            image=self.image,
            devices=self,
            architecture=self.architecture,
            device_kinds=self.device_kinds,
            packages=self.packages,
            lease=_lease,
        )

    def tasks(self, context: PlanContext) -> Iterator[Task]:
        from crossrig_tasks.pipeline import model_tasks
        from crossrig_tasks.training.encoder import encoder_tasks
        from crossrig_tasks.training.sgd import sgd_tasks

        if self.name in context.targets:
            training = [*sgd_tasks(context, self), *encoder_tasks(context, self)]
            # Both may need a task, such as the one that finds the CPU. Then the models say when it is selected.
            yield from {task.label: task for task in (*training, *model_tasks(context, self))}.values()

    def arch_of(self, task: Task) -> str:
        from crossrig.graph.labels import parse_label

        return next((arch for arch in self.archs if arch in parse_label(task.label).values), next(iter(self.archs)))

    def entries(self, sections: Mapping[str, Any]) -> Sequence[DeviceEntry]:
        from crossrig_tasks.devices.roster import roster

        return [device.entry() for device in roster(self, sections)]

    def assign(self, task: Task, context: PlanContext) -> Iterable[Task]:
        from crossrig_tasks.devices.assigning import assign

        return assign(self, task, context)

    def probe(self, entry: DeviceEntry, root: Path) -> Device | Absent:
        from crossrig_tasks.devices.probing import probe

        return probe(self, entry, root)


def platform_of(context: PlanContext, target: str) -> Platform | None:
    found = context.targets[target].devices if target in context.targets else None
    return found if isinstance(found, Platform) else None


def _lease(device: Device) -> AbstractContextManager[object]:
    from crossrig_tasks.devices.frequencies import lease

    return lease(device)
