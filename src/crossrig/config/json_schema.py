"""JSON Schemas of the two YAML files, for editors, from the same types that `convert` reads them by.

An editor's parser types each value and ours does not, so text may look like a number, and an empty value is null.
"""

import types
import typing
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec

from crossrig.config.convert import BOOLS, record_fields
from crossrig.config.registry import Settings
from crossrig.config.tasks_file import TaskSpec
from crossrig.model.extensions import Section, TaskType

Schema = dict[str, Any]
_TEXT: Schema = {"type": ["string", "number", "boolean", "null"]}
_TASKS: Schema = {
    "type": ["object", "null"],
    "additionalProperties": {"if": {"const": False}, "else": {"$ref": "#/definitions/task"}},
}


def tasks_schema(task_types: Mapping[str, TaskType]) -> Schema:
    return _document("tasks.yaml", _mapping({"tasks": _TASKS}), task_types)


def registry_schema(task_types: Mapping[str, TaskType], sections: Mapping[str, Section]) -> Schema:
    template = _mapping({"packages": _of(tuple[str, ...]), "tasks": _TASKS}, ["packages", "tasks"])
    keys = _keys(Settings) | {"templates": {"type": ["object", "null"], "additionalProperties": template}}
    keys |= {name: _of(section.type) for name, section in sections.items()}
    return _document("registry.yaml", _mapping(keys, ["version"]) | {"type": "object"}, task_types)


def _document(name: str, top: Schema, task_types: Mapping[str, TaskType]) -> Schema:
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"crossrig's {name}"}
    return head | top | {"definitions": {"task": _task(task_types)}}


def _task(task_types: Mapping[str, TaskType]) -> Schema:
    """Without `uses` any type's keys may stand, since a template may give that."""
    axis = {"type": ["array", "object"], "items": _TEXT, "additionalProperties": {"$ref": "#/definitions/task"}}
    usual = _keys(TaskSpec) | {"uses": {"enum": list(task_types)}}
    usual["matrix"] = {"type": ["object", "null"], "additionalProperties": axis}
    own = {name: _keys(type_.options) for name, type_ in task_types.items()}
    added: dict[str, list[Schema]] = {}
    for key, schema in (item for keys in own.values() for item in keys.items()):
        if schema not in added.setdefault(key, []):
            added[key].append(schema)
    narrowing = [
        {
            "if": {"properties": {"uses": {"const": name}}, "required": ["uses"]},
            "then": {"propertyNames": {"enum": [*usual, *keys]}},
        }
        for name, keys in own.items()
    ]
    return _mapping({key: _either(schemas) for key, schemas in added.items()} | usual) | {"allOf": narrowing or [{}]}


def _of(annotation: Any) -> Schema:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (types.UnionType, typing.Union):
        return _either([_of(option) for option in arguments if option is not types.NoneType])
    if origin in (tuple, list):
        return {"type": ["array", "null"], "items": _of(arguments[0])}
    if origin is dict:
        return {"type": ["object", "null"], "additionalProperties": _of(arguments[1])}
    if origin is Literal:
        return {"enum": [*arguments, None]}
    if annotation is bool:
        return {"enum": [True, False, *(word for word in BOOLS if word not in ("true", "false")), None]}
    if isinstance(annotation, type) and issubclass(annotation, msgspec.Struct):
        return _mapping(_keys(annotation), [name for name, (_, needed) in record_fields(annotation).items() if needed])
    numeric = (arguments[0] if origin is Annotated else annotation) in (int, float)
    return {"type": ["number", "string", "null"]} if numeric else _TEXT


def _keys(record: type) -> dict[str, Schema]:
    return {name: _of(annotation) for name, (annotation, _) in record_fields(record).items()}


def _mapping(keys: Mapping[str, Schema], required: list[str] | None = None) -> Schema:
    schema = {"type": ["object", "null"], "properties": keys, "additionalProperties": False}
    return schema | ({"required": required} if required else {})


def _either(schemas: list[Schema]) -> Schema:
    return {"anyOf": schemas} if schemas[1:] else schemas[0]
