"""What the task types that wrap another tool share."""

import glob
from collections.abc import Iterable
from typing import Any

import msgspec

from crossrig import PlanContext, Task
from crossrig.files.globs import parse_glob
from crossrig.graph.labels import parse_label
from crossrig_tasks.program import Program

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
PROXIES = (*_PROXIES, *map(str.lower, _PROXIES))
"""Secret, since a proxy's address may hold a password."""
NETWORK_SETTINGS = ("NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
INSTALLER_SETTINGS = ("UV_*", "PIP_*", "XDG_*", *NETWORK_SETTINGS)
COMPILER_VARIABLES = ("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS")
COMPILERS = ("cc?", "c++?", "$CC", "$CXX")


def extend(task: Task, command: Program | None = None, **more: Any) -> Task:
    """Lists and mappings are added to the task's own, and other fields replace them."""
    if command:
        more |= {"run": command.argv, "program": command.files | more.get("program", {})}
    for key, value in more.items():
        own = getattr(task, key)
        if isinstance(own, dict):
            more[key] = value | own
        elif isinstance(own, tuple) and key != "run":
            more[key] = tuple(dict.fromkeys([*own, *value]))
    return msgspec.structs.replace(task, **more)


def with_subpackages(task: Task, context: PlanContext) -> Task:
    """Another tool knows nothing of packages, so by default all that is beneath the folder is its input."""
    return extend(task, source_folders=context.subpackages(task.folder)) if task.inputs is None else task


def existing(context: PlanContext, paths: Iterable[str]) -> tuple[str, ...]:
    """As input patterns, those of these files that exist. The plan is made again when one comes or goes."""
    return tuple(f"//{glob.escape(path)}" for path in paths if context.consult(path))


def resolve(task: Task, context: PlanContext, key: str, path: str) -> str:
    """A path that the task gives under `key`, made relative to the root."""
    try:
        return parse_glob(task.folder, path).base
    except ValueError as problem:
        raise task.origin.at(key).error(context.root, f'the {key} "{path}" of {task.spoken} {problem}.') from None


def refuse_command(task: Task, context: PlanContext) -> None:
    if task.run:
        problem = f'{task.spoken} uses "{task.uses}", which makes its own command, so it cannot have "run".'
        raise task.origin.at("run").error(context.root, problem)


def output_folder(task: Task, context: PlanContext) -> str | None:
    if len(task.outputs) > 1 or any(glob.has_magic(text) or text.startswith(("!", "/")) for text in task.outputs):
        problem = f'the outputs of {task.spoken} must be one folder, which "{task.uses}" fills with what it builds.'
        raise task.origin.at("outputs").error(context.root, problem)
    return task.outputs[0] if task.outputs else None


def build_and_test(task: Task, context: PlanContext) -> tuple[Task, Task]:
    """`name` and `name-test`; or, if it was declared as a test, `name-build` and `name`."""
    label, target = parse_label(task.label), context.targets.get(task.target)
    suffixes = ("-build", "") if task.kind == "test" else ("", "-test")
    building, testing = (str(label._replace(name=label.name + suffix)) for suffix in suffixes)
    build, test = (msgspec.structs.replace(task, label=name) for name in (building, testing))
    if task.kind == "test":
        build = msgspec.structs.replace(build, kind="build", on_device=bool(target and "build" in target.device_kinds))
    else:
        test = msgspec.structs.replace(test, on_device=bool(target and "test" in target.device_kinds))
    return build, msgspec.structs.replace(
        test, kind="test", outputs=(), export=(), deps=(*task.deps, *task.export, building)
    )
