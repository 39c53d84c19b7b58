"""`uses: benchmark`: a task whose command is one sample."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import msgspec

from crossrig import PlanContext, Task, TaskType
from crossrig.config.fields import Count
from crossrig.graph.task import ALL_CPUS

if TYPE_CHECKING:
    from crossrig.running.batch import Batch


class Options(msgspec.Struct, frozen=True):
    format: Literal["google-benchmark"]
    runs: Count | None = None


class Measurement(msgspec.Struct, frozen=True):
    """What the coordinator knows of a task."""

    name: str
    runs: int
    items: int | None = None
    """For a model, the batch size. Such a task times one thing, which takes the task's name."""
    claim: str | None = None
    """A dependency's output that says how the thing timed was verified."""
    prebuilt: bool = False
    """It came from an archive, so the commit of the folder that it is timed in says nothing."""


def as_measurement(task: Task, measurement: Measurement, context: PlanContext) -> Task:
    return msgspec.structs.replace(
        task,
        uses=BENCHMARK.name,
        details=msgspec.json.encode(measurement).decode(),
        cpus=ALL_CPUS,
        cache=False,
        timeout=task.timeout or context.sections["measuring"].timeout,
    )


def measurement_of(task: Task) -> Measurement:
    return msgspec.json.decode(task.details, type=Measurement)


def _describe(task: Task, options: Options, context: PlanContext) -> Iterator[Task]:
    if not task.run:
        raise task.origin.error(context.root, f'{task.label} needs "run": the command that prints its timings.')
    if task.outputs:
        problem = f"{task.label} is a measurement, so it has no outputs. Build what it needs in a dependency."
        raise task.origin.at("outputs").error(context.root, problem)
    runs = options.runs or context.sections["measuring"].runs
    yield as_measurement(task, Measurement(task.label.removeprefix("//").removeprefix(":"), runs), context)


def _coordinate(batch: "Batch") -> None:
    from crossrig_tasks.benchmark.coordinator import coordinate

    coordinate(batch)


BENCHMARK = TaskType(name="benchmark", kind="benchmark", options=Options, describe=_describe, coordinator=_coordinate)
