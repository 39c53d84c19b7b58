"""The state that files had before any test ran."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Callable

from crossrig_tasks.program_api.incremental.places import Places
from crossrig_tasks.program_api.tracing.accesses import LINK, LIST, MOVE, PROBE, READ, STAT, WRITE

MISSING, FOLDER = "missing", "folder"
_NOT_A_LINK = "no link"


def hash_file(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as stream:
        while chunk := stream.read(1 << 18):
            digest.update(chunk)
    return digest.hexdigest()[:32]


def hash_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


class Snapshot:
    """Each state is taken when it is first asked for, or just before a recorded process changes it.

    So one snapshot serves to check the earlier records, and then, as the recorder's observer, to make the new ones.
    """

    def __init__(self, places: Places, digest: Callable[[str], str] = hash_file) -> None:
        self.places = places
        self._digest = digest
        self._states: dict[tuple[str, str], str] = {}
        self._written: set[str] = set()
        self._replaced: set[str] = set()
        """Written paths that were not folders. Whatever is beneath one now was made by the run."""

    def observe(self, kind: str, path: str) -> None:
        """For `record`."""
        if kind not in (READ, STAT, PROBE, LINK, LIST, WRITE, MOVE) or self.places.is_ignored(path):
            return
        if (origin := self.origin(path)) != path or origin in self._written:
            return
        if kind not in (WRITE, MOVE):
            self.state(kind, path)
            return
        for each in (READ, PROBE, LINK, LIST):
            self.state(each, path)
        self.state(LIST, os.path.dirname(path))
        self._written.add(path)
        if not self.was_folder(path):
            self._replaced.add(path)

    def origin(self, path: str) -> str:
        """The path itself, or the folder above it that the run has made."""
        end = 0
        while self._replaced and (end := path.find("/", end + 1)) > 0:
            if path[:end] in self._replaced:
                return path[:end]
        return path

    def was_folder(self, path: str) -> bool:
        return self.state(PROBE, path) == FOLDER and self.state(LINK, path) == _NOT_A_LINK

    def state(self, kind: str, path: str) -> str:
        """What an access of this kind finds. A file's size and date stand for its content, so `stat` is as a read."""
        key = (READ if kind == STAT else kind, path)
        if key not in self._states:
            try:
                self._states[key] = self._take(*key)
            except (FileNotFoundError, NotADirectoryError):
                self._states[key] = MISSING
            except OSError as error:
                self._states[key] = f"error {error.errno}"
        return self._states[key]

    def _take(self, kind: str, path: str) -> str:
        if kind == LINK:
            is_link = stat.S_ISLNK(os.lstat(path).st_mode)
            return f"link to {self.places.name(os.readlink(path))}" if is_link else _NOT_A_LINK
        if kind == LIST:
            with os.scandir(path) as entries:
                names = [
                    entry.name + ("@" if entry.is_symlink() else "/" if entry.is_dir() else " ")
                    for entry in entries
                    if not self.places.is_ignored(entry.path)
                ]
            return hash_text("\0".join(sorted(names)))
        mode = os.stat(path).st_mode
        if not stat.S_ISREG(mode):
            return FOLDER if stat.S_ISDIR(mode) else "special"
        what = "program" if mode & stat.S_IXUSR else "file"
        return f"{what} {self._digest(path)}" if kind == READ else what
