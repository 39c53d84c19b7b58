"""The tasks behind a command that runs in its package's own venv: the lock's check, and a wheel of each project."""

import posixpath
import re
from collections.abc import Iterator, Sequence

import msgspec

from crossrig.api import (
    NAME_PATTERN,
    Label,
    PlanContext,
    Task,
    TaskType,
    Text,
    UsageError,
    ancestors,
    hash_text,
    join_path,
    suggest,
)
from crossrig_tasks.build.native import COMPILER_VARIABLES, COMPILERS
from crossrig_tasks.build.python.projects import (
    PYPROJECT,
    UV_LOCK,
    Projects,
    PyProject,
    Requirements,
    needing_a_lock,
    projects_of,
    unpinned_lines,
)
from crossrig_tasks.network_variables import INSTALLER_SETTINGS, PROXIES
from crossrig_tasks.program import bare_program
from crossrig_tasks.task_edits import existing_inputs, extend_task, resolve_path

_FOLDER = "build/python"


class PythonOptions(msgspec.Struct, frozen=True):
    python: Text | None = None
    lock: Text | None = None
    extras: tuple[Text, ...] = ()
    groups: tuple[Text, ...] = ()


def on_host(task: Task) -> Task:
    """Installing needs the user's own index, proxy and certificates."""
    return extend_task(
        task,
        image=None,
        placement="host",
        network=True,
        unkeyed_env=INSTALLER_SETTINGS,
        secret_env=PROXIES,
    )


def describe(task: Task, options: PythonOptions, context: PlanContext) -> Iterator[Task]:
    """`uses: python`."""
    if not task.run:
        raise task.origin.error(context.root, f'{task.display_name} needs "run": the command for its venv.')
    # Arguments after "--" are added to the list, and must reach the command as they would without this type.
    command = ("sh", "-c", 'eval "$0${1+ \\"\\$@\\"}"', task.run.rstrip()) if isinstance(task.run, str) else task.run
    yield from in_venv(task, options, context, [], command)


def in_venv(
    task: Task, options: PythonOptions, context: PlanContext, flags: list[str], command: Sequence[str]
) -> Iterator[Task]:
    projects = projects_of(context)
    own = projects.to_install(task.folder)
    if own is None:
        raise task.origin.at("uses").error(
            context.root, f"{task.display_name} has no {join_path(task.folder, PYPROJECT)}."
        )
    lock, needs = _lock_and_needs(task, own, options, context)
    uv_lock = lock if lock and posixpath.basename(lock) == UV_LOCK else None
    python = options.python or _chosen_python(task.folder, context) or (uv_lock and projects.requires_python(uv_lock))
    python = python or (own.project.requires_python if own.project else "")
    folders = [*([task.folder] if own.packaged else []), *needs.siblings]
    wheels = [_wheel_task(folder, python, projects, context) for folder in folders]
    before = list(wheels)
    flags = [
        *flags,
        *(["--installed"] if own.packaged else []),
        *(f"--wheels={wheel.folder}/wheel" for wheel in wheels),
    ]
    files = [join_path(task.folder, PYPROJECT), *filter(None, [lock])]

    if lock and uv_lock:
        before.append(_lock_task(lock, python, projects, context))
        flags += _sync_flags(task.folder, own, lock, options, projects)
        files += [join_path(posixpath.dirname(lock), PYPROJECT), *projects.vendored(lock)]
    elif lock:
        _require_pins(lock, context)
        flags += [f"--requires={text}" for text in needs.outside]
    elif unlocked := needing_a_lock(needs.outside):
        problem = (
            f'{task.display_name} needs "{unlocked[0]}", but has no lock file. Run `uv lock` beside its {PYPROJECT}.'
        )
        raise task.origin.at("uses").error(context.root, problem)

    yield from before
    flags += [f"--lock={lock}"] if lock else []
    yield extend_task(
        on_host(task),
        bare_program(context, "crossrig_tasks.build.python.programs.run_in_venv", *flags, "--", *command),
        deps=tuple(needed.label for needed in before),
        more_inputs=existing_inputs(context, files),
        tools=(f"python@{python}",),
        scratch=True,
    )


def _lock_and_needs(
    task: Task, own: PyProject, options: PythonOptions, context: PlanContext
) -> tuple[str | None, Requirements]:
    projects = projects_of(context)
    extras = own.project.optional_dependencies if own.project else {}
    wanted = own.requirements(options.extras, options.groups)
    if options.lock:
        lock: str | None = resolve_path(task, context, "lock", options.lock)
    else:
        unlocked = needing_a_lock(projects.needs(task.folder, wanted, None).outside)
        lock = projects.find_lock(task.folder, needed=bool(unlocked))
    if lock and not context.consult(lock):
        raise task.origin.at("lock").error(context.root, f"{task.display_name} has no {lock}.")
    top = projects.at(posixpath.dirname(lock)) if lock and lock.endswith(UV_LOCK) else None
    for key, known in (("extras", [*extras]), ("groups", [*own.dependency_groups, *(top or own).dependency_groups])):
        for name in getattr(options, key):
            if name not in known:
                problem = f'{join_path(task.folder, PYPROJECT)} has no "{name}" among its {key}.{suggest(name, known)}'
                raise task.origin.at(key).error(context.root, problem)
    return lock, projects.needs(task.folder, wanted, lock)


def _sync_flags(folder: str, own: PyProject, lock: str, options: PythonOptions, projects: Projects) -> Iterator[str]:
    yield from [f"--sync=--package={own.project.name}"] if own.project else []
    yield from (f"--sync=--extra={name}" for name in options.extras)
    yield from (f"--sync=--group={name}" for name in options.groups if name in own.dependency_groups)
    yield from (f"--leave-out={name}" for name, home in projects.locked(lock).items() if home is not None)
    top = projects.at(posixpath.dirname(lock))
    if top and posixpath.dirname(lock) != folder:  # Teams list their test tools once, at the top.
        shared = [*top.default_groups, *(name for name in options.groups if name in top.dependency_groups)]
        yield from (f"--sync-root=--only-group={name}" for name in shared)


def _chosen_python(folder: str, context: PlanContext) -> str | None:
    for above in ancestors(folder):
        lines = (context.read(join_path(above, ".python-version")) or b"").decode("utf-8-sig", "replace").splitlines()
        if version := next((line.strip() for line in lines if line.strip() and not line.startswith("#")), None):
            return version
    return None


def _require_pins(lock: str, context: PlanContext) -> None:
    for number, line in unpinned_lines(b"" if lock.endswith(".toml") else context.read(lock) or b""):
        raise UsageError(
            f'{lock}:{number}: "{line}" is not pinned to one version, so this is not a lock file. '
            "Write one with `uv lock`, or with `uv pip compile --generate-hashes`."
        )


def _helper_task(folder: str, name: str, python: str, output: str) -> Task:
    """Every task that needs it describes it alike, so there is one for each project and Python."""
    spelled = python.replace(">=", "from-") or "any"
    variant = spelled if re.fullmatch(NAME_PATTERN, spelled) else hash_text(python)[:6]
    task = Task(
        label=str(Label(folder, name, variant)),
        folder=join_path(join_path(_FOLDER, folder).rstrip("/"), f"{name}+{variant}"),
        outputs=(output,),
        tools=(f"python@{python}",),
        manual=True,
    )
    return on_host(task)


def _wheel_task(folder: str, python: str, projects: Projects, context: PlanContext) -> Task:
    settings = (projects.at(folder) or PyProject()).tool.crossrig.wheel
    inputs = (text if text.startswith("//") else f"//{join_path(folder, text)}" for text in settings.inputs)
    artifacts = projects.artifact_patterns(folder)
    return extend_task(
        _helper_task(folder, "python-wheel", python, "wheel"),
        bare_program(context, "crossrig_tasks.build.python.programs.build_wheel", folder, "wheel"),
        description=f"build its wheel for Python {python}".rstrip(),
        source_folders=(folder, *context.subpackages(folder)),
        more_inputs=(*artifacts, *existing_inputs(context, projects.outside_paths(folder)), *inputs),
        guessed_inputs=bool(artifacts and not settings.inputs),
        deps=settings.deps,
        env=settings.env,
        tools=COMPILERS,
        pass_env=COMPILER_VARIABLES,
    )


def _lock_task(lock: str, python: str, projects: Projects, context: PlanContext) -> Task:
    top = posixpath.dirname(lock)
    members = {top, *(folder for folder in projects.locked(lock).values() if folder is not None)}
    files = [join_path(folder, PYPROJECT) for folder in sorted({*members, *context.subpackages(top)})]
    return extend_task(
        _helper_task(top, "python-lock", python, "checked"),
        bare_program(context, "crossrig_tasks.build.python.programs.check_lock", lock, "checked"),
        description=f"check {lock}",
        more_inputs=existing_inputs(context, [lock, join_path(top, "uv.toml"), *files, *projects.vendored(lock)]),
    )


PYTHON = TaskType(name="python", kind="build", options=PythonOptions, describe=describe)
