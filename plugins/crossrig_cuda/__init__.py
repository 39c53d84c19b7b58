"""The target `cuda`: NVIDIA GPUs of any architecture."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crossrig.api import Absent, PlanContext, Target, Task, hookimpl, machine
from crossrig_tasks.api import Backend, DeclaredDevice, Detection, DeviceSpec, DeviceTarget, TargetOptions

if TYPE_CHECKING:
    from crossrig_tasks.api import Probe


class Cuda(DeviceTarget, frozen=True):
    def default_devices(self) -> dict[str, DeviceSpec]:
        return {"cuda-gpu": DeviceSpec(targets=(self.name,))}

    def examine(self, probe: Probe) -> Absent | None:
        from crossrig_tasks.api import claim_gpu

        return claim_gpu(probe, probe.spec.gpu_architecture)

    def backends(self, device: DeclaredDevice) -> list[Backend]:
        from crossrig_cuda.architectures import flag_for

        declared = device.spec.gpu_architecture
        detection = Detection(
            f"{device.name}-architecture",
            "find the GPU's architecture",
            ("crossrig_cuda.architectures",),
            device.entry(optional=True),
        )
        return [
            Backend(
                name=declared or device.variant,
                id=None if declared or not device.variant else device.id,
                flags=("--iree-hal-target-device=cuda",),
                processor=(flag_for(declared),) if declared else detection,
                driver="cuda",
                wheel=machine.architecture(),
            )
        ]

    def build_options(self, arch: str) -> TargetOptions:
        return TargetOptions(
            include_labels=("requires-gpu*", "driver=cuda"),
            exclude_labels=("requires-gpu-rdna*", "driver=vulkan", "driver=hip", "driver=metal"),
        )

    def with_toolchain(self, task: Task, context: PlanContext) -> Task:
        from crossrig_tasks.api import with_nvcc

        return with_nvcc(task, context, (device.spec.gpu_architecture for device in self.inventory(context.sections)))


TARGET = Cuda(
    name="cuda",
    description="NVIDIA GPUs, with CUDA",
    image="cuda",
    transports=("local", "ssh"),
    archs={machine.architecture(): machine.architecture()},
    detected="cuda-gpu",
    jax=("jax-cuda", "cuda"),
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [TARGET]
