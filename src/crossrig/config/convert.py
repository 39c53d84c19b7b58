"""From a YAML tree to frozen records, led by the records' types.

A field may be text, a number, a bool, a Literal, a tuple, a dict, a Struct, a union of those that differ in
shape, or `Annotated[T, parse]`, where `parse(text)` returns the value or raises `ValueError(what was expected)`.
"""

import functools
import math
import types
import typing
from collections.abc import Callable, Collection
from typing import Annotated, Any, Literal, TypeVar, cast

import msgspec

from crossrig.config.yaml_tree import Node
from crossrig.model.errors import UsageError, suggest

T = TypeVar("T")
BOOLS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SHAPES: dict[type, str] = {str: "text", list: "a list", dict: "a mapping"}


class Converter:
    """Converts the nodes of one file. `owner` is a node's dotted path, for messages."""

    def __init__(self, file: str) -> None:
        self.file = file

    def error(self, line: int, message: str) -> UsageError:
        return UsageError(f"{self.file}:{line}: {message}")

    def mapping(self, node: Node, owner: str, keys: Collection[str] | None = None) -> dict[str, Node]:
        if node.empty:
            return {}
        if not isinstance(node.value, dict):
            raise self._mismatch(node, owner, "a mapping")
        for key in node.value:
            if keys is not None and key not in keys:
                message = f'unknown key "{key}" in {owner or "this file"}.{suggest(key, keys)}'
                raise self.error(node.key_lines[key], message)
        return node.value

    def record(self, node: Node, kind: type[T], owner: str, *, beside: Collection[str] = ()) -> T:
        """`beside` names the keys of the same mapping that another record takes."""
        fields = record_fields(cast(type, kind))
        given = self.mapping(node, owner, fields.keys() | beside)
        values = {}
        for name, (annotation, required) in fields.items():
            if name in given and not given[name].empty:
                values[name] = self.value(given[name], annotation, f"{owner}.{name}".lstrip("."))
            elif required:
                raise self.error(node.line, f'{owner or "this file"} needs the key "{name}".')
        try:
            return kind(**values)
        except ValueError as error:
            raise self.error(node.line, f"{owner}: {error}") from None

    def value(self, node: Node, annotation: Any, owner: str) -> Any:
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin in (types.UnionType, typing.Union):
            options = [option for option in arguments if option is not types.NoneType]
            fitting = [option for option in options if isinstance(node.value, _shape(option))]
            if not fitting and len(options) > 1:
                raise self._mismatch(node, owner, " or ".join(_SHAPES[_shape(option)] for option in options))
            return self.value(node, (fitting or options)[0], owner)
        if origin in (tuple, list):
            if node.empty:
                return origin()
            if not isinstance(node.value, list):
                raise self._mismatch(node, owner, "a list, in [brackets]")
            return origin(self.value(item, arguments[0], f"each item of {owner}") for item in node.value)
        if origin is dict:
            return {
                self.key(node, key, arguments[0], owner): self.value(item, arguments[1], f"{owner}.{key}")
                for key, item in self.mapping(node, owner).items()
            }
        if _shape(annotation) is dict:
            return self.record(node, annotation, owner)
        return self._scalar(node, annotation, owner)

    def key(self, node: Node, key: str, annotation: Any, owner: str) -> Any:
        return self._scalar(Node(key, node.key_lines[key]), annotation, f"each key of {owner}")

    def _scalar(self, node: Node, annotation: Any, owner: str) -> Any:
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        text = node.value if isinstance(node.value, str) else None
        if origin is Literal:
            choices = {str(choice): choice for choice in arguments}
            if text not in choices:
                raise self._mismatch(node, owner, " or ".join(choices), suggest(text, choices) if text else "")
            return choices[text]
        if origin is not Annotated and annotation not in _PARSERS:
            raise self.error(node.line, f"{owner} cannot be read, since its plugin declares it as {annotation!r}.")
        parse = cast(Callable[[str], Any], arguments[1] if origin is Annotated else _PARSERS[annotation])
        hint = '\nText that starts with "{" or "[", or holds ": ", needs quotes.' if text is None else ""
        try:
            value = parse(text or "")
        except ValueError as expected:
            raise self._mismatch(node, owner, str(expected), hint) from None
        if text is None:
            raise self._mismatch(node, owner, "text", hint)
        return value

    def _mismatch(self, node: Node, owner: str, expected: str, hint: str = "") -> UsageError:
        found = f'"{node.value}"' if isinstance(node.value, str) else _SHAPES[type(node.value)]
        found = "nothing" if node.value == "" else found
        return self.error(node.line, f"{owner or 'this file'} must be {expected}, but found {found}.{hint}")


@functools.cache
def record_fields(kind: type) -> dict[str, tuple[Any, bool]]:
    """Each field's annotation, and whether it is required."""
    if not issubclass(kind, msgspec.Struct):
        raise UsageError(f"A plugin's {kind.__name__} declares keys, so it must be a msgspec.Struct.")
    hints = typing.get_type_hints(kind, include_extras=True)
    return {field.name: (hints[field.name], field.required) for field in msgspec.structs.fields(kind)}


def _shape(annotation: Any) -> type:
    origin = typing.get_origin(annotation)
    if origin is dict or (isinstance(annotation, type) and issubclass(annotation, msgspec.Struct)):
        return dict
    return list if origin in (tuple, list) else str


def _bool(text: str) -> bool:
    if text.lower() not in BOOLS:
        raise ValueError("true or false")
    return BOOLS[text.lower()]


def _int(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ValueError("a whole number") from None


def _float(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise ValueError("a number")


_PARSERS: dict[type, Callable[[str], Any]] = {str: str, bool: _bool, int: _int, float: _float}
