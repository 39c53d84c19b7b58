"""`tasks.yaml`: the tasks of one package, as their author wrote them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_origin

import msgspec

from crossrig.config.convert import BOOLS, Converter, record_fields
from crossrig.config.fields import Duration, Name, Size, Text, Variable, Variables, matching, parse_count
from crossrig.config.matrix import fill, overlay, relocated, variants
from crossrig.config.root import REGISTRY
from crossrig.config.yaml_tree import Node, read_document
from crossrig.model.errors import suggest
from crossrig.model.extensions import TaskType
from crossrig.model.origin import Origin
from crossrig.model.task import ALL_CPUS, Kind

_Gpu = Annotated[str, matching(r"[0-9]+|(GPU|MIG)-[\w-]+", "a GPU's index or UUID")]
_DeviceFile = Annotated[str, matching(r"/dev/[^:]+", "a path under /dev")]


def _cpus(text: str) -> int:
    try:
        return ALL_CPUS if text == "all" else parse_count(text)
    except ValueError as expected:
        raise ValueError(f'{expected}, or "all"') from None


def _at_most(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch("[0-9]{1,9}", text) or not least <= int(text) <= most:
            raise ValueError(f"a whole number from {least} to {most}")
        return int(text)

    return parse


class TaskSpec(msgspec.Struct, frozen=True):
    """docs/reference/tasks-yaml.md describes each key."""

    run: Text | tuple[str, ...] = ()
    uses: Name | None = None
    description: str = ""
    kind: Kind | None = None
    targets: tuple[Name, ...] = ()
    image: Text | None = None
    inputs: tuple[Text, ...] | None = None
    data: tuple[Text, ...] = ()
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
    cpus: Annotated[int, _cpus] | None = None
    shards: Annotated[int, _at_most(1, 1000)] = 1
    retries: Annotated[int, _at_most(0, 100)] = 0
    memory: Size | None = None
    gpus: Literal["all"] | tuple[_Gpu, ...] = ()
    device_files: tuple[_DeviceFile, ...] = ()
    exclusive: tuple[Name, ...] = ()
    network: bool = False
    on_device: bool | None = None
    portable: bool = False
    cache: bool = True
    manual: bool = False
    scratch: bool = False
    checkpoint: bool = False
    caches: dict[Variable, Name] = {}


class Declaration(msgspec.Struct, frozen=True):
    package: str
    name: str
    variant: str | None
    spec: TaskSpec
    options: Any
    """The keys that the task's type adds, as that type's record."""
    origin: Origin


def read_package(
    root: Path, package: str, file: str | None, templates: Sequence[tuple[str, Node]], types: Mapping[str, TaskType]
) -> Iterator[Declaration]:
    """`templates` are the names and tasks of those that apply to it. Later ones, and then its file, override."""
    registry, converter = Converter(REGISTRY), Converter(file or REGISTRY)
    placeholders = {"package": package or ".", "package_name": package.rpartition("/")[2] or "root"}
    inherited: dict[str, tuple[Node, Origin]] = {}
    for template, tasks in templates:
        for name, node in registry.mapping(fill(tasks, placeholders), "").items():
            registry.key(tasks, name, Name, f"templates.{template}.tasks")
            origin = Origin(REGISTRY, ("templates", template, "tasks", name))
            inherited[name] = (overlay(inherited[name][0], node) if name in inherited else node, origin)
    # Read alone first, so that a template's fault is reported in its own file.
    declared = {name: list(_declare(registry, package, name, *given, types)) for name, given in inherited.items()}

    nothing = Node("", 1)
    tasks = converter.mapping(read_document(root, file) if file else nothing, "", ["tasks"]).get("tasks", nothing)
    for name, node in converter.mapping(tasks, "tasks").items():
        converter.key(tasks, name, Name, "tasks")
        under, template_origin = inherited.get(name, (None, None))
        origin = Origin(converter.file, ("tasks", name), template_origin)
        if node.value == "false":
            if under is None:
                raise origin.error(root, f'no template gives this package a task "{name}".{suggest(name, inherited)}')
            del declared[name]
        else:
            node = overlay(relocated(under, node.line), node) if under else node
            declared[name] = list(_declare(converter, package, name, node, origin, types))
    for declarations in declared.values():
        yield from declarations


def _declare(
    converter: Converter, package: str, name: str, task: Node, origin: Origin, types: Mapping[str, TaskType]
) -> Iterator[Declaration]:
    owner = ".".join(map(str, origin.keys))
    for values, node in variants(converter, task, owner):
        spec, options = _read_task(converter, node, owner, types, values)
        if not (spec.run or spec.uses or spec.deps or spec.export or spec.inputs):
            raise converter.error(task.line, f'task "{name}" does nothing. Give it "run", "uses", "deps" or "inputs".')
        yield Declaration(package, name, ",".join(values.values()) or None, spec, options, origin)


def _read_task(
    converter: Converter, node: Node, owner: str, types: Mapping[str, TaskType], values: Mapping[str, str]
) -> tuple[TaskSpec, Any]:
    uses = converter.mapping(node, owner).get("uses")
    if uses is None or uses.empty:
        return converter.record(node, TaskSpec, owner, beside=["matrix"]), None
    name = converter.value(uses, Name, f"{owner}.uses")
    if name not in types:
        raise converter.error(uses.line, f'{owner} uses "{name}", which no plugin provides.{suggest(name, types)}')
    options = types[name].options
    keys = record_fields(options)
    # An axis with the name of one of the type's keys, such as `python`, sets that key.
    implied = {
        axis: Node(value, node.line) for axis, value in values.items() if axis in keys and _may_be(keys[axis][0], value)
    }
    for axis, given in converter.mapping(node, owner).items():
        if axis in implied and values[axis] not in str(given.value):
            problem = (
                f'{owner}.{axis} would make the variant "{values[axis]}" use "{given.value}". Change "matrix" instead.'
            )
            raise converter.error(given.line, problem)
    node = overlay(Node(implied, node.line, key_lines=dict.fromkeys(implied, node.line)), node)
    # A plugin's type may have had a key of this name first.
    theirs = {"portable": Node("false", node.line)} if "portable" in keys else {}
    ours = overlay(node, Node(theirs, node.line, key_lines=dict.fromkeys(theirs, node.line))) if theirs else node
    spec = converter.record(ours, TaskSpec, owner, beside=[*keys, "matrix"])
    return spec, converter.record(node, options, owner, beside=record_fields(TaskSpec))


def _may_be(annotation: Any, text: str) -> bool:
    """An axis may have had its name before a switch or a list of that name was added to the type."""
    return text.lower() in BOOLS if annotation is bool else get_origin(annotation) is not tuple
