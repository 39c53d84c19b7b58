"""The target `x86-turing`: an x86-64 machine with an NVIDIA Turing GPU, through both Vulkan and CUDA."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from crossrig import Absent, PlanContext, Target, Task, hookimpl
from crossrig_tasks.platform import Platform

if TYPE_CHECKING:
    from crossrig_tasks.artifact.backend import Backend
    from crossrig_tasks.devices.probing import Probe
    from crossrig_tasks.devices.spec import Declared, DeviceSpec
    from crossrig_tasks.target_options import TargetOptions

_ARCHITECTURE = "sm_75"


class Turing(Platform, frozen=True):
    def builtin(self) -> dict[str, DeviceSpec]:
        from crossrig_tasks.devices.spec import DeviceSpec

        return {"turing-gpu": DeviceSpec(targets=(self.name,))}

    def examine(self, probe: Probe) -> Absent | None:
        from crossrig_tasks.devices.nvidia import claim_gpu
        from crossrig_tasks.reach.route import GPU_UUID

        if absent := claim_gpu(probe, _ARCHITECTURE):
            return absent
        # By its UUID, or Vulkan might give another GPU, or a driver that runs on the CPU.
        probe.route.facts["driver vulkan"] = "vulkan://GPU-" + probe.route.facts[GPU_UUID][4:].replace("-", "")
        return None

    def backends(self, device: Declared) -> list[Backend]:
        from crossrig_tasks.artifact.backend import Backend

        vulkan = ("--iree-hal-target-device=vulkan", "--iree-vulkan-target=turing")
        cuda = ("--iree-hal-target-device=cuda", f"--iree-cuda-target={_ARCHITECTURE}")
        return [
            Backend(name="vulkan", flags=vulkan, driver="vulkan", narrow=True, wheel="x86_64"),
            Backend(name="cuda", flags=cuda, driver="cuda", wheel="x86_64"),
        ]

    def native(self, arch: str) -> TargetOptions:
        from crossrig_tasks.target_options import TargetOptions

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


PLATFORM = Turing(
    name="x86-turing",
    description="NVIDIA Turing GPUs, with Vulkan and CUDA",
    image="x86-turing",
    forms=("local", "ssh"),
    archs={"x86_64": "x86_64"},
    detected="turing-gpu",
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [PLATFORM.target()]


@hookimpl
def crossrig_tasks(context: PlanContext) -> Iterator[Task]:
    return PLATFORM.tasks(context)
