"""Which names the workspace's `.gitignore` files leave out.

Rules from outside the workspace, such as a user's global ones, do not count: they would give two people
different keys for the same commit.
"""

import os
from typing import TYPE_CHECKING

from crossrig.files.globs import ancestors, join
from crossrig.files.index import FileIndex, Listing, hash_text
from crossrig.git import Git

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

NEVER = frozenset({".git", ".crossrig", "__pycache__"})
"""Left out of every wildcard: they change as a side effect of running things."""


class Ignore:
    def __init__(self, index: FileIndex, git: Git) -> None:
        self._index = index
        self._git = git
        self._rules: dict[str, str] = {}
        self._specs: dict[str, GitIgnoreSpec | None] = {}

    def names(self, folder: str, listing: Listing) -> frozenset[str]:
        """The names in a folder that match an ignore rule. Git may track some of them all the same."""
        rules = self._identify_rules(folder, listing)
        if not rules:
            return frozenset()
        names = self._index.recall_ignored(folder, rules, listing)
        if names is None:
            files, folders, links = listing
            names = frozenset(
                [name for name in files + links if self._matches(folder, name)]
                + [name for name in folders if self._matches(folder, name + "/")]
            )
            self._index.remember_ignored(folder, rules, listing, names)
        return names

    def tracked(self, folder: str, names: frozenset[str]) -> list[str]:
        """The files that git tracks although these names are ignored."""
        return [path for name in names for path in self._git.tracked(join(folder, name))]

    def _identify_rules(self, folder: str, listing: Listing | None = None) -> str:
        if folder not in self._rules:
            rules = self._identify_rules(folder.rpartition("/")[0]) if folder else ""
            has_own = ".gitignore" in (listing or self._index.listing(folder))[0]
            if has_own and (seen := self._index.see(join(folder, ".gitignore"))):
                rules = hash_text(f"{rules} {folder} {seen[1]}")
            self._rules[folder] = rules
        return self._rules[folder]

    def _matches(self, folder: str, name: str) -> bool:
        path = join(folder, name)
        for owner in ancestors(folder):
            spec = self._spec(owner)
            verdict = spec.check_file(path[len(owner) :].lstrip("/")).include if spec else None
            if verdict is not None:
                return verdict
        return False

    def _spec(self, folder: str) -> "GitIgnoreSpec | None":
        if folder not in self._specs:
            path = self._index.prefix + join(folder, ".gitignore")
            self._specs[folder] = _read_rules(path) if os.path.isfile(path) else None
        return self._specs[folder]


def _read_rules(path: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec([], backend="simple")
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as lines:
        for line in lines:
            try:
                spec += GitIgnoreSpec.from_lines([line.rstrip("\n")], backend="simple")
            except ValueError:
                continue  # Git, too, lets a malformed rule match nothing.
    return spec
