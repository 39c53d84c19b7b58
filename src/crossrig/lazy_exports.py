"""Importing a module's public names only when they are used. Every command imports every plugin, and so the API."""

import ast
import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def lazy_exports(module_name: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module. It imports each name as the module's `if TYPE_CHECKING:` block says."""
    module = sys.modules[module_name]

    @functools.cache
    def origins() -> dict[str, str]:
        blocks = (node for node in ast.parse(Path(module.__file__ or "").read_bytes()).body if isinstance(node, ast.If))
        imports = (node for block in blocks for node in block.body if isinstance(node, ast.ImportFrom))
        return {alias.name: node.module or "" for node in imports for alias in node.names}

    def load(name: str) -> Any:
        if name not in origins():
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
        value = getattr(__import__(origins()[name], fromlist=[name]), name)
        setattr(module, name, value)
        return value

    return load
