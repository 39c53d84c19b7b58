"""The target `arm64`: 64-bit Arm CPUs."""

from collections.abc import Iterator

from crossrig import PlanContext, Target, Task, hookimpl
from crossrig_tasks.cpu import Cpu

PLATFORM = Cpu(
    name="arm64",
    description="64-bit Arm CPUs",
    architecture="aarch64",
    archs={"aarch64": "aarch64"},
    baseline="generic",
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [PLATFORM.target()]


@hookimpl
def crossrig_tasks(context: PlanContext) -> Iterator[Task]:
    return PLATFORM.tasks(context)
