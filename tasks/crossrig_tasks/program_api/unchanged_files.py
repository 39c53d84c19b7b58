"""Writing a folder afresh, while the files that come out the same keep their dates."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_CHUNK = 1 << 18


@contextmanager
def keeping_unchanged_files(folder: Path) -> Iterator[None]:
    """The block makes the folder. A new date on an installed header would have every dependent compile again.

    Folders are renamed, and not these files, since that would alter their time of last change.
    """
    old, new = (folder.with_name(f".{folder.name}.{age}") for age in ("old", "new"))
    if folder.is_symlink() or not folder.is_dir():
        yield
        return
    folder.rename(old)
    try:
        yield
        folder.rename(new)
        _update(old, new)
        old.rename(folder)
    finally:
        for left in (old, new):
            shutil.rmtree(left, ignore_errors=True)


def have_same_content(one: str | Path, other: str | Path) -> bool:
    """Several times as fast as `filecmp`."""
    if os.path.getsize(one) != os.path.getsize(other):
        return False
    with open(one, "rb") as first, open(other, "rb") as second:
        while (chunk := first.read(_CHUNK)) == second.read(_CHUNK):
            if not chunk:
                return True
    return False


def _update(old: Path, new: Path) -> None:
    final = stat.S_IMODE(new.stat().st_mode)
    for folder in (old, new):
        folder.chmod(stat.S_IRWXU)
    modes = {path.name: path.lstat().st_mode for path in new.iterdir()}
    for path in list(old.iterdir()):
        mode, twin = path.lstat().st_mode, new / path.name
        if stat.S_ISDIR(mode) and stat.S_ISDIR(modes.get(path.name, 0)):
            _update(path, twin)
            del modes[path.name]
        elif mode == modes.get(path.name) and _are_alike(path, twin, mode):
            del modes[path.name]
        elif stat.S_ISDIR(mode):
            shutil.rmtree(path)
        else:
            path.unlink()
    for name in modes:
        (new / name).rename(old / name)
    old.chmod(final)


def _are_alike(one: Path, other: Path, mode: int) -> bool:
    return os.readlink(one) == os.readlink(other) if stat.S_ISLNK(mode) else have_same_content(one, other)
