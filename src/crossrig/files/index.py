"""Contents and listings, remembered between runs for as long as their stamps stay the same.

Two edits within one tick of the file system's clock would share a stamp, so what was read soon after its last change
is not remembered.
"""

import marshal
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from crossrig.files.digests import hash_file
from crossrig.files.stamps import NO_LISTING, Listing, is_settled, list_folder, stamp_of
from crossrig.files.state_file import read_state_file, write_state_file
from crossrig.model.content import FileState, Stamp, file_content, link_content

_Folder = tuple[dict[str, FileState], tuple[Stamp, Listing] | None, tuple[str, Listing, frozenset[str]] | None]


class _Known:
    """What is remembered of one folder."""

    __slots__ = ("files", "ignored", "listed")

    def __init__(self, packed: bytes | None) -> None:
        parts: _Folder = marshal.loads(packed) if packed else ({}, None, None)
        self.files, self.listed, self.ignored = parts


class FileIndex:
    """Paths are relative to the root, or absolute. Threads may share an index."""

    def __init__(self, root: Path, state_file: Path | None) -> None:
        self.prefix = os.path.join(root, "")
        self._state_file = state_file
        self._packed: dict[str, bytes] = (state_file and read_state_file(state_file)) or {}
        """By folder. Most runs unpack few of them."""
        self._unpacked: dict[str, _Known] = {}
        self._changed: set[str] = set()

    @property
    def is_empty(self) -> bool:
        return not self._packed

    def save(self) -> None:
        if self._changed and self._state_file:
            write_state_file(self._state_file, self.packed())

    def packed(self) -> dict[str, bytes]:
        while self._changed:
            known = self._unpacked[folder := self._changed.pop()]
            self._packed[folder] = marshal.dumps((known.files, known.listed, known.ignored))
        return self._packed

    def add_packed(self, packed: dict[str, bytes]) -> None:
        """Take the files that another index of this root knows."""
        for folder, its in packed.items():
            self._known(folder).files.update(_Known(its).files)
            self._changed.add(folder)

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

    def states(self, paths: Iterable[str]) -> dict[str, FileState]:
        """`state` for each that exists. The usual case is spelled out, since there are many."""
        found, last = {}, None
        known: dict[str, FileState] = {}
        for path in paths:
            if (folder := path.rpartition("/")[0]) != last:
                last, known = folder, self._known(folder).files
            if state := known.get(path):
                try:
                    if state[0] == stamp_of(os.lstat(path if path[0] == "/" else self.prefix + path)):
                        found[path] = state
                        continue
                except OSError:
                    pass
            if state := self.state(path):
                found[path] = state
        return found

    def regular_state(self, path: str, status: os.stat_result) -> FileState:
        stamp, folder = stamp_of(status), path.rpartition("/")[0]
        files = self._known(folder).files
        if (known := files.get(path)) and known[0] == stamp:
            return known
        settled = is_settled(stamp)
        digest = hash_file(path if path[0] == "/" else self.prefix + path, status.st_size)
        state = (stamp, file_content(digest, status.st_mode))
        if settled:
            files[path] = state
            self._changed.add(folder)
        return state

    def remembered(self, path: str) -> FileState | None:
        """A regular file has this content for as long as it has this stamp."""
        return self._known(path.rpartition("/")[0]).files.get(path)

    def listing(self, folder: str) -> Listing:
        known, absolute = self._known(folder), folder if folder[:1] == "/" else self.prefix + folder
        try:
            stamp = stamp_of(os.stat(absolute))
            if (listed := known.listed) and listed[0] == stamp:
                return listed[1]
            settled = is_settled(stamp)
            listing = list_folder(absolute)
        except (FileNotFoundError, NotADirectoryError):
            return NO_LISTING
        if settled:
            for name in set(listed[1][0]).difference(listing[0]) if listed else ():
                known.files.pop(os.path.join(folder, name), None)
            known.listed = (stamp, listing)
            self._changed.add(folder)
        return listing

    def stamp(self, folder: str, listing: Listing) -> Stamp | None:
        """One with which a folder is known to have this listing."""
        listed = self._known(folder).listed
        return listed[0] if listed and listed[1] == listing else None

    def ignored_names(self, folder: str, rules: str, listing: Listing) -> frozenset[str] | None:
        known = self._known(folder).ignored
        return known[2] if known and known[0] == rules and known[1] == listing else None

    def remember_ignored(self, folder: str, rules: str, listing: Listing, names: frozenset[str]) -> None:
        self._known(folder).ignored = (rules, listing, names)
        self._changed.add(folder)

    def _known(self, folder: str) -> _Known:
        return self._unpacked.get(folder) or self._unpacked.setdefault(folder, _Known(self._packed.get(folder)))
