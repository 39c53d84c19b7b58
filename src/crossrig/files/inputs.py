"""A task's input files, and knowing that they are as in an earlier run without listing them again."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import cast

from crossrig.files.ignore import Ignore
from crossrig.files.index import FileIndex, hash_text
from crossrig.files.stamps import Listing, Seen

Files = dict[str, Seen]
_Receipt = tuple[str, tuple[tuple[str, Listing, str], ...], tuple[tuple[str, int], ...]]
"""The inputs' digest; each folder that was listed, with its ignore rules; and the version of each that holds one."""


def digest_of(files: Files) -> str:
    return hash_text("\0".join([f"{path}\0{seen[1]}" for path, seen in files.items()]))


class Inputs:
    __slots__ = ("_found", "_list", "digest", "warnings")

    def __init__(self, files: Files | Callable[[], Files], digest: str, warnings: Sequence[str] = ()) -> None:
        self._found = [] if callable(files) else [files]
        self._list = files
        self.digest = digest
        self.warnings = warnings

    @property
    def listed(self) -> bool:
        return bool(self._found)

    @property
    def files(self) -> Files:
        """If they were not `listed` with the digest, they are now, and may no longer match it."""
        if not self._found and callable(self._list):
            self._found.append(self._list())  # Of two threads' lists, both go by the first.
        return self._found[0]


NO_INPUTS = Inputs({}, digest_of({}))


class Survey:
    """One search for a task's inputs, which notes the listings that it rests on."""

    def __init__(self, index: FileIndex, *, lately: bool = False) -> None:
        self._index = index
        self._lately = lately
        self.listed: dict[str, Listing] = {}
        self.warnings: list[str] = []
        self.lasting = True
        """False if it rests on something else too."""

    def listing(self, folder: str) -> Listing:
        if folder not in self.listed:
            self.listed[folder] = self._index.listing(folder, lately=self._lately)
        return self.listed[folder]

    def see(self, paths: Collection[str]) -> Files:
        files = self._index.see_all(sorted(paths), lately=self._lately)
        self.lasting &= len(files) == len(paths)
        return files


class Receipts:
    """They are kept in the index, whose versions they name."""

    def __init__(self, index: FileIndex, ignore: Ignore, circumstances: str) -> None:
        """`circumstances` stands for all that decides a task's inputs, besides listings and ignore rules."""
        self._index = index
        self._ignore = ignore
        if index.notes.get("") != circumstances:
            index.notes.clear()
            index.notes[""] = circumstances

    def recall(self, label: str) -> str | None:
        """The digest of the task's inputs, if they have not changed."""
        index = self._index
        if (receipt := cast("Mapping[str, _Receipt]", index.notes).get(label)) is None:
            return None
        digest, listed, read = receipt
        for folder, listing, rules in listed:
            if index.listing(folder, lately=True) != listing or self._ignore.rules(folder, listing) != rules:
                return None
        for folder, version in read:
            if not index.still_has(folder, version):
                return None
        return digest

    def issue(self, label: str, survey: Survey, inputs: Inputs) -> None:
        # What a link leads to can change without a trace in any listing.
        if not survey.lasting or survey.warnings or any(links for _, _, links in survey.listed.values()):
            return
        if (read := self._index.versions(inputs.files)) is not None:
            listed = tuple((at, listing, self._ignore.rules(at, listing)) for at, listing in survey.listed.items())
            self._index.note(label, (inputs.digest, listed, read))
