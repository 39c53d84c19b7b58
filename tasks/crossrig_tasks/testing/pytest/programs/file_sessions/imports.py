"""What this process's imports have needed of the workspace.

To the recorder, an import lists each folder on `sys.path` and reads a whole file. Then any new file or edited function
would rerun every test. What it needs is less: the names that it looked up, and the code that ran.
"""

from __future__ import annotations

import importlib.metadata
import os
import posix  # Tests replace functions of `os`.
import sys
from collections.abc import Callable, Collection
from importlib.machinery import FileFinder, SourceFileLoader
from typing import Any

from .executed_code import ExecutedCode
from .line_numbers import LineNumbers
from .markers import accounted_for

_IMPORT_SYSTEM = sys.modules["_frozen_importlib_external"]


class Imports:
    """`packages` are the top-level names that the workspace's wheels have installed."""

    def __init__(self, root: str, packages: Collection[str]) -> None:
        self._root, self._packages = root + "/", packages
        self._lines = LineNumbers(self._is_own)
        self._code = ExecutedCode(self._lines)
        self._modules: list[tuple[str, Callable[[], list[int] | None]]] = []
        self._lookups: set[str] = set()
        self._scanned: set[str] = set()
        self._is_complete = True
        _wrap(FileFinder, "find_spec", self._find_spec)
        _wrap(FileFinder, "_fill_cache", self._fill_cache)
        _wrap(SourceFileLoader, "get_code", self._get_code)
        _wrap(_IMPORT_SYSTEM, "_path_isfile", self._is_file)
        _wrap(getattr(importlib.metadata, "FastPath", None), "children", self._children)
        # What a forked process imports and runs is not seen from here.
        os.register_at_fork(before=lambda: setattr(self, "_is_complete", False))

    def unnoticed(self, fork: Callable[[], int]) -> int:
        """For a child that will give its own summary."""
        was_complete, child = self._is_complete, fork()
        self._is_complete = was_complete
        return child

    def summary(self) -> dict[str, Any] | None:
        """For each module, a line of each function that was used, and of each whose line numbers were seen.

        Either is None if any function's may have been.
        """
        if not self._is_complete:
            return None
        modules = [(path, first_lines(), self._lines.seen(path)) for path, first_lines in self._modules]
        return {"modules": modules, "lookups": list(self._lookups), "scanned": list(self._scanned)}

    def _is_own(self, path: str) -> bool:
        _, is_installed, rest = path.partition("/site-packages")
        return rest[1:].partition("/")[0] in self._packages if is_installed else f"{path}/".startswith(self._root)

    def _find_spec(self, original: Any, finder: FileFinder, fullname: str, target: Any = None) -> Any:
        if self._is_own(finder.path):
            self._lookups.add(f"{finder.path}/{fullname.rpartition('.')[2]}")
        return original(finder, fullname, target)

    def _fill_cache(self, original: Any, finder: FileFinder) -> Any:
        if not self._is_own(finder.path):
            return original(finder)
        with accounted_for("import", finder.path):
            return original(finder)

    def _is_file(self, original: Any, path: str) -> Any:
        """A `stat` would count as reading it."""
        if not self._is_own(path):
            return original(path)
        return posix.access(path, os.F_OK) and not posix.access(f"{path}/", os.F_OK)

    def _get_code(self, original: Any, loader: SourceFileLoader, fullname: str) -> Any:
        """Another loader may transform the source, and another caller may look into the code."""
        is_import = sys._getframe(2).f_globals is vars(_IMPORT_SYSTEM)
        if not (is_import and type(loader) is SourceFileLoader and self._is_own(loader.path)):
            return original(loader, fullname)
        try:
            with accounted_for("import", loader.path):
                code = original(loader, fullname)
        except BaseException:
            self._is_complete = False
            raise
        self._modules.append((loader.path, self._code.watch(code)))
        self._lines.watch(loader.path)
        return code

    def _children(self, original: Any, entry: Any) -> Any:
        """`importlib.metadata` looks for distributions in each folder on `sys.path`."""
        folder = str(entry.root) or posix.getcwd()
        if not self._is_own(folder):
            return original(entry)
        self._scanned.add(folder)
        with accounted_for("import", folder):
            return original(entry)


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """If this Python lacks the name, the recorder's coarser view stands."""
    if original := getattr(owner, name, None):
        setattr(owner, name, lambda *arguments, **keywords: wrapper(original, *arguments, **keywords))
