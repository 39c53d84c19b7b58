"""The task types that wrap other tools, and their keys. docs/task-types.md describes each."""

import importlib
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from crossrig import PlanContext, Task, TaskType
from crossrig.config.fields import Text
from crossrig.graph.task import ALL_CPUS


class _Native(msgspec.Struct, frozen=True):
    test: bool | None = None
    include_labels: tuple[Text, ...] = ()
    exclude_labels: tuple[Text, ...] = ()


class CMakeOptions(_Native, frozen=True):
    source: Text = "."
    preset: Text | None = None
    build_type: Text | None = None
    define: dict[Text, str] = {}
    build: tuple[Text, ...] = ()
    install: bool = False
    test_args: tuple[str, ...] = ()


class BazelOptions(_Native, frozen=True):
    patterns: tuple[Text, ...] = ("...",)
    flags: tuple[Text, ...] = ()
    startup_flags: tuple[Text, ...] = ()


class PythonOptions(msgspec.Struct, frozen=True):
    python: Text | None = None
    lock: Text | None = None
    extras: tuple[Text, ...] = ()
    groups: tuple[Text, ...] = ()


class PytestOptions(PythonOptions, frozen=True):
    args: tuple[str, ...] = ()


class NoxOptions(msgspec.Struct, frozen=True):
    session: Text | None = None
    noxfile: Text = "noxfile.py"


def _in(module: str) -> Callable[[Task, Any, PlanContext], Iterable[Task]]:
    """A run with a cached plan never imports it."""
    return lambda *arguments: importlib.import_module(f"crossrig_tasks.{module}").describe(*arguments)


TYPES = (
    TaskType(name="cmake", kind="build", options=CMakeOptions, describe=_in("build.cmake"), cpus=ALL_CPUS),
    TaskType(name="bazel", kind="build", options=BazelOptions, describe=_in("build.bazel"), cpus=ALL_CPUS),
    TaskType(name="pytest", kind="test", options=PytestOptions, describe=_in("testing.pytest")),
    TaskType(name="python", kind="build", options=PythonOptions, describe=_in("python.venv")),
    TaskType(name="nox", kind="build", options=NoxOptions, describe=_in("python.nox")),
)
