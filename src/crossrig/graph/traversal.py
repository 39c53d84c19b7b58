"""Following dependencies through a planned graph, whose tasks come after those that they depend on."""

from collections.abc import Callable, Iterable, Mapping

from crossrig.model.task import Task


def closure(tasks: Mapping[str, Task], labels: Iterable[str]) -> dict[str, Task]:
    """These tasks and all that they depend on, dependencies first."""
    needed = set(labels)
    for task in reversed(list(tasks.values())):
        if task.label in needed:
            needed.update(task.deps)
    return {label: task for label, task in tasks.items() if label in needed}


def with_dependents(tasks: Mapping[str, Task], labels: Iterable[str]) -> set[str]:
    reached = set(labels)
    for label, task in tasks.items():
        if not reached.isdisjoint(task.deps):
            reached.add(label)
    return reached


def readable(task: Task, tasks: Mapping[str, Task], transparent: Callable[[Task], bool]) -> set[str]:
    """The tasks whose outputs this one may read: its dependencies and what they export.

    A transparent dependency, such as a library with no outputs, passes on all of its own dependencies.
    """
    found, pending = set(task.deps), list(task.deps)
    while pending:
        dep = tasks[pending.pop()]
        onward = [label for label in (dep.deps if transparent(dep) else dep.export) if label not in found]
        found.update(onward)
        pending += onward
    return found
