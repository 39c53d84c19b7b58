"""What the coordinator knows of a task."""

import msgspec

from crossrig.api import ALL_CPUS, PlanContext, Task

USES = "benchmark"


class ModuleSource(msgspec.Struct, frozen=True, array_like=True):
    """Where a module's statistics come from."""

    id: str
    name: str
    label: str
    path: str
    steps: tuple[str, ...]
    """The tasks whose times add up to its compile time."""


class Measurement(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a task is measured, for `as_measurement`."""

    name: str
    runs: int
    """With none, only the statistics of its module are wanted."""
    items: int | None = None
    """For a model, the batch size. Such a task times one thing, which takes the task's name."""
    claim: str | None = None
    """A dependency's output that says how the thing timed was verified."""
    prebuilt: bool = False
    """It came from an archive, so the commit of the folder that it is timed in says nothing."""
    id: str | None = None
    """By default, its label."""
    format: str = "google-benchmark"
    checked_by: str | None = None
    """In place of a claim, the name of a dependency that verifies it by passing."""
    model: str | None = None
    module: ModuleSource | None = None


def as_measurement(task: Task, measurement: Measurement, context: PlanContext) -> Task:
    """Make a task into a benchmark. Its command takes one sample, and prints it in the measurement's `format`."""
    return msgspec.structs.replace(
        task,
        uses=USES,
        details=msgspec.json.encode(measurement).decode(),
        cpus=ALL_CPUS,
        cache=False,
        timeout=task.timeout or context.sections["measuring"].timeout,
    )


def measurement_of(task: Task) -> Measurement:
    return msgspec.json.decode(task.details, type=Measurement)
