"""Which files each tool checks, and which configure it. Planning and the programs both go by this."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

COMPILED = (".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".m", ".mm")
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tpp")
FORMATTED = (*COMPILED, *_HEADERS, ".cppm", ".ixx", ".cu", ".cuh")


class ConfigNames(NamedTuple):
    """A tool looks for these in a file's folder, and in each above it."""

    settings: tuple[str, ...]
    others: tuple[str, ...] = ()
    """They bear on the result only from inside the workspace, and do not show that the tool is in use."""


CONFIG_NAMES = {
    "clang-format": ConfigNames((".clang-format", "_clang-format", ".clang-format-ignore")),
    "clang-tidy": ConfigNames((".clang-tidy",)),
    "ruff": ConfigNames((".ruff.toml", "ruff.toml", "pyproject.toml"), (".gitignore", ".ignore", "__init__.py")),
}


def ruff_settings(path: str, content: bytes) -> dict[str, Any] | None:
    """None if the file has none. What is wrong with a broken one is left for ruff to say."""
    import tomllib  # An image for clang's tools may have a Python older than 3.11.

    try:
        found = tomllib.loads(content.decode())
    except ValueError:
        return None
    for key in ("tool", "ruff") if os.path.basename(path) == "pyproject.toml" else ():
        if not isinstance(inner := found.get(key), dict):
            return None
        found = inner
    return found


def extended_by(path: str, content: bytes) -> str | None:
    """The file that a config file of ruff's names under `extend`, as it is written there."""
    named = (ruff_settings(path, content) or {}).get("extend")
    return named if isinstance(named, str) else None
