"""The files outside a project's folder that its `pyproject.toml` gives to the build back end."""

import posixpath
from collections.abc import Iterator
from typing import Any

from crossrig.api import is_within, join_path

_BACK_ENDS = ("flit", "hatch", "maturin", "meson-python", "pdm", "poetry", "scikit-build", "setuptools")
_NOT_BUILT_FROM = {"dependencies", "dev-dependencies", "group", "envs"}


def outside_paths(folder: str, pyproject: dict[str, Any]) -> list[str]:
    """From the root. They need not exist, since any text that starts with `../` is taken for a path."""
    tables = [pyproject.get("project"), pyproject.get("build-system"), *map(pyproject.get("tool", {}).get, _BACK_ENDS)]
    paths = {posixpath.normpath(join_path(folder, text)) for text in _texts(tables) if text.startswith("../")}
    return sorted(path for path in paths if path != "." and not is_within(path, "..") and not is_within(folder, path))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):  # Hatch's `force-include` has its sources as keys.
        yield from _texts([[key, item] for key, item in value.items() if key not in _NOT_BUILT_FROM])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
