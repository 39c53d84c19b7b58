"""`uses: make`: one task that configures and builds, and one that makes `check` or `test`."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Annotated

import msgspec

from crossrig.api import ALL_CPUS, PlanContext, Task, TaskType, Text, join_path, matching
from crossrig_tasks.build.clean_build.tasks import ProjectOptions, project_tasks
from crossrig_tasks.build.make.programs.makefiles import MAKEFILES
from crossrig_tasks.build.setup.modes import current_mode, optimization_flags
from crossrig_tasks.task_edits import extend_task, resolve_path

_TEST_RULE = re.compile(rb"^(?:[\w.-]+ +)*(?:check|test)(?: +[\w.-]+)* *:(?!:?=)", re.MULTILINE)
_AUTOMAKE_TESTS = re.compile(rb"^ *(?:TESTS *\+?=|check-local *:)", re.MULTILINE)
_INCLUDES = re.compile(rb"^ *-?include +(?:\$\((?:top_)?srcdir\)/)?([\w.][\w./-]*)", re.MULTILINE)
_SUBFOLDERS = re.compile(rb"^ *\w*SUBDIRS? *\+?=((?:.*\\\n)*.*)", re.MULTILINE)
_Variable = Annotated[str, matching(r"[A-Za-z_][\w.-]*", "a make variable's name")]


class MakeOptions(ProjectOptions, frozen=True):
    configure: tuple[Text, ...] = ()
    autoreconf: bool = False
    variables: dict[_Variable, str] = msgspec.field(default_factory=dict)
    test_goal: Text | None = None


def describe(task: Task, options: MakeOptions, context: PlanContext) -> Iterator[Task]:
    source = resolve_path(task, context, "source", options.source)
    found = {name for name in (*MAKEFILES, "configure", "configure.ac") if context.consult(join_path(source, name))}
    if not found:
        problem = f"{task.display_name} has no Makefile, configure or configure.ac in {source or 'the root'}."
        raise task.origin.at("source").error(context.root, problem)
    for key, needed in (("autoreconf", {"configure.ac"}), ("configure", {"configure", "configure.ac"})):
        if getattr(options, key) and not found & needed:
            problem = f'{task.display_name} has "{key}", but there is no {join_path(source, min(needed))}.'
            raise task.origin.at(key).error(context.root, problem)
    mode = current_mode(context)
    arguments = [f"--flags={shlex.join([*optimization_flags(mode), *mode.flags])}"]
    arguments += [f"--configure={word}" for word in options.configure]
    arguments += [f"--variable={name}={value}" for name, value in options.variables.items()]
    arguments += ["--autoreconf"] if options.autoreconf else []
    arguments += [f"--test-goal={options.test_goal}"] if options.test_goal else []
    task = extend_task(
        task,
        tools=("make", *(("autoreconf?", "automake?", "libtoolize?") if "configure.ac" in found else ())),
        hints={"make": "Install GNU make, as with `apt install make`."},
    )
    has_tests = bool(options.test_goal) or _has_tests(source, context)
    return project_tasks(task, options, context, source, arguments, has_tests=has_tests)


def _has_tests(source: str, context: PlanContext) -> bool:
    """Automake gives every project a `check`, so there it takes a test as well."""
    is_automake = context.consult(join_path(source, "Makefile.am"))
    names = ("Makefile.am",) if is_automake else (*MAKEFILES, "Makefile.in")
    paths = [join_path(source, name) for name in names]
    for path in paths:
        text = context.read(path) or b""
        if (_AUTOMAKE_TESTS if is_automake else _TEST_RULE).search(text):
            return True
        more = list(map(os.fsdecode, _INCLUDES.findall(text)))
        if is_automake:
            folders = os.fsdecode(b" ".join(_SUBFOLDERS.findall(text))).split()
            # A variable may name any folder, and tests are what is usually optional.
            folders += ["test", "tests"] if any(folder[0] in "$@" for folder in folders) else []
            more += (f"{folder}/Makefile.am" for folder in folders if folder[0] not in "$@\\/")
        found = (posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in more)
        paths += (one for one in found if one not in paths and not one.startswith("../"))
    return False


MAKE = TaskType(name="make", kind="build", options=MakeOptions, describe=describe, cpus=ALL_CPUS)
