"""Targets whose device is this machine's own CPU, or one like it over ssh."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crossrig import Absent, Kind, machine
from crossrig.graph.task import KINDS
from crossrig_tasks.platform import Platform

if TYPE_CHECKING:
    from crossrig_tasks.artifact.backend import Backend
    from crossrig_tasks.devices.probing import Probe
    from crossrig_tasks.devices.spec import Declared, DeviceSpec
    from crossrig_tasks.target_options import TargetOptions


class Cpu(Platform, frozen=True, kw_only=True):
    baseline: str
    """LLVM's name for the CPU to compile for when it is not this machine's."""
    image: str = "cpu"
    forms: tuple[str, ...] = ("local", "ssh")
    device_kinds: tuple[Kind, ...] = KINDS  # The machine's own compiler builds for no other architecture.

    def builtin(self) -> dict[str, DeviceSpec]:
        from crossrig_tasks.devices.spec import DeviceSpec

        return {"local": DeviceSpec(targets=(self.name,))}

    def examine(self, probe: Probe) -> Absent | None:
        if probe.route.remote or self.architecture == machine.architecture():
            return None
        return Absent(f"needs an {self.architecture} machine, and this one is {machine.architecture()}")

    def backends(self, device: Declared) -> list[Backend]:
        from crossrig_tasks.artifact.backend import ON_THE_CPU, Backend, Detection
        from crossrig_tasks.devices.roster import builtin_devices

        named = device.spec.target_cpu
        if self.architecture == machine.architecture() and not device.spec.remote and not named:
            program = ("crossrig_tasks.programs.iree_cpu",)
            detection = Detection("cpu", "find this CPU's features", program, builtin_devices(self)[0].entry())
            return [Backend(flags=ON_THE_CPU, processor=detection)]
        return [
            Backend(
                name=named or ("baseline" if device.spec.remote else ""),
                flags=(*ON_THE_CPU, f"--iree-llvmcpu-target-triple={self.architecture}-unknown-linux-gnu"),
                processor=(f"--iree-llvmcpu-target-cpu={named or self.baseline}",),
                wheel=self.architecture,
            )
        ]

    def training_backends(self, device: Declared) -> list[Backend]:
        from crossrig_tasks.artifact.backend import Backend

        interpreted = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx")
        return [*self.backends(device), Backend(name="vmvx", flags=interpreted, wheel=self.architecture)]

    def native(self, arch: str) -> TargetOptions:
        from crossrig_tasks.target_options import NOT_ON_A_CPU, TargetOptions

        return TargetOptions(exclude_labels=NOT_ON_A_CPU)
