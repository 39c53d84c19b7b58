"""Targets whose device is this machine's own CPU, or one like it over ssh."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec

from crossrig.api import KINDS, Absent, Kind, PlanContext, Task, machine
from crossrig_tasks.devices.backend import ON_THE_CPU, Backend, Detection
from crossrig_tasks.devices.spec import EMULATED_CPU, DeclaredDevice, DeviceSpec, spec_of, with_needs
from crossrig_tasks.devices.target import DeviceTarget
from crossrig_tasks.target_options import NOT_ON_A_CPU, TargetOptions

if TYPE_CHECKING:
    from crossrig_tasks.devices.probing import Probe
    from crossrig_tasks.program_api.transport.route import Transport

_COUNTED_CPUS = {"x86_64": "x86-64-v3"}
_CROSS_COMPILER = "a compiler, which may be a cross compiler"


class CpuTarget(DeviceTarget, frozen=True, kw_only=True):
    """A target whose device is this machine's own CPU, one like it over ssh, or an emulator."""

    baseline: str
    """LLVM's name for the CPU to compile for when it is not this machine's."""
    image: str = "cpu"
    transports: tuple[Transport, ...] = ("local", "ssh", "emulator")
    device_kinds: tuple[Kind, ...] = KINDS  # A machine of its own architecture is preferred, and some types need one.

    def default_devices(self) -> dict[str, DeviceSpec]:
        return {"local": DeviceSpec(targets=(self.name,))}

    def examine(self, probe: Probe) -> Absent | None:
        probe.stable = type(self).examine is CpuTarget.examine  # A subclass may look at anything.
        if probe.route.transport != "local" or self.native:
            return None
        if not {_CROSS_COMPILER, EMULATED_CPU} & {*probe.needs}:
            needed = f"needs an {self.architecture} machine, and this one is {machine.architecture()}"
            return Absent(f"{needed}. Only native code's tests can use qemu instead")
        route = probe.route
        route.command, route.transport, probe.emulated = list(self._qemu), "emulator", True
        route.name, probe.description = route.command[0], [" ".join(route.command)]
        if EMULATED_CPU in probe.needs:
            probe.tools.append(route.command[0])
        return None

    def assign(self, task: Task, context: PlanContext) -> Iterator[Task]:
        """Where the machine is of another architecture, builds cross-compile, and tests run under qemu."""
        from crossrig_tasks.devices.assignment import run_on_device, runs_native_code

        plain_test = task.kind == "test" and not task.uses
        # An image of the user's own may have neither qemu nor Python.
        crosses = runs_native_code(task) and task.kind in ("build", "test", "artifact")
        crosses &= not plain_test or (task.image == self.image and not task.outputs)
        for one in super().assign(task, context):
            if crosses and one.device and spec_of(one.device).transport == "local" and not spec_of(one.device).expect:
                one = run_on_device(one, context) if plain_test and not self.native else one
                one = with_needs(one, EMULATED_CPU if task.kind == "test" else _CROSS_COMPILER)
            yield one

    def cross_options(self) -> TargetOptions:
        """How a machine of another architecture builds for it."""
        return TargetOptions(triple=f"{self.architecture}-linux-gnu", emulator=self._qemu)

    def with_toolchain(self, task: Task, context: PlanContext) -> Task:
        return task if self.native or task.image != "cpu" else msgspec.structs.replace(task, image="cross")

    def remedy(self, tools: Iterable[str]) -> str | None:
        tools = list(tools)
        return "sudo apt install qemu-user" if self._qemu[0] in tools else super().remedy(tools)

    @property
    def _qemu(self) -> tuple[str, ...]:
        # The most capable Arm CPU is the default, but emulating its pointer authentication is very slow.
        return (f"qemu-{self.architecture}", *(("-cpu", "max,pauth=off") if self.architecture == "aarch64" else ()))

    def backends(self, device: DeclaredDevice) -> list[Backend]:
        named = device.spec.target_cpu
        if self.architecture == machine.architecture() and device.spec.transport == "local" and not named:
            program = ("crossrig_tasks.artifact.runtimes.iree.programs.detect_cpu",)
            detection = Detection("cpu", "find this CPU's features", program, self.builtin_devices()[0].entry())
            return [Backend(flags=ON_THE_CPU, processor=detection)]
        return [
            Backend(
                name=named or ("" if device.spec.transport == "local" else "baseline"),
                flags=(*ON_THE_CPU, f"--iree-llvmcpu-target-triple={self.architecture}-unknown-linux-gnu"),
                processor=(f"--iree-llvmcpu-target-cpu={named or self.baseline}",),
                wheel=self.architecture,
            )
        ]

    def counted_backend(self, device: DeclaredDevice, backend: Backend) -> Backend | None:
        """qemu lacks the newest instructions, such as AVX-512."""
        if device.spec.transport != "local" or not self.native:
            return super().counted_backend(device, backend)
        cpu = _COUNTED_CPUS.get(self.architecture or "", self.baseline)
        return Backend(name=cpu, flags=ON_THE_CPU, processor=(f"--iree-llvmcpu-target-cpu={cpu}",))

    def training_backends(self, device: DeclaredDevice) -> list[Backend]:
        interpreted = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx")
        return [*self.backends(device), Backend(name="vmvx", flags=interpreted, wheel=self.architecture)]

    def build_options(self, arch: str) -> TargetOptions:
        return TargetOptions(exclude_labels=NOT_ON_A_CPU)
