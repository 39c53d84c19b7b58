"""Contents and listings, remembered between runs for as long as their stamps stay the same.

Two edits within one tick of the file system's clock would share a stamp, so what was read soon after its last change
is not remembered.
"""

import itertools
import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path

from crossrig.files.background_check import BackgroundCheck
from crossrig.files.digests import hash_file
from crossrig.files.globs import ancestors
from crossrig.files.stamps import Listing, Tables, pack, stamp_of, stamps_unchanged, unpack
from crossrig.files.state_file import read_state_file, write_state_file
from crossrig.model.content import FileState, file_content, link_content

_NO_LISTING: Listing = ((), (), ())


class FileIndex:
    """Paths are relative to the root, or absolute. Threads may share an index.

    With `allow_stale`, the answer may be that of the moment when the command began, which the background check gives
    for nothing. That ends with `expect_changes`.
    """

    def __init__(self, root: Path, state_file: Path | None, check: BackgroundCheck | None = None) -> None:
        self.prefix = os.path.join(root, "")
        self._state_file = state_file
        self._check = check if check and check.prefix == self.prefix else None
        tables: Tables | None = (
            self._check.tables if self._check else read_state_file(state_file) if state_file else None
        )
        self._packed, self._folders, self._ignored, self.notes = tables or ({}, {}, {}, {})
        self._written: set[str] = set()
        self._above_written: set[str] = set()
        self._unpacked: dict[str, dict[str, FileState]] = {}
        self._versions: dict[str, int] = {}
        """Of the folders that must be packed again. A version changes when what is known of a file does."""
        self._new_versions = itertools.count(time.time_ns())
        self._changed = False

    def save(self) -> None:
        if (self._changed or self._versions) and self._state_file:
            while self._versions:
                folder, version = self._versions.popitem()
                if files := self._unpacked[folder]:
                    self._packed[folder] = pack(version, files)
                else:
                    self._packed.pop(folder, None)
            self._changed = False
            write_state_file(self._state_file, (self._packed, self._folders, self._ignored, self.notes))

    def note(self, name: str, value: object) -> None:
        self.notes[name] = value
        self._changed = True

    def expect_changes(self) -> None:
        """Call this before anything that may change a source."""
        if check := self._check:
            self._check = None
            check.stop()

    def expect_changes_in(self, folder: str) -> None:
        """Call this before writing in a folder, which may first have to be made."""
        if self._check:
            self._written.add(folder)
            self._above_written.update(ancestors(folder))

    def state(self, path: str) -> FileState | None:
        """A file as a task would read it: a link counts with what it leads to. None if there is no such file."""
        absolute = path if path[0] == "/" else self.prefix + path
        try:
            status = os.lstat(absolute)
            if stat.S_ISREG(status.st_mode):
                return self.regular_state(path, status)
            if not stat.S_ISLNK(status.st_mode):
                return None
            target = os.readlink(absolute)
            if not os.path.isfile(absolute):
                return stamp_of(status), link_content(target)
            stamp, content = self.regular_state(os.path.realpath(absolute), os.stat(absolute))
        except (FileNotFoundError, NotADirectoryError):
            return None
        return stamp, link_content(target, content)

    def states(self, paths: Iterable[str], *, allow_stale: bool = False) -> dict[str, FileState]:
        """`state` for each that exists. The usual cases are spelled out, since there are many."""
        found, last, confirmed = {}, None, False
        known: dict[str, FileState] = {}
        for path in paths:
            if (folder := path.rpartition("/")[0]) != last:
                last, known, confirmed = folder, self._known(folder), allow_stale and self._is_confirmed(folder)
            if state := known.get(path):
                try:
                    if confirmed or state[0] == stamp_of(os.lstat(path if path[0] == "/" else self.prefix + path)):
                        found[path] = state
                        continue
                except OSError:
                    pass
            if state := self.state(path):
                found[path] = state
        return found

    def regular_state(self, path: str, status: os.stat_result) -> FileState:
        stamp, folder = stamp_of(status), path.rpartition("/")[0]
        files = self._known(folder)
        known = files.get(path)
        if known is not None and known[0] == stamp:
            return known
        settled = _is_settled(status)
        digest = hash_file(path if path[0] == "/" else self.prefix + path, status.st_size)
        state = (stamp, file_content(digest, status.st_mode))
        if settled:
            earlier = files.setdefault(path, state)
            files[path] = state
            if earlier != state:
                self._versions[folder] = next(self._new_versions)
            elif folder not in self._versions:
                self._versions.setdefault(folder, self._version(folder) or next(self._new_versions))
        return state

    def versions(self, files: dict[str, FileState]) -> tuple[tuple[str, int], ...] | None:
        """The versions of these files' folders, or None unless they are all remembered just so."""
        versions: dict[str, int] = {}
        known: dict[str, FileState] = {}
        last = None
        for path, state in files.items():
            if (folder := path.rpartition("/")[0]) != last:
                versions.setdefault(folder, self._version(folder))  # First, since another thread may be changing it.
                last, known = folder, self._known(folder)
            if known.get(path) != state:
                return None
        return tuple(versions.items())

    def is_at_version(self, folder: str, version: int) -> bool:
        """Whether a folder's remembered files are all as they were at this version. It may be stale."""
        packed = self._packed.get(folder)
        if packed is None or packed[0] != version or self._versions.get(folder, version) != version:
            return False
        if self._is_confirmed(folder) or stamps_unchanged(self.prefix, packed):
            return True
        # The file that has changed may be one that nobody asks about any more.
        self._forget(folder, [path for path, state in list(self._known(folder).items()) if not self._has(path, state)])
        return False

    def listing(self, folder: str, *, allow_stale: bool = False) -> Listing:
        known = self._folders.get(folder)
        check = self._check if allow_stale else None
        if self._written and check:
            check = None if folder in self._above_written else self._check_for(folder)
        if known and check and check.confirms_listing(folder):
            return known[1]
        try:
            status = os.stat(self.prefix + folder)
            if known is not None and known[0] == stamp_of(status):
                return known[1]
            settled = _is_settled(status)
            listing = _scan(self.prefix + folder)
        except (FileNotFoundError, NotADirectoryError):
            return _NO_LISTING
        if settled:
            if known and (gone := set(known[1][0]).difference(listing[0])):
                self._forget(folder, [os.path.join(folder, name) for name in gone])
            self._folders[folder] = (stamp_of(status), listing)
            self._changed = True
        return listing

    def ignored_names(self, folder: str, rules: str, listing: Listing) -> frozenset[str] | None:
        known = self._ignored.get(folder)
        return known[2] if known is not None and known[0] == rules and known[1] == listing else None

    def remember_ignored(self, folder: str, rules: str, listing: Listing, names: frozenset[str]) -> None:
        self._ignored[folder] = (rules, listing, names)
        self._changed = True

    def _known(self, folder: str) -> dict[str, FileState]:
        if (files := self._unpacked.get(folder)) is None:
            files = self._unpacked.setdefault(folder, unpack(self._packed[folder]) if folder in self._packed else {})
        return files

    def _version(self, folder: str) -> int:
        return self._versions.get(folder) or (self._packed[folder][0] if folder in self._packed else 0)

    def _is_confirmed(self, folder: str) -> bool:
        check = self._check_for(folder) if self._written else self._check
        return check is not None and check.confirms_files(folder)

    def _check_for(self, folder: str) -> BackgroundCheck | None:
        return self._check if self._written.isdisjoint(ancestors(folder)) else None

    def _has(self, path: str, state: FileState) -> bool:
        try:
            return bool(stamp_of(os.lstat(self.prefix + path)) == state[0])
        except OSError:
            return False

    def _forget(self, folder: str, paths: Iterable[str]) -> None:
        files = self._known(folder)
        if [path for path in paths if files.pop(path, None)]:
            self._versions[folder] = next(self._new_versions)


def _is_settled(status: os.stat_result) -> bool:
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
