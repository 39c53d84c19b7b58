"""The target `arm64`: 64-bit Arm CPUs."""

from crossrig.api import PlanContext as PlanContext
from crossrig.api import Target, hookimpl
from crossrig.api import Task as Task
from crossrig_tasks.api import CpuTarget

TARGET = CpuTarget(
    name="arm64",
    description="64-bit Arm CPUs",
    architecture="aarch64",
    archs={"aarch64": "aarch64"},
    baseline="generic",
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [TARGET]
