"""`uses: benchmark`: a task whose command is one sample, and the test that must pass before it is measured."""

import functools
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

import msgspec

from crossrig.api import Count, PlanContext, Task, TaskType, Text, parse_label
from crossrig_tasks.benchmark.formats.metrics import METRICS
from crossrig_tasks.benchmark.measure.counting import can_count, counting_task
from crossrig_tasks.benchmark.measure.measurement import (
    NO_FORMAT,
    USES,
    Measurement,
    as_measurement,
    measurement_of,
    name_of,
)
from crossrig_tasks.benchmark.measure.profilers import with_profiler
from crossrig_tasks.benchmark.measure.settings import Recorded
from crossrig_tasks.benchmark.measure.venv import VenvOptions, in_new_process, in_own_venv, venv_of
from crossrig_tasks.benchmark.results.metrics import BUILD_TIME, INSTRUCTIONS
from crossrig_tasks.build.python.tasks import PythonOptions
from crossrig_tasks.build.setup.modes import other_mode
from crossrig_tasks.devices.assignment import run_on_device
from crossrig_tasks.devices.spec import spec_of
from crossrig_tasks.devices.target import device_target
from crossrig_tasks.id_field import Id
from crossrig_tasks.program import bare_program, command_arguments
from crossrig_tasks.task_edits import extend_task, resolve_path

if TYPE_CHECKING:
    from crossrig.api import Batch


class BenchmarkOptions(VenvOptions, frozen=True):
    format: str = "time"
    runs: Count | None = None
    verify: Text | tuple[str, ...] = ()
    id: Id | None = None
    duet: bool = False
    sizes: tuple[Text, ...] = ()
    record: Recorded = ()


@functools.cache
def benchmark_type(formats: tuple[str, ...]) -> TaskType:
    """`formats` are the names that its key `format` takes."""
    field = ("format", Literal[formats], "time")
    options = msgspec.defstruct("BenchmarkOptions", [field], bases=(BenchmarkOptions,), frozen=True)
    return TaskType(name=USES, kind="benchmark", options=options, describe=describe, coordinator=_coordinate)


def _coordinate(batch: "Batch") -> None:
    from crossrig_tasks.benchmark.measure.coordinator import coordinate

    coordinate(batch)


def describe(task: Task, options: BenchmarkOptions, context: PlanContext) -> Iterator[Task]:
    if not (task.run or options.sizes):
        raise task.origin.error(context.root, f'{task.label} needs "run": the command that is measured.')
    if task.outputs:
        problem = f"{task.label} is a measurement, so it has no outputs. Build what it needs in a dependency."
        raise task.origin.at("outputs").error(context.root, problem)
    label = parse_label(task.label)
    if mode := other_mode(context):  # Its times must not join the usual build's history.
        label = label.with_value(mode)
        task = msgspec.structs.replace(task, label=str(label))
    check = label._replace(name=f"{label.name}-verify")
    result_format = options.format if task.run else NO_FORMAT
    venv = venv_of(task, options, result_format, context) if task.run else None
    record = {*options.record, *context.sections["measuring"].record}
    if options.verify:
        description = f"check what {label.name} measures"
        test = msgspec.structs.replace(
            task, label=str(check), kind="test", run=options.verify, uses=None, description=description
        )
        yield from in_own_venv(test, venv, context)
        task = extend_task(task, deps=(f":{check.name}",))
    measurement = Measurement(
        name_of(task.label),
        options.runs or context.sections["measuring"].runs,
        id=_id(task, options, context),
        format=result_format,
        checked_by=check.name if options.verify else None,
        duet=options.duet,
        sizes={path.removeprefix("//"): resolve_path(task, context, "sizes", path) for path in options.sizes},
        records_build_time=BUILD_TIME in record,
    )
    if not task.run:
        sized = as_measurement(msgspec.structs.replace(task, run=("true",), on_device=False), measurement, context)
        yield from with_profiler(sized, context, is_local=True)
        return
    for one in _on_each_device(as_measurement(task, measurement, context), context):
        is_local = not one.device or spec_of(one.device).transport == "local"
        *needed, profiled = with_profiler(one, context, is_local=is_local)
        yield from needed
        # A profiler of sizes replaces the command.
        yield from [profiled] if measurement_of(profiled).format == NO_FORMAT else _measured(profiled, venv, context)
        if INSTRUCTIONS in record and result_format != METRICS.name and can_count(one, context):
            counted = msgspec.structs.replace(measurement_of(one), counts=one.label)
            *needed, profiled = with_profiler(counting_task(one, counted, context), context, is_local=is_local)
            yield from (*needed, *in_own_venv(profiled, venv, context))


def _on_each_device(task: Task, context: PlanContext) -> Iterator[Task]:
    target, measurement = context.targets.get(task.target), measurement_of(task)
    if not (task.on_device and target and target.devices and device_target(context, task.target)):
        yield task
        return
    for one in target.devices.assign(task, context):
        assert one.device
        identity = f"{measurement.id}@{spec_of(one.device).id or one.device.name}"
        yield as_measurement(one, msgspec.structs.replace(measurement, id=identity), context)


def _measured(task: Task, venv: PythonOptions | None, context: PlanContext) -> Iterator[Task]:
    if not task.device or spec_of(task.device).transport == "local":
        yield from _measured_here(task, venv, context)
    elif venv:
        problem = f"{task.label} asks for the package's own venv, which cannot be sent to another machine."
        raise task.origin.error(context.root, problem)
    else:
        yield run_on_device(task, context, "--measure", *(["--time"] if measurement_of(task).format == "time" else []))


def _measured_here(task: Task, venv: PythonOptions | None, context: PlanContext) -> Iterator[Task]:
    """The stopwatch goes inside the venv, so that making that is not timed."""
    if measurement_of(task).format == "time":
        task = in_new_process(_timed(task, context)) if venv else _timed(task, context)
    return in_own_venv(task, venv, context)


def _timed(task: Task, context: PlanContext) -> Task:
    own = command_arguments(task)
    shown = task.equivalent or f"(cd {shlex.quote(f'./{task.folder}')} && {shlex.join(task.argv)})"
    return extend_task(task, bare_program(context, "crossrig_tasks.program_api.stopwatch", *own), equivalent=shown)


def _id(task: Task, options: BenchmarkOptions, context: PlanContext) -> str:
    """Its variant and target follow the id that it is given, as they follow its name."""
    label = parse_label(task.label)
    plain = str(label._replace(variant=None, target=None))
    found = (options.id or plain) + task.label.removeprefix(plain)
    if (owner := context.notes.setdefault(__name__, {}).setdefault(found, task.label)) != task.label:
        problem = (
            f'{task.label} has the id "{found}", as {owner} does.\nGive each its own, or they would share one history.'
        )
        raise task.origin.at("id").error(context.root, problem)
    return found
