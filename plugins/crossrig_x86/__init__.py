"""The target `x86`: x86-64 CPUs."""

from collections.abc import Iterator

from crossrig import PlanContext, Target, Task, hookimpl
from crossrig_tasks.cpu import Cpu

PLATFORM = Cpu(
    name="x86",
    description="x86-64 CPUs",
    architecture="x86_64",
    archs={"x86_64": "x86_64"},
    baseline="x86-64-v3",
    jax=("jax", "cpu"),
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [PLATFORM.target()]


@hookimpl
def crossrig_tasks(context: PlanContext) -> Iterator[Task]:
    return PLATFORM.tasks(context)
