"""Listing, copying and removing the files of a build tree. Names are relative to its folder."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
from collections.abc import Collection, Iterable
from pathlib import Path

Stamps = dict[str, list[int]]
_FOLDER = [stat.S_IFDIR]


def stamps_in(folder: Path) -> Stamps:
    """Of its files, links and folders, each after the folder that holds it."""
    found = {}
    for above, folders, names in os.walk(folder):
        for name in (*folders, *names):
            status = os.lstat(path := os.path.join(above, name))
            stamp = [status.st_mode, status.st_ctime_ns, status.st_size]
            found[path[len(str(folder)) + 1 :]] = _FOLDER if stat.S_ISDIR(status.st_mode) else stamp
    return found


def is_folder(stamp: list[int]) -> bool:
    return stamp == _FOLDER


def remove_all_but(folder: Path, kept: Collection[str]) -> None:
    """A folder stays if it is kept, or if anything in it does."""
    for above, folders, _ in os.walk(folder):  # A test may have left one that cannot be read or written.
        for path in (os.path.join(above, name) for name in folders):
            if not os.path.islink(path) and not os.access(path, os.R_OK | os.W_OK | os.X_OK):
                os.chmod(path, stat.S_IRWXU)
    for name, stamp in reversed(stamps_in(folder).items()):
        if name in kept:
            continue
        if not is_folder(stamp):
            (folder / name).unlink()
        elif not os.listdir(folder / name):
            (folder / name).rmdir()


def copy_files(source: Path, destination: Path, names: Iterable[str]) -> None:
    """With their dates. A file that is in the way is replaced, and never written through."""
    for name in names:
        path, copy = source / name, destination / name
        if path.is_symlink() or path.is_file():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)
            shutil.copy2(path, copy, follow_symlinks=False)
        elif path.is_dir():
            copy.mkdir(parents=True, exist_ok=True)


def describe_input(path: Path, earlier: list[str] | None) -> list[str]:
    """Its kind, its digest and its stamp. It is read only if its stamp is not the `earlier` one."""
    link = os.readlink(path) if path.is_symlink() else ""
    if not path.is_file():
        return [link, "", ""]
    status = path.stat()
    kind, stamp = f"{link} {status.st_mode & stat.S_IXUSR}", f"{status.st_ino} {status.st_ctime_ns} {status.st_size}"
    if earlier and earlier[2] == stamp:
        return [kind, earlier[1], stamp]
    digest = hashlib.sha256()
    with open(path, "rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return [kind, digest.hexdigest(), stamp]
