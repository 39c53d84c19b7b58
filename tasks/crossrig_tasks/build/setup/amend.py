"""Setting up each declared task, once all are known."""

from collections.abc import Iterator, Mapping

from crossrig.api import PlanContext, Task
from crossrig_tasks.build.setup.compilers import with_compilers
from crossrig_tasks.build.setup.dependencies import with_dependencies
from crossrig_tasks.build.setup.modes import with_mode

_OWN_TOOLCHAINS = ("bazel", "python", "pytest", "nox")


def set_up_tasks(context: PlanContext, tasks: Mapping[str, Task]) -> Iterator[Task]:
    amended = dict(tasks)
    for label, task in tasks.items():
        if task.run and task.origin.declares_task and task.uses not in _OWN_TOOLCHAINS and "fix" not in task.accepts:
            amended[label] = with_dependencies(with_mode(with_compilers(task, context), context), amended, context)
            if amended[label] is not task:
                yield amended[label]
