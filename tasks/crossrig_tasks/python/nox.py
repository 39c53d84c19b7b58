"""`uses: nox`: one of the user's own sessions, as a cached task."""

import posixpath
from collections.abc import Iterator

from crossrig import PlanContext, Task
from crossrig.graph.labels import parse_label
from crossrig_tasks import wrapping
from crossrig_tasks.program import bare_program
from crossrig_tasks.python.venv import on_host
from crossrig_tasks.task_types import NoxOptions


def describe(task: Task, options: NoxOptions, context: PlanContext) -> Iterator[Task]:
    wrapping.refuse_command(task, context)
    noxfile = wrapping.resolve(task, context, "noxfile", options.noxfile)
    if not context.consult(noxfile):
        raise task.origin.at("noxfile").error(context.root, f"{task.spoken} has no {noxfile}.")
    session = options.session or parse_label(task.label).name
    relative = posixpath.relpath(f"/{noxfile}", f"/{task.folder}")
    command = bare_program(context, "crossrig_tasks.programs.nox_run", relative, session)
    task = wrapping.with_subpackages(task, context)
    if task.image in (None, getattr(context.targets.get(task.target), "image", None)):
        task = wrapping.extend(on_host(task), tools=("python3?", "$CROSSRIG_RUNNER_PYTHON"))
    yield wrapping.extend(
        task,
        command,
        more_inputs=wrapping.existing(context, [noxfile]),
        description=task.description or f"nox -s {session}",
    )
