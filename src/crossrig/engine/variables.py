"""The variables that reach a task."""

from collections.abc import Iterable, Mapping

from crossrig.model.task import Task


def keyed_variables(task: Task, environ: Mapping[str, str]) -> dict[str, str]:
    """A variable that is both in `env` and forwarded takes the forwarded value when there is one."""
    return task.env | _forward(task.pass_env, environ)


def all_variables(task: Task, environ: Mapping[str, str]) -> dict[str, str]:
    """Those that a task sets, and those that it takes from the runner's `environ`."""
    return task.env | _forward((*task.pass_env, *task.unkeyed_env, *task.secret_env), environ)


def forwarded_names(task: Task, environ: Mapping[str, str]) -> tuple[str, ...]:
    names = (*task.pass_env, *task.unkeyed_env, *task.secret_env)
    return tuple(sorted(_forward(names, environ))) if names else ()


def secret_values(task: Task, environ: Mapping[str, str]) -> list[str]:
    return list(_forward(task.secret_env, environ).values())


def _forward(names: Iterable[str], environ: Mapping[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in names:
        if name.endswith("*"):
            found |= {other: value for other, value in environ.items() if other.startswith(name[:-1])}
        elif name in environ:
            found[name] = environ[name]
    return found
