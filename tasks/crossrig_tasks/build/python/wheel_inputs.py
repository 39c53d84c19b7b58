"""What a `pyproject.toml` gives to the build back end beyond its folder's sources: files elsewhere, or ignored."""

import posixpath
from collections.abc import Iterator
from typing import Any

from crossrig.api import escape_glob, is_within, join_path

_BACK_ENDS = ("flit", "hatch", "maturin", "meson-python", "pdm", "poetry", "scikit-build", "setuptools")
_NOT_BUILT_FROM = {"dependencies", "dev-dependencies", "group", "envs"}


def outside_paths(folder: str, pyproject: dict[str, Any]) -> list[str]:
    """From the root. They need not exist, since any text that starts with `../` is taken for a path."""
    tables = [pyproject.get("project"), pyproject.get("build-system"), *map(pyproject.get("tool", {}).get, _BACK_ENDS)]
    paths = {posixpath.normpath(join_path(folder, text)) for text in _texts(tables) if text.startswith("../")}
    return sorted(path for path in paths if path != "." and not is_within(path, "..") and not is_within(folder, path))


def artifact_patterns(folder: str, pyproject: dict[str, Any]) -> list[str]:
    """As inputs, Hatch's `artifacts`: files that git ignores, and that belong in the wheel all the same."""
    found = []
    for keys in ("tool hatch build artifacts", "tool hatch build targets wheel artifacts"):
        value: Any = pyproject
        for key in keys.split():
            value = value.get(key) if isinstance(value, dict) else None
        found += [text.rstrip("/") for text in _texts(value) if not text.startswith("!")]
    top = "//" + escape_glob(join_path(folder, ""))
    patterns = [top + (text.lstrip("/") if "/" in text else f"**/{text}") for text in found if text]
    return patterns and [*patterns, *(f"!{top}{name}" for name in (".*", "build", "venv"))]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):  # Hatch's `force-include` has its sources as keys.
        yield from _texts([[key, item] for key, item in value.items() if key not in _NOT_BUILT_FROM])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
