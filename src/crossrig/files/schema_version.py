"""Reading a stored record, whose schema number is looked at before the rest."""

from typing import TypeVar

import msgspec

T = TypeVar("T")


class OtherSchema(Exception):
    """A file is of another version of its format. The message completes a sentence about the file."""


class _Versioned(msgspec.Struct):
    schema: int


def decode_versioned(data: bytes | str, kind: type[T], schema: int) -> T:
    """Read JSON as this record. Raises OtherSchema, and `msgspec.DecodeError`."""
    if (found := msgspec.json.decode(data, type=_Versioned).schema) != schema:
        raise OtherSchema(f"has schema {found}, and this crossrig reads {schema}. Upgrade crossrig.")
    return msgspec.json.decode(data, type=kind)
