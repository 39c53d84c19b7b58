"""The target `arm64`: 64-bit Arm CPUs."""

from collections.abc import Iterator

from crossrig import PlanContext, Target, Task, hookimpl
from crossrig_tasks.cpu import Cpu

CPU = Cpu(name="arm64", description="64-bit Arm CPUs", architecture="aarch64", baseline="generic")


@hookimpl
def crossrig_targets() -> list[Target]:
    return [CPU.target()]


@hookimpl
def crossrig_tasks(context: PlanContext) -> Iterator[Task]:
    from crossrig_tasks.pipeline import model_tasks

    return model_tasks(context, CPU)
