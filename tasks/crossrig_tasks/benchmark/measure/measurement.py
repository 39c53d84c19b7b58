"""What the coordinator knows of a task."""

from collections.abc import Mapping, Sequence

import msgspec

from crossrig.api import ALL_CPUS, PlanContext, Selection, Task, Workspace

USES = "benchmark"
NO_FORMAT = ""
"""For a task that has only sizes to measure."""


class ModuleSource(msgspec.Struct, frozen=True, array_like=True):
    """Where a module's statistics come from."""

    id: str
    name: str
    label: str
    path: str
    steps: tuple[str, ...]
    """The tasks whose times add up to its compile time."""


class InferenceSource(msgspec.Struct, frozen=True, array_like=True):
    """Where a model's metrics other than its time come from."""

    files: tuple[str, ...]
    """Those that its runtime reads."""
    accuracy: str | None
    """The JSON file that its verification writes."""
    reference: str | None
    inferences: int
    """How many each sample is asked for."""
    left_out: tuple[str, ...]
    """Why its model is not measured with some configs."""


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
    duet: bool = False
    """Whether `ab` runs both sides at once without being told to."""
    sizes: dict[str, str] = {}
    """Outputs whose sizes are measured: each one's name, and its path from the root."""
    counts: str | None = None
    """For a task that counts instructions, the label of the one that times the same work."""
    records_build_time: bool = False
    profiler: str | None = None
    """In a workspace that is planned for profiles, the one that its command runs under."""
    inference: InferenceSource | None = None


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
    """A build has one too, since its time can be measured."""
    if task.uses != USES:
        return Measurement(name_of(task.label), runs=0)
    return msgspec.json.decode(task.details, type=Measurement)


def selection_with(workspace: Workspace, labels: Sequence[str], passed: Sequence[str]) -> Selection:
    """What follows `--` is for the benchmarks, and not for builds that are timed."""
    whole = Selection.of(workspace, labels)
    benchmarks = frozenset(label for label in labels if whole.tasks[label].uses == USES)
    return Selection(whole.chosen, Selection(benchmarks, whole.tasks).with_arguments(passed).tasks)


def name_of(label: str) -> str:
    return label.removeprefix("//").removeprefix(":")


def builds_of(task: Task, tasks: Mapping[str, Task]) -> tuple[str, ...]:
    """The tasks whose times add up to its `build_time`."""
    if module := measurement_of(task).module:
        return module.steps
    labels = task.deps if task.uses == USES else (task.label,)
    return tuple(label for label in labels if tasks[label].kind == "build" and tasks[label].run)
