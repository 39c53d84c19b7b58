"""Contents and listings, remembered between runs for as long as their stamps stay the same.

A stamp is the modification time, change time, size and inode. No ordinary program can set the change time, so an
edit that restores the modification time still shows. Two edits within one tick of the file system's clock would
share a stamp, so what was read soon after its last change is not remembered.
"""

import hashlib
import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path

from crossrig.files.memo import read_memo, write_memo

Stamp = tuple[int, int, int, int]
Seen = tuple[Stamp, str]
"""A file's stamp and its state: the SHA-256 of its content, then `x` if it is executable."""
Listing = tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]
"""The names of a folder's files, folders and links. Sockets, pipes and devices are left out."""

_NO_LISTING: Listing = ((), (), ())
_CHUNK = 1 << 20


class FileIndex:
    """Paths are relative to the root, or absolute. Threads may share an index."""

    def __init__(self, root: Path, memo: Path | None) -> None:
        self.prefix = os.path.join(root, "")
        self._memo = memo
        self._files: dict[str, Seen]
        self._folders: dict[str, tuple[Stamp, Listing]]
        self._ignored: dict[str, tuple[str, Listing, frozenset[str]]]
        self._files, self._folders, self._ignored = (read_memo(memo) if memo else None) or ({}, {}, {})
        self._changed = False

    def save(self) -> None:
        if self._changed and self._memo:
            self._changed = False
            write_memo(self._memo, (self._files, self._folders, self._ignored))

    def see(self, path: str) -> Seen | None:
        """A file as a task would read it: a link counts with what it leads to. None if there is no such file."""
        absolute = path if path[0] == "/" else self.prefix + path
        try:
            status = os.lstat(absolute)
            if stat.S_ISREG(status.st_mode):
                return self.see_regular(path, status)
            if not stat.S_ISLNK(status.st_mode):
                return None
            link = "->" + os.readlink(absolute)
            if not os.path.isfile(absolute):
                return _stamp(status), link
            stamp, state = self.see_regular(path, os.stat(absolute))
        except (FileNotFoundError, NotADirectoryError):
            return None
        return stamp, state + link

    def see_all(self, paths: Iterable[str]) -> dict[str, Seen]:
        """`see` for each that exists. Most of a cached run is spent here, so the usual case is spelled out."""
        found, known, lstat, prefix = {}, self._files.get, os.lstat, self.prefix
        for path in paths:
            if seen := known(path):
                try:
                    now = lstat(path if path[0] == "/" else prefix + path)
                    if seen[0] == (now.st_mtime_ns, now.st_ctime_ns, now.st_size, now.st_ino):
                        found[path] = seen
                        continue
                except OSError:
                    pass
            if seen := self.see(path):
                found[path] = seen
        return found

    def see_regular(self, path: str, status: os.stat_result) -> Seen:
        stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
        known = self._files.get(path)
        if known is not None and known[0] == stamp:
            return known
        settled = _settled(status)
        digest = hash_file(path if path[0] == "/" else self.prefix + path, status.st_size)
        seen = (stamp, digest + "x" if status.st_mode & stat.S_IXUSR else digest)
        if settled:
            self._files[path] = seen
            self._changed = True
        return seen

    def listing(self, folder: str) -> Listing:
        try:
            status = os.stat(self.prefix + folder)
            known = self._folders.get(folder)
            if known is not None and known[0] == _stamp(status):
                return known[1]
            settled = _settled(status)
            listing = _scan(self.prefix + folder)
        except (FileNotFoundError, NotADirectoryError):
            return _NO_LISTING
        if settled:
            for gone in set(known[1][0] if known else ()).difference(listing[0]):
                self._files.pop(os.path.join(folder, gone), None)
            self._folders[folder] = (_stamp(status), listing)
            self._changed = True
        return listing

    def recall_ignored(self, folder: str, rules: str, listing: Listing) -> frozenset[str] | None:
        known = self._ignored.get(folder)
        return known[2] if known is not None and known[0] == rules and known[1] == listing else None

    def remember_ignored(self, folder: str, rules: str, listing: Listing, names: frozenset[str]) -> None:
        self._ignored[folder] = (rules, listing, names)
        self._changed = True


def hash_file(path: str | Path, size: int = -1) -> str:
    """With the size that it is expected to have, a small file takes one read."""
    digest = hashlib.sha256()
    descriptor = os.open(path, os.O_RDONLY)
    try:
        small = 0 < size < _CHUNK
        while chunk := os.read(descriptor, size + 1 if small else _CHUNK):
            digest.update(chunk)
            if small and len(chunk) == size:
                break
            small = False
    finally:
        os.close(descriptor)
    return digest.hexdigest()


def hash_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def _stamp(status: os.stat_result) -> Stamp:
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)


def _settled(status: os.stat_result) -> bool:
    """Whether a further change is sure to get another stamp. Whole seconds mean a coarse clock, such as FAT's."""
    tick = 50_000_000 if status.st_ctime_ns % 1_000_000_000 else 2_100_000_000
    return time.time_ns() - status.st_ctime_ns > tick


def _scan(folder: str) -> Listing:
    files, folders, links = [], [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                files.append(entry.name)
            elif entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            elif entry.is_symlink():
                links.append(entry.name)
    return tuple(sorted(files)), tuple(sorted(folders)), tuple(sorted(links))
