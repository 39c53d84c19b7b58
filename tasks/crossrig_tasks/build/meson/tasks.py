"""`uses: meson`: one task that configures and builds, and one that runs `meson test`."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Literal

import msgspec

from crossrig.api import ALL_CPUS, PlanContext, Task, TaskType, Text, join_path
from crossrig_tasks.build.clean_build.tasks import ProjectOptions, project_tasks
from crossrig_tasks.build.setup.modes import build_type_for, current_mode
from crossrig_tasks.build.target_defaults import declared_options, options_for
from crossrig_tasks.task_edits import extend_task, resolve_path

_HINT = "Install Meson 1.0 or newer and Ninja, as with `apt install meson`."
_TEST = re.compile(rb"^[ \t]*test\s*\(", re.MULTILINE)
_SUBFOLDER = re.compile(rb"^[ \t]*subdir\s*\(\s*(?:'([^'/][^']*)')?", re.MULTILINE)
_BUILD_TYPES = {"Debug": "debug", "Release": "release", "RelWithDebInfo": "debugoptimized", "MinSizeRel": "minsize"}


class MesonOptions(ProjectOptions, frozen=True):
    build_type: Literal["plain", "debug", "debugoptimized", "release", "minsize"] | None = None
    define: dict[Text, str] = msgspec.field(default_factory=dict)
    include_labels: tuple[Text, ...] = ()
    exclude_labels: tuple[Text, ...] = ()
    test_args: tuple[str, ...] = ()


def describe(task: Task, options: MesonOptions, context: PlanContext) -> Iterator[Task]:
    source = resolve_path(task, context, "source", options.source)
    if not context.consult(top := join_path(source, "meson.build")):
        raise task.origin.at("source").error(context.root, f"{task.display_name} has no {top}.")
    define = ({"buildtype": options.build_type} if options.build_type else {}) | options.define
    if build_type := build_type_for(task, context, own=define.get("buildtype")):
        define = {"b_ndebug": str(build_type != "Debug").lower(), **define, "buildtype": _BUILD_TYPES[build_type]}
    defaults = options_for(context, task)
    arguments = [f"--flags={shlex.join(current_mode(context).flags)}"]
    arguments += [f"--configure=-D{name}={value}" for name, value in define.items()]
    arguments += [f"--target-label={label}" for label in defaults.include_labels or ()]
    arguments += [] if declared_options(context, task).include_labels else ["--target-labels-are-optional"]
    arguments += [f"--include-label={label}" for label in options.include_labels]
    arguments += [f"--exclude-label={label}" for label in (*(defaults.exclude_labels or ()), *options.exclude_labels)]
    arguments += [f"--test={word}" for word in options.test_args]
    # Meson's own program is a few lines that never change.
    task = extend_task(task, tools=("meson --version", "ninja"), hints={"meson": _HINT, "ninja": _HINT})
    return project_tasks(task, options, context, source, arguments, has_tests=_has_tests(source, context))


def _has_tests(source: str, context: PlanContext) -> bool:
    """A folder whose name is computed is taken to have some."""
    folders = [source]
    for folder in folders:
        text = context.read(join_path(folder, "meson.build")) or b""
        names = list(map(os.fsdecode, _SUBFOLDER.findall(text)))
        if _TEST.search(text) or "" in names:
            return True
        folders += (
            posixpath.normpath(join_path(folder, name)) for name in names if not {*name.split("/")} & {".", ".."}
        )
    return False


MESON = TaskType(name="meson", kind="build", options=MesonOptions, describe=describe, cpus=ALL_CPUS)
