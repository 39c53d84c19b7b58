"""The target `mali`: Arm's GPUs in Android phones, through Vulkan and OpenCL, and PoCL in their place."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from crossrig.api import Absent, PlanContext, Section, Target, Task, hookimpl, machine
from crossrig_tasks.api import ANY_PHONE, Backend, DeclaredDevice, DeviceSpec, PhoneTarget, TargetOptions

if TYPE_CHECKING:
    from crossrig_tasks.api import Probe


POCL = "pocl"
_OPENCL = {
    "file:/etc/OpenCL/vendors/pocl.icd": "pocl-opencl-icd",
    f"file:/usr/lib/{machine.architecture()}-linux-gnu/libOpenCL.so.1": "ocl-icd-libopencl1",
}


class Mali(PhoneTarget, frozen=True):
    def default_devices(self) -> dict[str, DeviceSpec]:
        return {"mali-phone": DeviceSpec(targets=(self.name,), adb=ANY_PHONE), POCL: DeviceSpec(targets=(self.name,))}

    def examine(self, probe: Probe) -> Absent | None:
        from crossrig_mali.gpu_probe import examine_phone

        if probe.route.remote:
            examine_phone(probe)
        else:
            probe.description.append("OpenCL in software")
            probe.tools += _OPENCL
        return None

    def backends(self, device: DeclaredDevice) -> list[Backend]:
        from crossrig_mali.gpu_probe import VALHALL

        flags = ("--iree-hal-target-device=vulkan", "--iree-vulkan-target=valhall")
        return [Backend(flags=flags, driver="vulkan", narrow=True, needs=(VALHALL,))] if device.spec.remote else []

    def build_options(self, arch: str) -> TargetOptions:
        excluded = (
            "requires-gpu",
            "requires-gpu-sm*",
            "requires-gpu-rdna*",
            "driver=cuda",
            "driver=hip",
            "driver=metal",
        )
        return msgspec.structs.replace(super().build_options(arch), exclude_labels=excluded)

    def with_toolchain(self, task: Task, context: PlanContext) -> Task:
        from crossrig_tasks.api import with_glslc

        return with_glslc(super().with_toolchain(task, context), context, "1.1")  # What Android 10 requires.


TARGET = Mali(
    name="mali",
    description="Mali GPUs, with Vulkan and OpenCL",
    image="mali",
    transports=("adb",),
    detected="mali-phone",
    software=(POCL,),
    packages={**PhoneTarget.PACKAGES, "cc": "gcc", **_OPENCL},
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [TARGET]


@hookimpl
def crossrig_registry_sections() -> list[Section]:
    from crossrig_mali.settings import SECTION

    return [SECTION]


@hookimpl
def crossrig_tasks(context: PlanContext) -> Iterator[Task]:
    from crossrig_mali.tasks import kernel_tasks

    return kernel_tasks(context, TARGET)
