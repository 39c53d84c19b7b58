"""From a benchmark in `tasks.yaml` to its measurement, and the test that must pass first."""

import shlex
from collections.abc import Iterator

import msgspec

from crossrig import PlanContext, Task
from crossrig.graph.labels import parse_label
from crossrig_tasks import wrapping
from crossrig_tasks.benchmark.measurement import Measurement, as_measurement, measurement_of
from crossrig_tasks.benchmark.task_type import Options
from crossrig_tasks.platform import platform_of
from crossrig_tasks.program import bare_program


def describe(task: Task, options: Options, context: PlanContext) -> Iterator[Task]:
    if not task.run:
        raise task.origin.error(context.root, f'{task.label} needs "run": the command that is measured.')
    if task.outputs:
        problem = f"{task.label} is a measurement, so it has no outputs. Build what it needs in a dependency."
        raise task.origin.at("outputs").error(context.root, problem)
    label = parse_label(task.label)
    check = label._replace(name=f"{label.name}-verify")
    if options.verify:
        description = f"check what {label.name} measures"
        yield msgspec.structs.replace(
            task, label=str(check), kind="test", run=options.verify, uses=None, description=description
        )
        task = wrapping.extend(task, deps=(f":{check.name}",))
    measurement = Measurement(
        task.label.removeprefix("//").removeprefix(":"),
        options.runs or context.sections["measuring"].runs,
        id=_id(task, options, context),
        format=options.format,
        checked_by=check.name if options.verify else None,
    )
    task = as_measurement(task, measurement, context)
    # A target with devices times it where it runs.
    yield task if task.on_device and platform_of(context, task.target) else timed_here(task, context)


def timed_here(task: Task, context: PlanContext) -> Task:
    if measurement_of(task).format != "time":
        return task
    own = (f"--shell={task.run}", "--") if isinstance(task.run, str) else ("--", *task.run)
    shown = task.equivalent or f"(cd {shlex.quote(f'./{task.folder}')} && {shlex.join(task.argv)})"
    return wrapping.extend(task, bare_program(context, "crossrig_tasks.programs.stopwatch", *own), equivalent=shown)


def _id(task: Task, options: Options, context: PlanContext) -> str:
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
