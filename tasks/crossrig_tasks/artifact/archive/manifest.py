"""An archive's manifest. docs/reference/json.md describes each field."""

from typing import Annotated, Any

import msgspec

from crossrig.api import OtherSchema, decode_versioned

SCHEMA = 1
MANIFEST = "manifest.json"

_Path = Annotated[str, msgspec.Meta(pattern=r"\A\w[\w.-]*(/\w[\w.-]*)*\Z")]


class Manifest(msgspec.Struct, frozen=True):
    schema: int
    target: Annotated[str, msgspec.Meta(pattern=r"\A\w[\w.-]*\Z")]
    models: dict[str, Any]
    compile_configs: dict[str, Any]
    modules: dict[_Path, Any]
    files: dict[_Path, str]
    run_configs: dict[str, Any] = msgspec.field(default_factory=lambda: {"default": {}})


def read_manifest(data: bytes) -> Manifest:
    """Raises ValueError, whose message completes a sentence about the file."""
    try:
        return decode_versioned(data, Manifest, SCHEMA)
    except OtherSchema as other:
        raise ValueError(str(other)) from None
    except msgspec.DecodeError as error:
        raise ValueError(f"is absent or damaged: {error}.") from None
