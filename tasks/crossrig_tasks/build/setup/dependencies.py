"""Letting a task find what its dependencies have installed."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from crossrig.api import HOST, PlanContext, Task
from crossrig_tasks.task_edits import extend_task, with_prelude


def with_dependencies(task: Task, tasks: Mapping[str, Task], context: PlanContext) -> Task:
    """`tasks` has its dependencies as this function has left them."""
    installing = [dep for dep in _readable(task, tasks) if dep.install_prefix and dep.origin != task.origin]
    if not installing:
        return task
    target = context.targets.get(task.target)
    # What is built for this machine can serve another target only as a tool.
    foreign = bool(target and not target.native and (target.architecture or "setup/toolchain.cmake" in task.program))
    calls = [
        f"crossrig_{'tools' if foreign and dep.target == HOST else 'libraries'} {shlex.quote(dep.install_prefix or '')}"
        for dep in reversed(installing)
        if dep.target in (task.target, HOST) or (task.target == HOST and context.targets[dep.target].native)
    ]
    lines = [f"crossrig_uses={shlex.quote(task.uses or '')}", '. "$CROSSRIG_PROGRAM/setup/dependencies.sh"', *calls]
    direct = (dep.label for dep in installing if dep.label in task.deps)
    return extend_task(
        with_prelude(task, lines),
        program={"setup/dependencies.sh": str(Path(__file__).with_suffix(".sh"))},
        # What links its libraries, or runs its programs, needs theirs too.
        export=tuple(direct) if task.uses and task.outputs else (),
    )


def _readable(task: Task, tasks: Mapping[str, Task]) -> list[Task]:
    """Nearest first. A task with no outputs passes on all its dependencies, and any other those that it exports."""
    found = list(task.deps)
    for label in found:
        dep = tasks[label]
        found += (other for other in (dep.export if dep.outputs else dep.deps) if other not in found)
    return [tasks[label] for label in found]
