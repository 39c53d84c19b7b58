"""The variables that reach a task."""

from collections.abc import Iterable, Mapping

from crossrig.graph.task import Task
from crossrig.running.secrets import Secrets


def keyed_variables(task: Task, outside: Mapping[str, str]) -> dict[str, str]:
    """A variable that is both in `env` and forwarded takes the forwarded value when there is one."""
    return task.env | _forward(task.pass_env, outside)


def all_variables(task: Task, outside: Mapping[str, str]) -> dict[str, str]:
    return task.env | _forward((*task.pass_env, *task.unkeyed_env, *task.secret_env), outside)


def forwarded_names(task: Task, outside: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(sorted(_forward((*task.pass_env, *task.unkeyed_env, *task.secret_env), outside)))


def secrets(task: Task, outside: Mapping[str, str]) -> Secrets:
    return Secrets(secret_values(task, outside))


def secret_values(task: Task, outside: Mapping[str, str]) -> list[str]:
    return list(_forward(task.secret_env, outside).values())


def _forward(names: Iterable[str], outside: Mapping[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in names:
        if name.endswith("*"):
            found |= {other: value for other, value in outside.items() if other.startswith(name[:-1])}
        elif name in outside:
            found[name] = outside[name]
    return found
