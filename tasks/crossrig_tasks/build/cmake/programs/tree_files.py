"""Listing, stamping and removing the files of a build tree."""

from __future__ import annotations

import functools
import os
import shutil
import stat
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple


class Stamp(NamedTuple):
    """A folder's has only its mode, since what is in it has stamps of its own."""

    mode: int
    size: int = 0
    modified: int = 0
    changed: int = 0


Stamps = dict[str, Stamp]
InputStamps = dict[str, tuple[int, int, int, int]]


def stamps_beneath(top: str | Path, *, but: Collection[str] = ()) -> Stamps:
    """By absolute path, with each folder before what is in it. Whatever has a name in `but` is left out."""
    found: Stamps = {}
    pending = [str(top)]
    while pending:
        try:
            entries = list(os.scandir(pending.pop()))
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
        for entry in entries:
            if entry.name not in but and (stamp := stamp_of(entry.path)):
                found[entry.path] = stamp
                if stat.S_ISDIR(stamp.mode):
                    pending.append(entry.path)
    return found


def stamp_of(path: str) -> Stamp | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    if stat.S_ISDIR(status.st_mode):
        return Stamp(status.st_mode)
    return Stamp(status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def stamps_of_inputs(paths: Iterable[str]) -> InputStamps:
    """The first number changes when a symlink is turned. One that has gone since it was listed is left out."""
    stamps = {}
    for path in paths:
        try:
            link = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        status = os.stat(path) if (is_link := stat.S_ISLNK(link.st_mode)) and os.path.exists(path) else link
        stamps[path] = (link.st_ctime_ns if is_link else 0, status.st_mtime_ns, status.st_ctime_ns, status.st_size)
    return stamps


def real_paths(paths: Iterable[str]) -> set[str]:
    """Each folder is resolved once."""
    real = functools.cache(os.path.realpath)
    split = (os.path.split(path) for path in paths)
    found = (os.path.join(real(folder), name) for folder, name in split)
    return {real(path) if os.path.islink(path) else path for path in found}


def remove(paths: Iterable[str], top: str | Path) -> None:
    """Never a file outside `top`, which may be the user's. A folder goes before what is in it."""
    for path in sorted(paths):
        if path.startswith(f"{top}/") and (stamp := stamp_of(path)):
            if stat.S_ISDIR(stamp.mode):
                remove_folder(path)
            else:
                os.unlink(path)


def remove_folder(folder: str | Path) -> None:
    """Even if a test has left part of it read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.islink(folder) or os.path.isfile(folder):
        os.unlink(folder)
    elif os.path.exists(folder):
        os.chmod(folder, stat.S_IRWXU)
        for name in os.listdir(folder):
            remove_folder(os.path.join(folder, name))
        os.rmdir(folder)


def empty(tree: Path, objects: Collection[str], others: Collection[str]) -> None:
    """Remove all but these, and the files that go with an object, as a.c.o.d and a.c.gcno do with a.c.o."""
    beside = {*objects, *(os.path.splitext(path)[0] for path in objects)}
    kept = {*objects, *others}

    def visit(folder: str) -> None:
        for entry in list(os.scandir(folder)):
            if entry.path not in kept and entry.is_dir(follow_symlinks=False):
                visit(entry.path)
                if not os.listdir(entry.path):
                    os.rmdir(entry.path)
            elif entry.path not in kept and os.path.splitext(entry.path)[0] not in beside:
                os.unlink(entry.path)

    tree.mkdir(parents=True, exist_ok=True)
    visit(str(tree))
