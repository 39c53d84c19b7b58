"""The target `android`: phones' 64-bit Arm CPUs through adb, and qemu in their place."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crossrig import Absent, PlanContext, Target, Task, hookimpl
from crossrig_tasks.phone import GLIBC_CXX, GLIBC_LOADER, PACKAGES, Phone

if TYPE_CHECKING:
    from crossrig_tasks.artifact.backend import Backend
    from crossrig_tasks.devices.probing import Probe
    from crossrig_tasks.devices.spec import Declared, DeviceSpec


_QEMU = "qemu-aarch64"


class Android(Phone, frozen=True):
    def builtin(self) -> dict[str, DeviceSpec]:
        from crossrig_tasks.devices.spec import ANY, DeviceSpec

        return {
            "phone": DeviceSpec(targets=(self.name,), adb=ANY),
            # The most capable CPU is the default, but emulating its pointer authentication is very slow.
            _QEMU: DeviceSpec(targets=(self.name,), emulator=(_QEMU, "-cpu", "cortex-a76")),
        }

    def examine(self, probe: Probe) -> Absent | None:
        from crossrig import Device
        from crossrig_tasks.devices.ndk import find_ndk
        from crossrig_tasks.devices.spec import NATIVE_CODE

        if probe.spec.emulator and NATIVE_CODE in probe.needs and isinstance(find_ndk(), Device):
            return Absent(
                "what the NDK builds needs Android itself. For static programs, set ANDROID_NDK_HOME to nothing"
            )
        return None

    def backends(self, device: Declared) -> list[Backend]:
        from crossrig_tasks.artifact.backend import ON_THE_CPU, Backend

        flags = (*ON_THE_CPU, "--iree-llvmcpu-target-triple=aarch64-none-linux-android29")
        named = device.spec.target_cpu
        processor = (f"--iree-llvmcpu-target-cpu={named or 'generic'}",)
        return [Backend(name=named or "", flags=flags, processor=processor, wheel="aarch64", loader=True)]


PLATFORM = Android(
    name="android",
    description="Android phones' CPUs",
    image="android",
    forms=("adb", "emulator"),
    detected="phone",
    packages={**PACKAGES, _QEMU: "qemu-user", GLIBC_LOADER: "libc6-arm64-cross", GLIBC_CXX: "libstdc++6-arm64-cross"},
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [PLATFORM.target()]


@hookimpl
def crossrig_tasks(context: PlanContext) -> Iterator[Task]:
    return PLATFORM.tasks(context)
