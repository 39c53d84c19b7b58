"""The target `x86`: x86-64 CPUs."""

from crossrig.api import PlanContext as PlanContext
from crossrig.api import Target, hookimpl
from crossrig.api import Task as Task
from crossrig_tasks.api import CpuTarget

TARGET = CpuTarget(
    name="x86",
    description="x86-64 CPUs",
    architecture="x86_64",
    archs={"x86_64": "x86_64"},
    baseline="x86-64-v3",
    jax=("jax", "cpu"),
)


@hookimpl
def crossrig_targets() -> list[Target]:
    return [TARGET]
