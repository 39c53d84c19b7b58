"""Letting a task find what its dependencies have installed."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from crossrig.api import HOST, PlanContext, Task
from crossrig_tasks.build.target_defaults import options_for
from crossrig_tasks.task_edits import extend_task, with_prelude


def with_dependencies(task: Task, tasks: Mapping[str, Task], context: PlanContext) -> Task:
    """`tasks` has its dependencies as this function has left them."""
    if not (installing := _installing(task, task.deps, tasks)):
        return task
    # What is built for this machine can serve another target only as a tool.
    as_tool = "tools" if _is_foreign(task, context) else "libraries"
    calls = [
        f"crossrig_{'libraries' if dep.target == task.target else as_tool} {shlex.quote(dep.install_prefix or '')}"
        for dep in reversed(installing)
        if dep.target in (task.target, HOST) or context.targets[dep.target].native
    ]
    lines = [f"crossrig_uses={shlex.quote(task.uses or '')}", '. "$CROSSRIG_PROGRAM/setup/dependencies.sh"', *calls]
    return extend_task(
        with_prelude(task, lines),
        program={"setup/dependencies.sh": str(Path(__file__).with_suffix(".sh"))},
        # What links its libraries, or runs its programs, needs theirs too.
        export=tuple(label for label in task.deps if task.outputs and _installing(task, [label], tasks)),
    )


def _is_foreign(task: Task, context: PlanContext) -> bool:
    target = context.targets.get(task.target)
    if not target or target.native:
        return False
    options = options_for(context, task)
    return bool(target.architecture or options.triple or options.toolchain_file)


def _installing(task: Task, labels: Sequence[str], tasks: Mapping[str, Task]) -> list[Task]:
    return [dep for dep in _readable(labels, tasks) if dep.install_prefix and dep.origin != task.origin]


def _readable(labels: Sequence[str], tasks: Mapping[str, Task]) -> list[Task]:
    """Nearest first. A task with no outputs passes on all its dependencies, and any other those that it exports."""
    found = list(labels)
    for label in found:
        dep = tasks[label]
        found += (other for other in (dep.export if dep.outputs else dep.deps) if other not in found)
    return [tasks[label] for label in found]
