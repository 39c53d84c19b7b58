"""The target `mali`: Arm's GPUs in Android phones, through Vulkan and OpenCL, and PoCL in their place."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crossrig import Absent, PlanContext, Section, Target, Task, hookimpl, machine
from crossrig_tasks.phone import PACKAGES, Phone

if TYPE_CHECKING:
    from crossrig_tasks.artifact.backend import Backend
    from crossrig_tasks.devices.probing import Probe
    from crossrig_tasks.devices.spec import Declared, DeviceSpec
    from crossrig_tasks.target_options import TargetOptions

POCL = "pocl"
_OPENCL = {
    "file:/etc/OpenCL/vendors/pocl.icd": "pocl-opencl-icd",
    f"file:/usr/lib/{machine.architecture()}-linux-gnu/libOpenCL.so.1": "ocl-icd-libopencl1",
}


class Mali(Phone, frozen=True):
    def builtin(self) -> dict[str, DeviceSpec]:
        from crossrig_tasks.devices.spec import ANY, DeviceSpec

        return {"mali-phone": DeviceSpec(targets=(self.name,), adb=ANY), POCL: DeviceSpec(targets=(self.name,))}

    def examine(self, probe: Probe) -> Absent | None:
        from crossrig_mali.examining import examine_phone

        if probe.route.remote:
            examine_phone(probe)
        else:
            probe.description.append("OpenCL in software")
            probe.tools += _OPENCL
        return None

    def backends(self, device: Declared) -> list[Backend]:
        from crossrig_mali.examining import VALHALL
        from crossrig_tasks.artifact.backend import Backend

        flags = ("--iree-hal-target-device=vulkan", "--iree-vulkan-target=valhall")
        return [Backend(flags=flags, driver="vulkan", narrow=True, needs=(VALHALL,))] if device.spec.remote else []

    def native(self, arch: str) -> TargetOptions:
        import msgspec

        excluded = (
            "requires-gpu",
            "requires-gpu-sm*",
            "requires-gpu-rdna*",
            "driver=cuda",
            "driver=hip",
            "driver=metal",
        )
        return msgspec.structs.replace(super().native(arch), exclude_labels=excluded)


PLATFORM = Mali(
    name="mali",
    description="Mali GPUs, with Vulkan and OpenCL",
    image="mali",
    forms=("adb",),
    detected="mali-phone",
    software=(POCL,),
    packages={**PACKAGES, "cc": "gcc", **_OPENCL},
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [PLATFORM.target()]


@hookimpl
def crossrig_registry_sections() -> list[Section]:
    from crossrig_mali.registry import SECTION

    return [SECTION]


@hookimpl
def crossrig_tasks(context: PlanContext) -> Iterator[Task]:
    from crossrig_mali.tasks import kernel_tasks

    yield from PLATFORM.tasks(context)
    yield from kernel_tasks(context, PLATFORM)
