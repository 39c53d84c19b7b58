"""`tasks.yaml`: the tasks of one package, as their author wrote them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from crossrig.config.convert import Converter, record_fields
from crossrig.config.document import Node, read_document
from crossrig.config.fields import Duration, Name, Size, Text, Variable, Variables, matching, parse_count
from crossrig.config.origin import Origin
from crossrig.errors import suggest
from crossrig.graph.task import ALL_CPUS, Kind
from crossrig.plugins.records import TaskType

_Gpu = Annotated[str, matching(r"[0-9]+|(GPU|MIG)-[\w-]+", "a GPU's index or UUID")]
_DeviceFile = Annotated[str, matching(r"/dev/[^:]+", "a path under /dev")]


def _cpus(text: str) -> int:
    try:
        return ALL_CPUS if text == "all" else parse_count(text)
    except ValueError as expected:
        raise ValueError(f'{expected}, or "all"') from None


class TaskSpec(msgspec.Struct, frozen=True):
    """docs/tasks.md describes each key."""

    run: Text | tuple[str, ...] = ()
    uses: Name | None = None
    description: str = ""
    kind: Kind | None = None
    targets: tuple[Name, ...] = ()
    image: Text | None = None
    inputs: tuple[Text, ...] | None = None
    outputs: tuple[Text, ...] = ()
    overwrite_tracked: bool = False
    deps: tuple[Text, ...] = ()
    export: tuple[Text, ...] = ()
    env: dict[Variable, str] = {}
    pass_env: tuple[Variables, ...] = ()
    unkeyed_env: tuple[Variables, ...] = ()
    secret_env: tuple[Variables, ...] = ()
    tools: tuple[Text, ...] = ()
    timeout: Duration | None = None
    cpus: Annotated[int, _cpus] = 1
    memory: Size | None = None
    gpus: Literal["all"] | tuple[_Gpu, ...] = ()
    device_files: tuple[_DeviceFile, ...] = ()
    exclusive: tuple[Name, ...] = ()
    network: bool = False
    on_device: bool | None = None
    cache: bool = True
    manual: bool = False
    scratch: bool = False
    checkpoint: bool = False
    caches: dict[Variable, Name] = {}


class Declaration(msgspec.Struct, frozen=True):
    package: str
    name: str
    spec: TaskSpec
    options: Any
    """The keys that the task's type adds, as that type's record."""
    origin: Origin


def read_package(root: Path, package: str, file: str, types: Mapping[str, TaskType]) -> Iterator[Declaration]:
    converter = Converter(file)
    tasks = converter.mapping(read_document(root, file), "", ["tasks"]).get("tasks", Node("", 1))
    for name, node in converter.mapping(tasks, "tasks").items():
        converter.key(tasks, name, Name, "tasks")
        spec, options = _read_task(converter, node, f"tasks.{name}", types)
        if not (spec.run or spec.uses or spec.deps or spec.export or spec.inputs):
            message = f'task "{name}" does nothing. Give it "run", "uses", "deps" or "inputs".'
            raise converter.error(tasks.key_lines[name], message)
        yield Declaration(package, name, spec, options, Origin(file, ("tasks", name)))


def _read_task(converter: Converter, node: Node, owner: str, types: Mapping[str, TaskType]) -> tuple[TaskSpec, Any]:
    uses = converter.mapping(node, owner).get("uses")
    if uses is None:
        return converter.record(node, TaskSpec, owner), None
    name = converter.value(uses, Name, f"{owner}.uses")
    if name not in types:
        raise converter.error(uses.line, f'{owner} uses "{name}", which no plugin provides.{suggest(name, types)}')
    options = types[name].options
    spec = converter.record(node, TaskSpec, owner, beside=record_fields(options))
    return spec, converter.record(node, options, owner, beside=record_fields(TaskSpec))
