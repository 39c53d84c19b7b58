"""A plugin's Python module as a task's command."""

import ast
import functools
import importlib.util
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from crossrig.api import PlanContext, Task

_API = "crossrig_tasks.program_api"
_SHARED = re.compile(r"crossrig_tasks\.(program_api|reach|(\w+\.)*programs)\b")
_MOVED = {
    "crossrig_tasks.programs.commands": f"{_API}.subprocesses",
    "crossrig_tasks.programs.inputs": f"{_API}.inputs",
    "crossrig_tasks.programs.sampling": f"{_API}.sampling",
}
"""The first release's import paths."""


class Program(msgspec.Struct, frozen=True):
    """A command, with the files that are sent with it."""

    argv: tuple[str, ...]
    files: dict[str, str]
    """For `Task.program`: the module and what it imports, which are keyed and put in $CROSSRIG_PROGRAM."""
    equivalent: tuple[str, ...] = ()
    """The tool's command that it amounts to, at the workspace's root."""
    deps: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    on_host: bool = False

    def task(
        self, label: str, folder: str, *, deps: Sequence[str] = (), tools: Sequence[str] = (), **more: Any
    ) -> Task:
        """A task that runs it. `more` gives the task's other fields."""
        return Task(
            label=label,
            folder=folder,
            run=self.argv,
            program=self.files,
            equivalent=shlex.join(self.equivalent),
            deps=(*deps, *self.deps),
            tools=(*tools, *self.tools),
            **more | {"placement": "host"} if self.on_host else more,
        )


def program(context: PlanContext | None, module: str, *arguments: str) -> Program:
    """A command that runs a module of your plugin under the `python` of the task's environment.

    The runner is not installed there. The module may import `crossrig_tasks.program_api` and its own package's
    modules, which are sent with it and keyed. Its packages' `__init__.py` files are sent empty, since a plugin's own
    usually imports the runner.
    """
    return _program(context, "python", module, arguments)


def bare_program(context: PlanContext | None, module: str, *arguments: str) -> Program:
    """As `program`, for a module that needs only the standard library, and so a task that needs no environment.

    On the host it runs under the runner's Python, and in an image under `python3`. `context` is None for a task
    that is made after planning.
    """
    return _program(context, '"${CROSSRIG_RUNNER_PYTHON:-python3}"', module, arguments)


def command_arguments(task: Task) -> list[str]:
    """For a program that runs the task's own command. What is later added to these reaches that command.

    They go after the program's own arguments, and `program_api.wrapped_command` reads them.
    """
    return [f"--shell={task.run}", "--"] if isinstance(task.run, str) else ["--", *task.run]


def _program(context: PlanContext | None, python: str, module: str, arguments: tuple[str, ...]) -> Program:
    known = context.notes.setdefault(__name__, {}) if context else {}
    if module not in known:
        files = known[module] = {"__main__.py": str(Path(__file__).parent / "program_api/entry_point.py")}
        for name, path in _gather(module).items():
            if context:
                context.consult(path)
            parts = name.split(".")
            files["/".join(parts) + ("/__init__.py" if name == _API else ".py")] = path
            for depth in range(1, len(parts)):
                files.setdefault("/".join([*parts[:depth], "__init__.py"]), os.devnull)
    return Program(("sh", "-c", f'exec {python} -I "$CROSSRIG_PROGRAM" "$0" "$@"', module, *arguments), known[module])


@functools.cache
def _gather(module: str) -> dict[str, str]:
    own = module.partition(".")[0] + "."
    found: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in found and (path := _source(_MOVED.get(name, name))):
            found[name] = path
            pending += [other for other in _imports(name, path) if other.startswith(own) or _SHARED.match(other)]
    if module not in found:
        raise ModuleNotFoundError(f'The task program "{module}" is not a module.')
    return dict(sorted(found.items()))


def _source(name: str) -> str | None:
    """Found without importing it, since what it imports is not installed beside the runner."""
    top, *rest = (f"{name}.__init__" if name == _API else name).split(".")
    spec = importlib.util.find_spec(top)
    if spec is None or spec.submodule_search_locations is None:
        return spec.origin if spec and not rest else None
    paths = (os.path.join(folder, *rest) + ".py" for folder in spec.submodule_search_locations)
    return next(filter(os.path.isfile, paths), None)


def _imports(module: str, path: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(Path(path).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
