"""Where the built-in environments' recipes are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
RECIPES = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parents[1] / "docker"
"""A wheel holds a copy of the checkout's `docker/`."""
