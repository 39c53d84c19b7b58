"""What is known of each object file, kept between builds so that an edit costs the same in a project of any size."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from crossrig_tasks.build.cmake.programs.command_lines import named_paths
from crossrig_tasks.build.cmake.programs.objects import Objects


class Compilations:
    """Each mapping is by the object's absolute path."""

    def __init__(self) -> None:
        self.reads: dict[str, tuple[str, ...]] = {}
        """With no symlinks. A file that the command names, such as a response file or a sanitizer's list, counts."""
        self.reported: dict[str, tuple[str, ...]] = {}
        """The workspace's files among them, by the paths that the compiler gave."""
        self.embedding: set[str] = set()
        """The objects for which the assembler may have read any file."""
        self._links: dict[str, str] = {}

    def add(self, tree: Path, commands: Mapping[str, str], dependencies: Mapping[str, list[str]]) -> Compilations:
        """`dependencies` are what the compiler has reported for some of the objects."""
        dependencies = {path: names for path, names in dependencies.items() if path in commands}
        root, is_file = os.path.join(os.environ["CROSSRIG_ROOT"], ""), functools.cache(os.path.isfile)
        real = functools.cache(lambda name: self._resolve(os.path.join(tree, name)))
        local = functools.cache(lambda name: _within(root, os.path.normpath(os.path.join(tree, name))))
        for path, names in dependencies.items():
            named = filter(is_file, named_paths(commands[path], str(tree)) - {path})
            self.reads[path] = tuple({*map(real, names), *map(real, named)})
            self.reported[path] = tuple(filter(None, map(local, names)))
        added = Objects(commands, {path: self.reads[path] for path in dependencies})
        self.embedding = self.embedding - dependencies.keys() | added.embedding()
        return self

    def links_have_turned(self) -> bool:
        return any(os.path.realpath(path) != real for path, real in self._links.items())

    def _resolve(self, path: str) -> str:
        if (real := os.path.realpath(path)) != path:
            self._links[path] = real
        return sys.intern(real)


def _within(root: str, path: str) -> str:
    return sys.intern(path) if path.startswith(root) else ""
