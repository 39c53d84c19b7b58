"""Running a benchmark and its check in the package's own venv, as the package's other tasks are run."""

import posixpath
import re
from collections.abc import Iterator

import msgspec

from crossrig.api import PlanContext, Task, UsageError
from crossrig_tasks.build.python.projects import UV_LOCK, PyProject, canonical, projects_of
from crossrig_tasks.build.python.tasks import PythonOptions, describe

_KEYS = ("venv", "python", "lock", "extras", "groups")
_HARNESS = "pytest-benchmark"
_BY_PATH = re.compile(r"\s*[^\s=]*/\S*(?<!\.py)(?<!\.sh)(\s|$)")
"""A command such as `out/bench` or `.venv/bin/python`, which has chosen what it runs and needs no wheel built."""


class VenvOptions(PythonOptions, frozen=True):
    venv: bool | None = None


def venv_of(task: Task, options: VenvOptions, result_format: str, context: PlanContext) -> PythonOptions | None:
    """How to make its venv, or None if it runs in none.

    Unless the task asks, it gets one only where that can work. Elsewhere it uses whatever is installed.
    """
    if asked := [key for key in _KEYS if getattr(options, key)]:
        target = context.targets.get(task.target)
        if options.venv is False:
            reason = 'has "venv: false"'
        elif task.image not in (None, getattr(target, "image", None)):
            reason = "names an image, which has its own Python"
        elif task.on_device and target and not target.native:
            reason = "runs on another kind of machine"
        else:
            return options
        problem = f'"{asked[0]}" is for the package\'s own venv, but {task.display_name} {reason}.'
        raise task.origin.at(asked[0]).error(context.root, problem)
    program = task.run if isinstance(task.run, str) else task.run[0]
    if options.venv is False or task.image or task.target in context.targets or _BY_PATH.match(program):
        return None
    try:
        own = projects_of(context).at(task.folder)
        if not own or not (own.project or own.build_system or own.dependency_groups):
            return None
        found = _with_harness(own, task.folder, context) if result_format == _HARNESS else options
        return found if found and [*describe(task, found, context)] else None
    except UsageError:  # Such as a project with no lock. `venv: true` shows the cause.
        return None


def _with_harness(own: PyProject, folder: str, context: PlanContext) -> PythonOptions | None:
    """Options that install pytest-benchmark, which often has a group or an extra of its own. None if no lock has it."""
    lock = projects_of(context).find_lock(folder, needed=True)
    if not lock or _HARNESS not in canonical((context.read(lock) or b"").decode("utf-8", "replace")):
        return None
    top = lock.endswith(UV_LOCK) and projects_of(context).at(posixpath.dirname(lock))
    choices = [(PythonOptions(), own.project.dependencies if own.project else [])]
    for project in (own, top or own):
        choices += [(PythonOptions(groups=(name,)), [*project.group(name)]) for name in project.dependency_groups]
    for name, texts in own.project.optional_dependencies.items() if own.project else ():
        choices.append((PythonOptions(extras=(name,)), texts))
    listing = (choice for choice, texts in choices if any(canonical(text).startswith(_HARNESS) for text in texts))
    return next(listing, PythonOptions())


def in_own_venv(task: Task, options: PythonOptions | None, context: PlanContext) -> Iterator[Task]:
    """The task, after those that build its wheels and check its lock."""
    return describe(task, options, context) if options else iter([task])


def in_new_process(task: Task) -> Task:
    """A process keeps its children's peak memory across exec, so the installer's would count as the benchmark's."""
    return msgspec.structs.replace(task, run=("sh", "-c", '"$@"; exit', "sh", *task.run))
