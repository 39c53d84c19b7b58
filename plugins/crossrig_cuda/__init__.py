"""The target `cuda`: NVIDIA GPUs of any architecture."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crossrig import Absent, PlanContext, Target, Task, hookimpl, machine
from crossrig_tasks.platform import Platform

if TYPE_CHECKING:
    from crossrig_tasks.artifact.backend import Backend
    from crossrig_tasks.devices.probing import Probe
    from crossrig_tasks.devices.spec import Declared, DeviceSpec
    from crossrig_tasks.target_options import TargetOptions


class Cuda(Platform, frozen=True):
    def builtin(self) -> dict[str, DeviceSpec]:
        from crossrig_tasks.devices.spec import DeviceSpec

        return {"cuda-gpu": DeviceSpec(targets=(self.name,))}

    def examine(self, probe: Probe) -> Absent | None:
        from crossrig_tasks.devices.nvidia import claim_gpu

        return claim_gpu(probe, probe.spec.gpu_architecture)

    def backends(self, device: Declared) -> list[Backend]:
        from crossrig_cuda.architectures import flag_for
        from crossrig_tasks.artifact.backend import Backend, Detection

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

    def native(self, arch: str) -> TargetOptions:
        from crossrig_tasks.target_options import TargetOptions

        return TargetOptions(
            include_labels=("requires-gpu*", "driver=cuda"),
            exclude_labels=("requires-gpu-rdna*", "driver=vulkan", "driver=hip", "driver=metal"),
        )


PLATFORM = Cuda(
    name="cuda",
    description="NVIDIA GPUs, with CUDA",
    image="cuda",
    forms=("local", "ssh"),
    archs={machine.architecture(): machine.architecture()},
    detected="cuda-gpu",
    jax=("jax-cuda", "cuda"),
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [PLATFORM.target()]


@hookimpl
def crossrig_tasks(context: PlanContext) -> Iterator[Task]:
    return PLATFORM.tasks(context)
