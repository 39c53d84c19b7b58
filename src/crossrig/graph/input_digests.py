"""Remembering the digest of each task's inputs, so that unchanged inputs are not listed again."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import cast

from crossrig.files.digests import hash_text
from crossrig.files.gitignore import IgnoreRules
from crossrig.files.index import FileIndex
from crossrig.files.stamps import Listing
from crossrig.model.content import EMPTY_FOLDER, FileStates

_Record = tuple[str, tuple[tuple[str, Listing, str], ...], tuple[tuple[str, int], ...]]
"""The inputs' digest; each folder that was listed, with its ignore rules; and the version of each that holds one."""


def digest_of(files: FileStates) -> str:
    return hash_text("\0".join([f"{path}\0{state[1]}" for path, state in files.items()]))


class Inputs:
    __slots__ = ("_found", "_list", "digest", "warnings")

    def __init__(self, files: FileStates | Callable[[], FileStates], digest: str, warnings: Sequence[str] = ()) -> None:
        self._found = [] if callable(files) else [files]
        self._list = files
        self.digest = digest
        self.warnings = warnings

    @property
    def listed(self) -> bool:
        return bool(self._found)

    @property
    def files(self) -> FileStates:
        """If they were not `listed` with the digest, they are now, and may no longer match it."""
        if not self._found and callable(self._list):
            self._found.append(self._list())  # Of two threads' lists, both go by the first.
        return self._found[0]


class InputScan:
    """One search for a task's inputs, which notes the listings that it rests on."""

    def __init__(self, index: FileIndex, *, allow_stale: bool = False) -> None:
        self._index = index
        self._allow_stale = allow_stale
        self.listed: dict[str, Listing] = {}
        self.empty_folders: set[str] = set()
        self.warnings: list[str] = []
        self.cacheable = True
        """False if it rests on something else too."""

    def listing(self, folder: str) -> Listing:
        if folder not in self.listed:
            self.listed[folder] = self._index.listing(folder, allow_stale=self._allow_stale)
        return self.listed[folder]

    def states(self, paths: Collection[str]) -> FileStates:
        files = self._index.states(sorted(paths), allow_stale=self._allow_stale)
        self.cacheable &= len(files) == len(paths)
        return files | {
            folder: ((0, 0, 0, 0), EMPTY_FOLDER) for folder in sorted(self.empty_folders) if folder in paths
        }


class InputDigestCache:
    """They are kept in the index, whose versions they name."""

    def __init__(self, index: FileIndex, ignore: IgnoreRules, configuration: str) -> None:
        """`configuration` stands for all that decides a task's inputs, besides listings and ignore rules."""
        self._index = index
        self._ignore = ignore
        self._records = cast("Mapping[str, _Record]", index.notes)
        if index.notes.get("") != configuration:
            index.notes.clear()
            index.notes[""] = configuration

    def get(self, label: str) -> str | None:
        """The digest of the task's inputs, if they have not changed."""
        index = self._index
        if (record := self._records.get(label)) is None:
            return None
        digest, listed, read = record
        for folder, listing, rules in listed:
            if index.listing(folder, allow_stale=True) != listing or self._ignore.rules(folder, listing) != rules:
                return None
        for folder, version in read:
            if not index.is_at_version(folder, version):
                return None
        return digest

    def put(self, label: str, scan: InputScan, inputs: Inputs) -> None:
        # What a link leads to can change without a trace in any listing.
        if not scan.cacheable or scan.warnings or any(links for _, _, links in scan.listed.values()):
            return
        if (read := self._index.versions(inputs.files)) is not None:
            listed = tuple((at, listing, self._ignore.rules(at, listing)) for at, listing in scan.listed.items())
            self._index.note(label, (inputs.digest, listed, read))
