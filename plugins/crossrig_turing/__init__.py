"""The target `x86-turing`: an x86-64 machine with an NVIDIA Turing GPU, through both Vulkan and CUDA."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crossrig.api import Absent, PlanContext, Target, Task, hookimpl
from crossrig_tasks.api import Backend, DeclaredDevice, DeviceSpec, DeviceTarget, TargetOptions

if TYPE_CHECKING:
    from crossrig_tasks.api import Probe


_ARCHITECTURE = "sm_75"


class Turing(DeviceTarget, frozen=True):
    def default_devices(self) -> dict[str, DeviceSpec]:
        return {"turing-gpu": DeviceSpec(targets=(self.name,))}

    def examine(self, probe: Probe) -> Absent | None:
        from crossrig_tasks.api import claim_gpu
        from crossrig_tasks.program_api import GPU_UUID

        if absent := claim_gpu(probe, _ARCHITECTURE):
            return absent
        # By its UUID, or Vulkan might give another GPU, or a driver that runs on the CPU.
        probe.route.facts["driver vulkan"] = "vulkan://GPU-" + probe.route.facts[GPU_UUID][4:].replace("-", "")
        return None

    def backends(self, device: DeclaredDevice) -> list[Backend]:
        vulkan = ("--iree-hal-target-device=vulkan", "--iree-vulkan-target=turing")
        cuda = ("--iree-hal-target-device=cuda", f"--iree-cuda-target={_ARCHITECTURE}")
        return [
            Backend(name="vulkan", flags=vulkan, driver="vulkan", narrow=True, wheel="x86_64"),
            Backend(name="cuda", flags=cuda, driver="cuda", wheel="x86_64"),
        ]

    def build_options(self, arch: str) -> TargetOptions:
        return TargetOptions(
            include_labels=("requires-gpu*", "driver=vulkan", "driver=cuda"),
            exclude_labels=(
                "requires-gpu-sm8*",
                "requires-gpu-sm9*",
                "requires-gpu-rdna*",
                "driver=hip",
                "driver=metal",
            ),
        )

    def with_toolchain(self, task: Task, context: PlanContext) -> Task:
        from crossrig_tasks.api import with_glslc, with_nvcc

        return with_glslc(with_nvcc(task, context, [_ARCHITECTURE]), context, "1.3")


TARGET = Turing(
    name="x86-turing",
    description="NVIDIA Turing GPUs, with Vulkan and CUDA",
    image="x86-turing",
    transports=("local", "ssh"),
    archs={"x86_64": "x86_64"},
    detected="turing-gpu",
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [TARGET]
