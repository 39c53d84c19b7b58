"""`uses: nox`: one of the user's own sessions, as a cached task."""

import posixpath
from collections.abc import Iterator

import msgspec

from crossrig.api import PlanContext, Task, TaskType, Text, parse_label
from crossrig_tasks.build.python.tasks import on_host
from crossrig_tasks.program import bare_program
from crossrig_tasks.task_edits import existing_inputs, extend_task, refuse_command, resolve_path, with_subpackages


class NoxOptions(msgspec.Struct, frozen=True):
    session: Text | None = None
    noxfile: Text = "noxfile.py"


def describe(task: Task, options: NoxOptions, context: PlanContext) -> Iterator[Task]:
    refuse_command(task, context)
    noxfile = resolve_path(task, context, "noxfile", options.noxfile)
    if not context.consult(noxfile):
        raise task.origin.at("noxfile").error(context.root, f"{task.display_name} has no {noxfile}.")
    session = options.session or parse_label(task.label).name
    relative = posixpath.relpath(f"/{noxfile}", f"/{task.folder}")
    command = bare_program(context, "crossrig_tasks.testing.nox.programs.run", relative, session)
    task = with_subpackages(task, context)
    if task.image in (None, getattr(context.targets.get(task.target), "image", None)):
        task = extend_task(on_host(task), tools=("python3?", "$CROSSRIG_RUNNER_PYTHON"))
    yield extend_task(
        task,
        command,
        more_inputs=existing_inputs(context, [noxfile]),
        description=task.description or f"nox -s {session}",
    )


NOX = TaskType(name="nox", kind="build", options=NoxOptions, describe=describe)
