"""A task's inputs, and one search for them."""

import os
from collections.abc import Callable, Collection

from crossrig.files.digests import hash_text
from crossrig.files.index import FileIndex
from crossrig.files.observations import Observations
from crossrig.files.observer import Observer
from crossrig.model.content import EMPTY_FOLDER, FileStates


def digest_of(files: FileStates) -> str:
    return hash_text("\0".join([f"{path}\0{state[1]}" for path, state in files.items()]))


class InputScan(Observer):
    def __init__(self, index: FileIndex) -> None:
        super().__init__(index)
        self.empty_folders: set[str] = set()
        self.warnings: list[str] = []
        self.asked_git = False

    def is_folder(self, path: str) -> bool:
        self.watch(path)
        return os.path.isdir(self.index.prefix + path)

    def sorted_states(self, paths: Collection[str]) -> FileStates:
        empty = sorted(self.empty_folders.intersection(paths))
        files = self.states(sorted(set(paths).difference(empty) if empty else paths))
        return files | dict.fromkeys(empty, ((0, 0, 0, 0), EMPTY_FOLDER)) if empty else files


class Inputs:
    """They come from a scan, or from the snapshot, which has only their digest."""

    __slots__ = ("_found", "_list", "digest", "source")

    def __init__(
        self, files: FileStates | Callable[[], FileStates], digest: str, source: InputScan | Observations = ()
    ) -> None:
        self._found = [] if callable(files) else [files]
        self._list = files
        self.digest = digest
        self.source = source

    @property
    def warnings(self) -> Collection[str]:
        return self.source.warnings if isinstance(self.source, InputScan) else ()

    @property
    def listed(self) -> bool:
        return bool(self._found)

    @property
    def files(self) -> FileStates:
        """If they were not `listed` with the digest, they are now, and may no longer match it."""
        if not self._found and callable(self._list):
            self._found.append(self._list())  # Of two threads' lists, both go by the first.
        return self._found[0]
