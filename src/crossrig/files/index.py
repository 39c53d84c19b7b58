"""Contents and listings, remembered between runs for as long as their stamps stay the same.

Two edits within one tick of the file system's clock would share a stamp, so what was read soon after its last change
is not remembered.
"""

import hashlib
import itertools
import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path

from crossrig.files.globs import ancestors
from crossrig.files.lookahead import Lookahead
from crossrig.files.memo import read_memo, write_memo
from crossrig.files.stamps import Listing, Seen, Tables, pack, stamp_of, stamps_hold, unpack

_NO_LISTING: Listing = ((), (), ())
_CHUNK = 1 << 20


class FileIndex:
    """Paths are relative to the root, or absolute. Threads may share an index.

    With `lately`, the answer may be that of the moment when the command began, until `distrust` is called.
    """

    def __init__(self, root: Path, memo: Path | None, ahead: Lookahead | None = None) -> None:
        self.prefix = os.path.join(root, "")
        self._memo = memo
        self._ahead = ahead if ahead and ahead.prefix == self.prefix else None
        tables: Tables | None = self._ahead.tables if self._ahead else read_memo(memo) if memo else None
        self._packed, self._folders, self._ignored, self.notes = tables or ({}, {}, {}, {})
        self._written: set[str] = set()
        self._reshaped: set[str] = set()
        self._unpacked: dict[str, dict[str, Seen]] = {}
        self._versions: dict[str, int] = {}
        """Of the folders that must be packed again. A version changes when what is known of a file does."""
        self._new_versions = itertools.count(time.time_ns())
        self._changed = False

    def save(self) -> None:
        if (self._changed or self._versions) and self._memo:
            while self._versions:
                folder, version = self._versions.popitem()
                if files := self._unpacked[folder]:
                    self._packed[folder] = pack(version, files)
                else:
                    self._packed.pop(folder, None)
            self._changed = False
            write_memo(self._memo, (self._packed, self._folders, self._ignored, self.notes))

    def note(self, name: str, value: object) -> None:
        self.notes[name] = value
        self._changed = True

    def distrust(self) -> None:
        """Call this before anything that may change a source."""
        if ahead := self._ahead:
            self._ahead = None
            ahead.stop()

    def distrust_beneath(self, folder: str) -> None:
        """Call this before writing in a folder, which may first have to be made."""
        if self._ahead:
            self._written.add(folder)
            self._reshaped.update(ancestors(folder))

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
                return stamp_of(status), link
            stamp, state = self.see_regular(os.path.realpath(absolute), os.stat(absolute))
        except (FileNotFoundError, NotADirectoryError):
            return None
        return stamp, state + link

    def see_all(self, paths: Iterable[str], *, lately: bool = False) -> dict[str, Seen]:
        """`see` for each that exists. The usual cases are spelled out, since there are many."""
        found, last, vouched = {}, None, False
        known: dict[str, Seen] = {}
        for path in paths:
            if (folder := path.rpartition("/")[0]) != last:
                last, known, vouched = folder, self._known(folder), lately and self._vouched(folder)
            if seen := known.get(path):
                try:
                    if vouched or seen[0] == stamp_of(os.lstat(path if path[0] == "/" else self.prefix + path)):
                        found[path] = seen
                        continue
                except OSError:
                    pass
            if seen := self.see(path):
                found[path] = seen
        return found

    def see_regular(self, path: str, status: os.stat_result) -> Seen:
        stamp, folder = stamp_of(status), path.rpartition("/")[0]
        files = self._known(folder)
        known = files.get(path)
        if known is not None and known[0] == stamp:
            return known
        settled = _settled(status)
        digest = hash_file(path if path[0] == "/" else self.prefix + path, status.st_size)
        seen = (stamp, digest + "x" if status.st_mode & stat.S_IXUSR else digest)
        if settled:
            earlier = files.setdefault(path, seen)
            files[path] = seen
            if earlier != seen:
                self._versions[folder] = next(self._new_versions)
            elif folder not in self._versions:
                self._versions.setdefault(folder, self._version(folder) or next(self._new_versions))
        return seen

    def versions(self, files: dict[str, Seen]) -> tuple[tuple[str, int], ...] | None:
        """The versions of these files' folders, or None unless they are all remembered just so."""
        versions: dict[str, int] = {}
        known: dict[str, Seen] = {}
        last = None
        for path, seen in files.items():
            if (folder := path.rpartition("/")[0]) != last:
                versions.setdefault(folder, self._version(folder))  # First, since another thread may be changing it.
                last, known = folder, self._known(folder)
            if known.get(path) != seen:
                return None
        return tuple(versions.items())

    def still_has(self, folder: str, version: int) -> bool:
        """Whether, lately, a folder's remembered files are all as they were at this version."""
        packed = self._packed.get(folder)
        if packed is None or packed[0] != version or self._versions.get(folder, version) != version:
            return False
        if self._vouched(folder) or stamps_hold(self.prefix, packed):
            return True
        # The file that has changed may be one that nobody asks about any more.
        self._forget(folder, [path for path, seen in list(self._known(folder).items()) if not self._has(path, seen)])
        return False

    def listing(self, folder: str, *, lately: bool = False) -> Listing:
        known = self._folders.get(folder)
        ahead = self._ahead_for(folder) if lately and folder not in self._reshaped else None
        if known and ahead and ahead.vouches_for_listing(folder):
            return known[1]
        try:
            status = os.stat(self.prefix + folder)
            if known is not None and known[0] == stamp_of(status):
                return known[1]
            settled = _settled(status)
            listing = _scan(self.prefix + folder)
        except (FileNotFoundError, NotADirectoryError):
            return _NO_LISTING
        if settled:
            if known and (gone := set(known[1][0]).difference(listing[0])):
                self._forget(folder, [os.path.join(folder, name) for name in gone])
            self._folders[folder] = (stamp_of(status), listing)
            self._changed = True
        return listing

    def recall_ignored(self, folder: str, rules: str, listing: Listing) -> frozenset[str] | None:
        known = self._ignored.get(folder)
        return known[2] if known is not None and known[0] == rules and known[1] == listing else None

    def remember_ignored(self, folder: str, rules: str, listing: Listing, names: frozenset[str]) -> None:
        self._ignored[folder] = (rules, listing, names)
        self._changed = True

    def _known(self, folder: str) -> dict[str, Seen]:
        if (files := self._unpacked.get(folder)) is None:
            files = self._unpacked.setdefault(folder, unpack(self._packed[folder]) if folder in self._packed else {})
        return files

    def _version(self, folder: str) -> int:
        return self._versions.get(folder) or (self._packed[folder][0] if folder in self._packed else 0)

    def _vouched(self, folder: str) -> bool:
        return (ahead := self._ahead_for(folder)) is not None and ahead.vouches_for_files(folder)

    def _ahead_for(self, folder: str) -> Lookahead | None:
        return None if self._written and not self._written.isdisjoint(ancestors(folder)) else self._ahead

    def _has(self, path: str, seen: Seen) -> bool:
        try:
            return bool(stamp_of(os.lstat(self.prefix + path)) == seen[0])
        except OSError:
            return False

    def _forget(self, folder: str, paths: Iterable[str]) -> None:
        files = self._known(folder)
        if [path for path in paths if files.pop(path, None)]:
            self._versions[folder] = next(self._new_versions)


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
