"""The target `android`: phones' 64-bit Arm CPUs through adb, and qemu in their place."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crossrig.api import Absent as Absent
from crossrig.api import PlanContext as PlanContext
from crossrig.api import Target, hookimpl
from crossrig.api import Task as Task
from crossrig_tasks.api import ANY_PHONE, ON_THE_CPU, Backend, DeclaredDevice, DeviceSpec, PhoneTarget

if TYPE_CHECKING:
    from crossrig_tasks.api import Probe as Probe


_QEMU = "qemu-aarch64"


class Android(PhoneTarget, frozen=True):
    def default_devices(self) -> dict[str, DeviceSpec]:
        return {
            "phone": DeviceSpec(targets=(self.name,), adb=ANY_PHONE),
            # The most capable CPU is the default, but emulating its pointer authentication is very slow.
            _QEMU: DeviceSpec(targets=(self.name,), emulator=(_QEMU, "-cpu", "cortex-a76")),
        }

    def backends(self, device: DeclaredDevice) -> list[Backend]:
        flags = (*ON_THE_CPU, "--iree-llvmcpu-target-triple=aarch64-none-linux-android29")
        named = device.spec.target_cpu
        processor = (f"--iree-llvmcpu-target-cpu={named or 'generic'}",)
        return [Backend(name=named or "", flags=flags, processor=processor, wheel="aarch64", loader=True)]


TARGET = Android(
    name="android",
    description="Android phones' CPUs",
    image="android",
    transports=("adb", "emulator"),
    detected="phone",
    packages={**PhoneTarget.PACKAGES, **PhoneTarget.GLIBC_PACKAGES, _QEMU: "qemu-user"},
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [TARGET]
