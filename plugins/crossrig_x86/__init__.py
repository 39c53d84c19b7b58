"""The target `x86`: x86-64 CPUs."""

from collections.abc import Iterator

from crossrig import PlanContext, Target, Task, hookimpl
from crossrig_tasks.cpu import Cpu

CPU = Cpu(name="x86", description="x86-64 CPUs", architecture="x86_64", baseline="x86-64-v3")


@hookimpl
def crossrig_targets() -> list[Target]:
    return [CPU.target()]


@hookimpl
def crossrig_tasks(context: PlanContext) -> Iterator[Task]:
    from crossrig_tasks.pipeline import model_tasks

    return model_tasks(context, CPU)
