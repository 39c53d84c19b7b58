"""A build tree's products as a task's outputs.

They are copies, since whatever writes in the tree would write through a hard link.
"""

from __future__ import annotations

import json
import os
import pickle
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crossrig_tasks.build.cmake.programs.build_tree import BuildTree
from crossrig_tasks.build.cmake.programs.exported_commands import exported_commands
from crossrig_tasks.build.cmake.programs.tree_files import (
    Stamp,
    Stamps,
    remove,
    remove_folder,
    stamp_of,
    stamps_beneath,
)
from crossrig_tasks.program_api.compile_commands import COMMANDS, ORIGIN
from crossrig_tasks.program_api.unchanged_files import have_same_content

INSTALL = "install"
_MACHINERY = {"CMakeFiles", ".cmake", "CMakeCache.txt", "cmake_install.cmake", "Makefile", "build.ninja"}
_MACHINERY |= {".ninja_log", ".ninja_deps", COMMANDS, "install_manifest.txt", ".git", "__pycache__"}


class Outputs:
    def __init__(self, folder: Path, *, installed: bool) -> None:
        self.folder = Path(os.path.abspath(folder))
        self._written = [ORIGIN, COMMANDS, *([".gitignore"] if folder.parts[0] == "crossrig-out" else [])]
        self._others = {*self._written, *([INSTALL] if installed else [])}
        self._written_by_build = False

    @property
    def origin(self) -> dict[str, Any]:
        """Where and how they were built."""
        found: dict[str, Any] = json.loads((self.folder / ORIGIN).read_bytes())
        return found

    def products(self) -> Stamps:
        """Those that came from a tree, by their paths in it."""
        found = _products(self.folder, stamps_beneath(self.folder))
        return {name: stamp for name, stamp in found.items() if name.partition("/")[0] not in self._others}

    @contextmanager
    def hidden(self, tree: BuildTree) -> Iterator[None]:
        """Out of the build's sight, since a recursive glob would take the last build's products for sources."""
        aside = tree.folder.with_name("outputs")
        if self.folder.exists():
            remove_folder(aside)
            try:
                self.folder.rename(aside)
            except OSError:  # They are on another file system.
                remove_folder(self.folder)
        try:
            yield
        finally:
            # A project may build straight into the folder that its task names as outputs.
            self._written_by_build = self.folder.exists()
            if aside.exists() and not self._written_by_build:
                self.folder.parent.mkdir(parents=True, exist_ok=True)
                aside.rename(self.folder)
            remove_folder(aside)

    def update(self, tree: BuildTree) -> None:
        """Make them those of the tree's last build. What is up to date is not touched, and so not hashed again."""
        self.folder.mkdir(parents=True, exist_ok=True)
        wanted, start, copies = self._wanted(tree), len(str(self.folder)) + 1, _Copies(tree.folder, self.folder)
        found = {path[start:]: stamp for path, stamp in stamps_beneath(self.folder).items()}
        current = {name for name in found.keys() & wanted.keys() if copies.agree(name, wanted[name], found[name])}
        stale = (name for name in found.keys() - current if name.partition("/")[0] not in self._others)
        remove((f"{self.folder}/{name}" for name in stale if name in wanted or not self._written_by_build), self.folder)
        for name, stamp in wanted.items():
            if name not in current:
                _copy(tree.folder, self.folder, name, stamp)
                found[name] = stamp_of(f"{self.folder}/{name}") or stamp
        copies.record({name: (stamp, found[name]) for name, stamp in wanted.items()})
        origin = {"root": tree.root, "tree": str(tree.folder), "config": tree.config}
        contents = {ORIGIN: json.dumps(origin | {"ndk": "CROSSRIG_NDK" in os.environ}).encode(), ".gitignore": b"*\n"}
        for name in self._written:
            content, path = contents.get(name) or exported_commands(tree.folder, tree.config), self.folder / name
            if name not in found or path.read_bytes() != content:
                path.unlink(missing_ok=True)
                path.write_bytes(content)

    def are_those_of(self, tree: BuildTree) -> bool:
        """Whether they are what the tree's last build made. They may have come back from the cache since."""
        wanted, found, copies = self._wanted(tree), self.products(), _Copies(tree.folder, self.folder)
        return (
            self.origin["tree"] == str(tree.folder)
            and wanted.keys() == found.keys()
            and all(copies.agree(name, stamp, found[name]) for name, stamp in wanted.items())
        )

    def repair(self, tree: BuildTree) -> None:
        """Put back the products that tests have changed. The outputs were those of the tree before the tests."""
        files, wanted = tree.state.files, self._wanted(tree)
        altered = {name: stamp for name, stamp in wanted.items() if stamp_of(f"{tree.folder}/{name}") != stamp}
        # A link among the outputs is not spelled as its original was.
        altered = {name: stamp for name, stamp in altered.items() if not stat.S_ISLNK(stamp.mode)}
        for name, stamp in altered.items():
            remove([path := f"{tree.folder}/{name}"], tree.folder)
            _copy(self.folder, tree.folder, name, stamp)
            os.utime(path, ns=(stamp.modified, stamp.modified))
            files[path] = stamp_of(path) or stamp
        if altered:
            tree.save()

    def _wanted(self, tree: BuildTree) -> Stamps:
        found = _products(tree.folder, tree.state.files)
        return {name: stamp for name, stamp in found.items() if name.partition("/")[0] not in self._others}


class _Copies:
    """The stamps with which each file and its copy were last known to agree, so that they need not be read."""

    def __init__(self, tree: Path, outputs: Path) -> None:
        self._tree, self._outputs, self._file = tree, outputs, tree.with_name("copies.pickle")
        try:
            self._known: dict[str, tuple[Stamp, Stamp]] = dict(pickle.loads(self._file.read_bytes()))
        except Exception:  # A damaged pickle can raise anything.
            self._known = {}

    def agree(self, name: str, original: Stamp, copy: Stamp) -> bool:
        if stat.S_IFMT(original.mode) != stat.S_IFMT(copy.mode) or stat.S_ISDIR(copy.mode):
            return stat.S_ISDIR(original.mode) and stat.S_ISDIR(copy.mode)
        if stat.S_ISLNK(copy.mode):
            return os.readlink(self._outputs / name) == moved_link(self._tree, self._outputs, name)
        # A clock of whole seconds may give two versions one stamp.
        if self._known.get(name) == (original, copy) and original.changed % 1_000_000_000:
            return True
        # A file from the cache has the umask's permissions, but is never less private than it was.
        same_mode = not (original.mode ^ copy.mode) & stat.S_IRWXU and not copy.mode & ~original.mode & stat.S_IROTH
        return same_mode and have_same_content(self._tree / name, self._outputs / name)

    def record(self, stamps: dict[str, tuple[Stamp, Stamp]]) -> None:
        self._file.write_bytes(pickle.dumps(stamps))


def moved_link(source: Path, destination: Path, name: str) -> str:
    """The target for a copy of a link. It leads to the copy of a file in `source`, and to any other file itself."""
    link, there = source / name, (destination / name).parent
    target = os.readlink(link)
    if target.startswith(os.environ["CROSSRIG_ROOT"] + "/"):
        return os.path.relpath(target, link.parent if target.startswith(f"{source}/") else there)
    reached = os.path.abspath(link.parent / target)
    return target if os.path.isabs(target) or reached.startswith(f"{source}/") else os.path.relpath(reached, there)


def _products(top: Path, files: Stamps) -> Stamps:
    """By relative path, without the build system's own files, or sockets and the like."""
    found, folders, start = {}, {""}, len(str(top)) + 1
    for path, stamp in files.items():
        folder, _, last = (name := path[start:]).rpartition("/")
        if folder not in folders or last in _MACHINERY:
            continue
        if stat.S_ISDIR(stamp.mode) and not last.endswith("-subbuild"):
            folders.add(name)
        if name in folders or stat.S_ISREG(stamp.mode) or stat.S_ISLNK(stamp.mode):
            found[name] = stamp
    return found


def _copy(source: Path, destination: Path, name: str, stamp: Stamp) -> None:
    copy = destination / name
    if stat.S_ISDIR(stamp.mode):
        copy.mkdir()
    elif stat.S_ISLNK(stamp.mode):
        copy.symlink_to(moved_link(source, destination, name))
    else:
        shutil.copyfile(source / name, copy)
        copy.chmod(stat.S_IMODE(stamp.mode))
