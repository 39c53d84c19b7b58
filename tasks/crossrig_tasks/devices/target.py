"""A target whose devices `registry.yaml` can declare. Native builds, models and training are built on this."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from crossrig.api import Absent, Device, DeviceEntry, PlanContext, Target, Task, parse_label
from crossrig_tasks.devices.backend import Backend
from crossrig_tasks.devices.spec import DeclaredDevice, DeviceSpec, spec_of
from crossrig_tasks.target_options import TargetOptions, target_options_in

if TYPE_CHECKING:
    from crossrig_tasks.devices.probing import Probe
    from crossrig_tasks.program_api.transport.route import Transport


def _lease(device: Device) -> AbstractContextManager[object]:
    from crossrig_tasks.devices.frequencies import lease

    return lease(device)


class DeviceTarget(Target, frozen=True, kw_only=True):
    """A `Target` with any number of devices, each reached here, under an emulator, by adb or by ssh.

    Subclass it, and return one from `crossrig_targets`. It then gets the tasks for models and training.
    """

    transports: tuple[Transport, ...]
    """How a device that the workspace declares may be reached."""
    archs: Mapping[str, str]
    """From each architecture's name to its `uname -m`. A task is for the first, unless its variant names another."""
    detected: str | None = None
    """The built-in device that stands for whatever hardware is attached, until the workspace declares its own."""
    software: tuple[str, ...] = ()
    """The built-in devices that are drivers on the CPU."""
    jax: tuple[str, str] | None = None
    """If JAX can train on its local device: the environment, and JAX's name for the platform."""
    lease: Callable[[Device], AbstractContextManager[object]] = _lease

    def __post_init__(self) -> None:
        msgspec.structs.force_setattr(self, "devices", _Devices(self))

    def default_devices(self) -> Mapping[str, DeviceSpec]:
        """Override this: the devices that every workspace has, by name."""
        raise NotImplementedError

    def examine(self, probe: Probe) -> Absent | None:
        """Look at a device that has been reached, and add to the probe. Raise DeviceFault if it is the wrong kind."""
        return None

    def backends(self, device: DeclaredDevice) -> Sequence[Backend]:
        """What models are compiled to, for this device.

        If the target has back ends for some devices, one that has none runs only its plugin's own tasks.
        """
        return ()

    def counted_backend(self, device: DeclaredDevice, backend: Backend) -> Backend | None:
        """What stands in for one of its `backends` when qemu counts a model's instructions. None if it cannot."""
        return backend if device.spec.is_qemu else None

    def training_backends(self, device: DeclaredDevice) -> Sequence[Backend]:
        """What the small training steps are compiled to."""
        return self.backends(device)

    def build_options(self, arch: str) -> TargetOptions:
        """How native code is built and tested for one of its architectures. By default, as `options` says."""
        return target_options_in(self.options)

    def for_native_build(self, task: Task) -> Task:
        """Add what its own toolchain file needs to a CMake task."""
        return task

    def with_toolchain(self, task: Task, context: PlanContext) -> Task:
        """Add what its compilers need, such as an image or a cache, to any declared task that is given them."""
        return task

    def find_device(self, entry: DeviceEntry, root: Path) -> Device | Absent:
        """Reach a device, `examine` it, and hold it to what its declaration expects."""
        from crossrig_tasks.devices.probing import probe_device

        architecture = self.archs[self._arch(spec_of(entry))]
        return probe_device(entry, root, self.examine, self.name, architecture, software=entry.name in self.software)

    def inventory(self, sections: Mapping[str, Any]) -> list[DeclaredDevice]:
        """Its built-in devices, and then those that these sections of `registry.yaml` declare."""
        own = {name: spec for name, spec in sections.get("devices", {}).items() if self.name in spec.targets}
        replaced = self.detected if any(not (spec.emulator or spec.manual) for spec in own.values()) else None
        built_in = [device for device in self.builtin_devices() if device.name != replaced]
        declared = [DeclaredDevice(name, spec, name, bool(spec.emulator)) for name, spec in own.items()]
        return built_in + sorted(declared, key=lambda device: device.spec.manual)

    def builtin_devices(self) -> list[DeclaredDevice]:
        found: list[DeclaredDevice] = []
        for name, spec in self.default_devices().items():
            first = all(self._arch(device.spec) != self._arch(spec) for device in found)
            found.append(
                DeclaredDevice(name, spec, "" if first else name, bool(spec.emulator) or name in self.software)
            )
        return found

    def arch_of(self, task: Task) -> str:
        """The architecture that a task is for."""
        return next((arch for arch in self.archs if arch in parse_label(task.label).values), next(iter(self.archs)))

    def devices_for(self, task: Task, context: PlanContext) -> list[DeclaredDevice]:
        return [device for device in self.inventory(context.sections) if self._fits(device, task)]

    def assign(self, task: Task, context: PlanContext) -> Iterable[Task]:
        from crossrig_tasks.devices.assignment import assign

        built_in = [device for device in self.builtin_devices() if self._fits(device, task)]
        if not (devices := self.devices_for(task, context)):
            problem = f'{task.label} needs a device, and {self.name} has none for it. Declare one under "devices".'
            raise task.origin.error(context.root, problem)
        return assign(task, context, devices, built_in)

    def _arch(self, spec: DeviceSpec) -> str:
        return spec.arch or next(iter(self.archs))

    def _fits(self, device: DeclaredDevice, task: Task) -> bool:
        usable = bool(self.backends(device)) or not any(map(self.backends, self.builtin_devices()))
        return usable and self._arch(device.spec) == self.arch_of(task)


class _Devices:
    """A DeviceTarget's devices, as the core asks for them."""

    def __init__(self, target: DeviceTarget) -> None:
        self.device_target = target

    def entries(self, sections: Mapping[str, Any]) -> list[DeviceEntry]:
        return [device.entry() for device in self.device_target.inventory(sections)]

    def assign(self, task: Task, context: PlanContext) -> Iterable[Task]:
        return self.device_target.assign(task, context)

    def probe(self, entry: DeviceEntry, root: Path) -> Device | Absent:
        return self.device_target.find_device(entry, root)


def device_target(context: PlanContext, name: str) -> DeviceTarget | None:
    """The target of this name, if the workspace enables it and it is a DeviceTarget."""
    target = context.targets.get(name)
    found: DeviceTarget | None = getattr(target and target.devices, "device_target", None)
    return found
