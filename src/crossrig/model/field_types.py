"""Catching the commonest mistakes in the records that plugins make. msgspec checks types only when it decodes."""

import functools
import types
import typing

import msgspec

from crossrig.model.errors import UsageError


def require_types(record: msgspec.Struct) -> None:
    """Raise UsageError if a field for text holds something else, or a field for a tuple holds text."""
    for name, is_text in _checked_fields(type(record)):
        value = getattr(record, name)
        if value is not None and isinstance(value, str) != is_text:
            expected = "a str" if is_text else f"a tuple, such as ({value!r},)"
            raise UsageError(f"A plugin's {type(record).__name__} has {name}={value!r}, which must be {expected}.")


@functools.cache
def _checked_fields(kind: type) -> list[tuple[str, bool]]:
    found = []
    for name, hint in typing.get_type_hints(kind).items():
        options = typing.get_args(hint) if typing.get_origin(hint) in (types.UnionType, typing.Union) else (hint,)
        shapes = {typing.get_origin(option) or option for option in options} - {types.NoneType}
        if shapes in ({str}, {tuple}):
            found.append((name, shapes == {str}))
    return found
