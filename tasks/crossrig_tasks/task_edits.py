"""Adding inputs, tools and a command to a declared task, as task types that wrap another tool do."""

from collections.abc import Iterable
from typing import Any

import msgspec

from crossrig.api import PlanContext, Task, escape_glob, parse_glob
from crossrig_tasks.program import Program


def extend_task(task: Task, command: Program | None = None, **more: Any) -> Task:
    """A copy of a task that runs `command`. Lists and mappings in `more` add to its own; other fields replace them."""
    if command:
        more |= {"run": command.argv, "program": command.files | more.get("program", {})}
    for key, value in more.items():
        own = getattr(task, key)
        if isinstance(own, dict):
            more[key] = value | own
        elif isinstance(own, tuple) and key != "run" and not isinstance(value, str):
            more[key] = tuple(dict.fromkeys([*own, *value]))
    return msgspec.structs.replace(task, **more)


def with_prelude(task: Task, lines: Iterable[str]) -> Task:
    """With more shell commands at the end of its prelude."""
    return msgspec.structs.replace(task, prelude="\n".join(filter(None, [task.prelude, *lines])))


def with_subpackages(task: Task, context: PlanContext) -> Task:
    """Another tool knows nothing of packages, so by default all that is beneath the folder is its input."""
    return extend_task(task, source_folders=context.subpackages(task.folder)) if task.inputs is None else task


def existing_inputs(context: PlanContext, paths: Iterable[str]) -> tuple[str, ...]:
    """As input patterns, those of these files that exist. The plan is made again when one comes or goes."""
    return tuple(f"//{escape_glob(path)}" for path in paths if context.consult(path))


def resolve_path(task: Task, context: PlanContext, key: str, path: str) -> str:
    """A path that the task gives under `key`, made relative to the root."""
    try:
        return parse_glob(task.folder, path).base
    except ValueError as problem:
        raise task.origin.at(key).error(context.root, f'the {key} "{path}" of {task.display_name} {problem}.') from None


def refuse_command(task: Task, context: PlanContext) -> None:
    """For a task type that makes its own command: raise an error if the task has `run`."""
    if task.run:
        problem = f'{task.display_name} uses "{task.uses}", which makes its own command, so it cannot have "run".'
        raise task.origin.at("run").error(context.root, problem)
