"""Targets whose device is this machine's own CPU, or one like it over ssh."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crossrig.api import KINDS, Absent, Kind, machine
from crossrig_tasks.devices.backend import ON_THE_CPU, Backend, Detection
from crossrig_tasks.devices.spec import DeclaredDevice, DeviceSpec
from crossrig_tasks.devices.target import DeviceTarget
from crossrig_tasks.target_options import NOT_ON_A_CPU, TargetOptions

if TYPE_CHECKING:
    from crossrig_tasks.devices.probing import Probe
    from crossrig_tasks.program_api.transport.route import Transport


class CpuTarget(DeviceTarget, frozen=True, kw_only=True):
    """A target whose device is this machine's own CPU, or one like it over ssh."""

    baseline: str
    """LLVM's name for the CPU to compile for when it is not this machine's."""
    image: str = "cpu"
    transports: tuple[Transport, ...] = ("local", "ssh")
    device_kinds: tuple[Kind, ...] = KINDS  # The machine's own compiler builds for no other architecture.

    def default_devices(self) -> dict[str, DeviceSpec]:
        return {"local": DeviceSpec(targets=(self.name,))}

    def examine(self, probe: Probe) -> Absent | None:
        if probe.route.remote or self.architecture == machine.architecture():
            return None
        return Absent(f"needs an {self.architecture} machine, and this one is {machine.architecture()}")

    def backends(self, device: DeclaredDevice) -> list[Backend]:
        named = device.spec.target_cpu
        if self.architecture == machine.architecture() and not device.spec.remote and not named:
            program = ("crossrig_tasks.artifact.runtimes.iree.programs.detect_cpu",)
            detection = Detection("cpu", "find this CPU's features", program, self.builtin_devices()[0].entry())
            return [Backend(flags=ON_THE_CPU, processor=detection)]
        return [
            Backend(
                name=named or ("baseline" if device.spec.remote else ""),
                flags=(*ON_THE_CPU, f"--iree-llvmcpu-target-triple={self.architecture}-unknown-linux-gnu"),
                processor=(f"--iree-llvmcpu-target-cpu={named or self.baseline}",),
                wheel=self.architecture,
            )
        ]

    def training_backends(self, device: DeclaredDevice) -> list[Backend]:
        interpreted = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx")
        return [*self.backends(device), Backend(name="vmvx", flags=interpreted, wheel=self.architecture)]

    def build_options(self, arch: str) -> TargetOptions:
        return TargetOptions(exclude_labels=NOT_ON_A_CPU)
