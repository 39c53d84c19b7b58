"""Which names the workspace's `.gitignore` files leave out.

Rules from outside the workspace, such as a user's global ones, do not count: they would give two people
different keys for the same commit.
"""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from crossrig.files.globs import ancestors, join
from crossrig.files.index import FileIndex, Listing, hash_text
from crossrig.git import Git

NEVER = frozenset({".git", ".crossrig", "__pycache__"})
"""Left out of every wildcard: they change as a side effect of running things."""


class _Rule(NamedTuple):
    match: Callable[[str], bool]
    negated: bool
    folders_only: bool


class Ignore:
    def __init__(self, index: FileIndex, git: Git) -> None:
        self._index = index
        self._git = git
        self._rules: dict[str, str] = {}
        self._read: dict[str, list[_Rule]] = {}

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
                + [name for name in folders if self._matches(folder, name, is_folder=True)]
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

    def _matches(self, folder: str, name: str, *, is_folder: bool = False) -> bool:
        """As in git, the nearest file's last rule that matches this very name decides."""
        path = join(folder, name)
        for owner in ancestors(folder):
            if owner not in self._read:
                file = self._index.prefix + join(owner, ".gitignore")
                self._read[owner] = _read_rules(file) if os.path.isfile(file) else []
            for rule in reversed(self._read[owner]):
                if (is_folder or not rule.folders_only) and rule.match(path[len(owner) :].lstrip("/")):
                    return not rule.negated
        return False


def _read_rules(path: str) -> list[_Rule]:
    from wcmatch import glob

    rules = []
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as lines:
        for line in lines:
            text = re.sub(r"(?<!\\) +$", "", line.rstrip("\n"))
            pattern = text.removeprefix("!").removesuffix("/")
            if pattern and not text.startswith("#"):
                pattern = pattern.removeprefix("/") if "/" in pattern else f"**/{pattern}"
                matcher = glob.compile(pattern, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX)
                rules.append(_Rule(matcher.match, text.startswith("!"), text.endswith("/")))
    return rules
