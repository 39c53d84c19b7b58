"""Each public name at its path, and each function's parameters. A later release may add optional ones."""

import importlib
import inspect
from inspect import Parameter

import pytest

from crossrig import Origin, PlanContext, Resources, Target
from crossrig.config.fields import matching
from crossrig.executors.interface import Cluster, Executor, Site
from crossrig.remote.interface import Backend
from crossrig.sessions import register_sessions
from crossrig.testing import Result, Rig
from crossrig_tasks.platform import Platform
from crossrig_tasks.program import Program, bare_program, program
from crossrig_tasks.reach.forms import task_link
from crossrig_tasks.toolchains.interface import Toolchain

NAMES = {
    "crossrig": """
        hookimpl Task Kind Resources Target Device DeviceEntry Absent TaskType Section Command ExecutorType CacheBackend
        PlanContext Origin CrossrigError UsageError
    """,
    "crossrig.config.fields": "Count Duration Name Size Text matching",
    "crossrig.running.events": "RunStarted Started Printed Finished RunFinished Outcome",
    "crossrig.executors.interface": "Executor Request Exit Site",
    "crossrig.remote.interface": "Backend Unavailable",
    "crossrig.sessions": "register_sessions",
    "crossrig.testing": "Rig Result",
    "crossrig_tasks.program": "program bare_program",
    "crossrig_tasks.target_options": "TargetOptions",
    "crossrig_tasks.platform": "Platform",
    "crossrig_tasks.reach.forms": "task_link",
    "crossrig_tasks.toolchains.interface": "Toolchain",
}
FUNCTIONS = {
    "matching": (matching, lambda pattern, expected: ...),
    "register_sessions": (register_sessions, lambda: ...),
    "program": (program, lambda context, module, *arguments: ...),
    "bare_program": (bare_program, lambda context, module, *arguments: ...),
    "task_link": (task_link, lambda: ...),
    "Rig": (Rig, lambda folder: ...),
}
METHODS = {
    Resources: {"over": lambda self, other: ...},
    Target: {"find": lambda self, entry, root: ..., "remedy": lambda self, tools: ...},
    PlanContext: {
        "subpackages": lambda self, folder: ...,
        "read": lambda self, path: ...,
        "consult": lambda self, path: ...,
    },
    Origin: {
        "at": lambda self, *keys: ...,
        "error": lambda self, root, message: ...,
        "locate": lambda self, root: ...,
    },
    Executor: {
        "unpinned": lambda self, image: ...,
        "resolve": lambda self, image, announce: ...,
        "prepare": lambda self, environment, announce: ...,
        "execute": lambda self, request, output: ...,
        "interact": lambda self, request: ...,
        "close": lambda self: ...,
    },
    Cluster: {
        "device": lambda self, task: ...,
        "furnish": lambda self, step, outside: ...,
        "execute": lambda self, request, output: ...,
    },
    Site: {"locate": lambda self, folder: ...},
    Backend: {
        "has": lambda self, name: ...,
        "get": lambda self, name: ...,
        "put": lambda self, name, content, size: ...,
    },
    Rig: {
        "write": lambda self, files: ...,
        "read": lambda self, name: ...,
        "start": lambda self, *arguments, folder="", variables=None: ...,
        "__call__": lambda self, *arguments, status=0, folder="", variables=None: ...,
        "git": lambda self, *arguments: ...,
        "commit": lambda self: ...,
        "until": lambda self, condition, seconds=60: ...,
        "close": lambda self: ...,
    },
    Result: {"having": lambda self, status: ...},
    Program: {"task": lambda self, label, folder, *, deps=(), tools=(), **more: ...},
    Platform: {
        "builtin": lambda self: ...,
        "examine": lambda self, probe: ...,
        "backends": lambda self, device: ...,
        "training_backends": lambda self, device: ...,
        "native": lambda self, arch: ...,
        "for_native_build": lambda self, task: ...,
        "target": lambda self: ...,
        "tasks": lambda self, context: ...,
        "arch_of": lambda self, task: ...,
        "entries": lambda self, sections: ...,
        "assign": lambda self, task, context: ...,
        "probe": lambda self, entry, root: ...,
    },
    Toolchain: {
        "supports": lambda self, module: ...,
        "image": lambda self, module: ...,
        "needs": lambda self, module: ...,
        "runtime": lambda self, context, module: ...,
        "compile": lambda self, context, module: ...,
        "run": lambda self, context, module, compiled, folder: ...,
        "sample": lambda self, context, module, compiled, measuring: ...,
        "trace": lambda self, context, module, compiled, file: ...,
    },
}
OPEN_ENDED = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def require_compatible(function, released):
    """Every call that fitted `released` fits `function`, and means the same."""
    now, then = (inspect.signature(one).parameters for one in (function, released))
    for at, old in enumerate(then.values()):
        if old.kind is Parameter.VAR_KEYWORD:
            assert old.kind in [new.kind for new in now.values()]
        elif old.kind is Parameter.VAR_POSITIONAL:
            assert list(now.values())[at].kind is old.kind
        elif old.kind is Parameter.KEYWORD_ONLY:
            assert now[old.name].kind in (old.kind, Parameter.POSITIONAL_OR_KEYWORD)
        else:
            assert (list(now)[at], now[old.name].kind) == (old.name, old.kind)
        assert old.default is Parameter.empty or now[old.name].default == old.default
    for new in now.values():
        assert new.name in then or new.kind in OPEN_ENDED or new.default is not Parameter.empty


@pytest.mark.parametrize("module", NAMES)
def test_each_documented_name_is_at_its_path(module):
    assert [name for name in NAMES[module].split() if not hasattr(importlib.import_module(module), name)] == []


def test_a_star_imports_the_names_that_describe_work():
    imported = {}
    exec("from crossrig import *", imported)
    assert imported.keys() >= set(NAMES["crossrig"].split())


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_takes_what_it_took(name):
    require_compatible(*FUNCTIONS[name])


@pytest.mark.parametrize(("owner", "name"), [(owner, name) for owner, methods in METHODS.items() for name in methods])
def test_a_method_takes_what_it_took(owner, name):
    require_compatible(getattr(owner, name), METHODS[owner][name])
