"""Copying a task's inputs to its build tree, since make writes beside the sources."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Collection
from pathlib import Path

_LONG_AGO = 315532800
_BUILT_ENDINGS = (".o", ".lo", ".la", ".obj", ".gch")
_BUILT_STARTS = (b"\x7fELF", b"!<arch>\n", b"!<thin>\n", b"\xcf\xfa\xed\xfe")
_AUTOTOOLS_SOURCES = (".ac", ".am", ".m4", "configure.in")


def copy_sources(root: Path, tree: Path, inputs: Collection[str], *, autotools: bool) -> None:
    """Those that are in the tree already stay. Copies keep their dates, so that make does what it would by hand."""
    for name in inputs:
        path, copy = root / name, tree / name
        if os.path.lexists(copy) or _is_beyond_link(tree, name):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink() and (target := _target_in_tree(root, path, inputs)):
            copy.symlink_to(target)
        elif path.is_dir():
            copy.mkdir()
        elif path.is_file():
            shutil.copy2(path, copy)
            copy.chmod(copy.stat().st_mode | stat.S_IWUSR)
            # A checkout's dates are in no order, and would have make run the very automake that made the release.
            if (autotools and name.endswith(_AUTOTOOLS_SOURCES)) or _is_built(copy):
                os.utime(copy, (_LONG_AGO, _LONG_AGO))


def _is_beyond_link(tree: Path, name: str) -> bool:
    return any((tree / folder).is_symlink() for folder in Path(name).parents)


def _target_in_tree(root: Path, link: Path, inputs: Collection[str]) -> str | None:
    """None if what it leads to must be copied in its place. A link to the checkout would let make write there."""
    real = Path(os.path.realpath(link))
    if not real.is_relative_to(root):
        return str(real) if real.is_dir() else None
    name = str(real.relative_to(root))
    is_copied = name in inputs or name == "." or any(path.startswith(f"{name}/") for path in inputs)
    return os.path.relpath(real, os.path.realpath(link.parent)) if is_copied or not real.exists() else None


def _is_built(path: Path) -> bool:
    """A build by hand may have left it, for another target or from other sources. An old date has it made again."""
    with open(path, "rb") as stream:
        start = stream.read(512)
    return path.name.endswith(_BUILT_ENDINGS) or start.startswith(_BUILT_STARTS) or is_libtool_wrapper(start)


def is_libtool_wrapper(start: bytes) -> bool:
    return start.startswith(b"#!") and b" - temporary wrapper script for " in start
