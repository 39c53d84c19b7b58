"""What CMake's file API says of a build tree."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

_CLIENT = "client-crossrig"
_QUERIES = ("cache-v2", "cmakeFiles-v1", "codemodel-v2")


class Configuration(NamedTuple):
    generator: str
    make_program: str
    default_config: str | None
    """What `cmake --build` would build, if the generator has several configurations."""
    files: list[str]
    """The scripts and templates that CMake knows it has read, as absolute paths."""


def request(tree: Path) -> None:
    """Call this before configuring."""
    folder = tree / ".cmake/api/v1/query" / _CLIENT
    folder.mkdir(parents=True, exist_ok=True)
    for name in _QUERIES:
        (folder / name).touch()


def reply(tree: Path) -> Configuration:
    folder = tree / ".cmake/api/v1/reply"
    index = _load(max(folder.glob("index-*.json")))
    cache, files, model = (_load(folder / index["reply"][_CLIENT][name]["jsonFile"]) for name in _QUERIES)
    generator, config = index["cmake"]["generator"], None
    values = {entry["name"]: entry["value"] for entry in cache["entries"]}
    if generator["multiConfig"]:
        config = values.get("CMAKE_DEFAULT_BUILD_TYPE") or model["configurations"][0]["name"]
    read = (os.path.normpath(os.path.join(files["paths"]["source"], entry["path"])) for entry in files["inputs"])
    return Configuration(generator["name"], values.get("CMAKE_MAKE_PROGRAM", "ninja"), config, sorted(set(read)))


def _load(path: Path) -> Any:
    return json.loads(os.fsdecode(path.read_bytes()))
