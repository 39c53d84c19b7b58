"""`Platform`, the first release's form of `DeviceTarget`, and its adapter. Write new targets as `DeviceTarget`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from crossrig.api import Absent, Device, DeviceEntry, Kind, PlanContext, Target, Task
from crossrig_tasks.devices.spec import DeclaredDevice, DeviceSpec
from crossrig_tasks.devices.target import DeviceTarget
from crossrig_tasks.target_options import TargetOptions

if TYPE_CHECKING:
    from crossrig_tasks.devices.probing import Probe

from crossrig_tasks.devices.backend import Backend


class Platform(msgspec.Struct, frozen=True, kw_only=True):
    """Its `forms`, `builtin` and `native` are a DeviceTarget's `transports`, `default_devices` and `build_options`.

    A plugin returns `target()` from `crossrig_targets`, and `tasks(context)` from `crossrig_tasks`.
    """

    name: str
    description: str
    image: str
    forms: tuple[str, ...]
    archs: Mapping[str, str]
    detected: str | None = None
    software: tuple[str, ...] = ()
    packages: Mapping[str, str] = {}
    architecture: str | None = None
    device_kinds: tuple[Kind, ...] = ("test", "benchmark", "training")
    jax: tuple[str, str] | None = None

    def builtin(self) -> Mapping[str, DeviceSpec]:
        raise NotImplementedError

    def examine(self, probe: Probe) -> Absent | None:
        return None

    def backends(self, device: DeclaredDevice) -> Sequence[Backend]:
        return ()

    def training_backends(self, device: DeclaredDevice) -> Sequence[Backend]:
        return self.backends(device)

    def native(self, arch: str) -> TargetOptions:
        raise NotImplementedError

    def for_native_build(self, task: Task) -> Task:
        return task

    def target(self) -> Target:
        fields: dict[str, Any] = {name: getattr(self.device_target, name) for name in Target.__struct_fields__}
        fields["devices"] = self
        return Target(**fields)

    def tasks(self, context: PlanContext) -> Iterator[Task]:
        from crossrig_tasks.target_tasks import target_tasks

        if self.name in context.targets:
            yield from target_tasks(context, self.device_target)

    def arch_of(self, task: Task) -> str:
        return DeviceTarget.arch_of(self.device_target, task)

    def entries(self, sections: Mapping[str, Any]) -> Sequence[DeviceEntry]:
        return [device.entry() for device in self.device_target.inventory(sections)]

    def assign(self, task: Task, context: PlanContext) -> Iterable[Task]:
        return self.device_target.assign(task, context)

    def probe(self, entry: DeviceEntry, root: Path) -> Device | Absent:
        return self.device_target.find_device(entry, root)

    @property
    def device_target(self) -> DeviceTarget:
        fields = {name: getattr(self, name) for name in Platform.__struct_fields__}
        return _Adapter(platform=self, transports=fields.pop("forms"), **fields)


class _Adapter(DeviceTarget, frozen=True, kw_only=True):
    platform: Platform

    def default_devices(self) -> Mapping[str, DeviceSpec]:
        return self.platform.builtin()

    def examine(self, probe: Probe) -> Absent | None:
        return self.platform.examine(probe)

    def backends(self, device: DeclaredDevice) -> Sequence[Backend]:
        return self.platform.backends(device)

    def training_backends(self, device: DeclaredDevice) -> Sequence[Backend]:
        return self.platform.training_backends(device)

    def build_options(self, arch: str) -> TargetOptions:
        return self.platform.native(arch)

    def for_native_build(self, task: Task) -> Task:
        return self.platform.for_native_build(task)

    def arch_of(self, task: Task) -> str:
        return self.platform.arch_of(task)

    def __getattr__(self, name: str) -> Any:
        """A toolchain may read a Platform's own fields from `module.platform`."""
        return getattr(self.platform, name)
