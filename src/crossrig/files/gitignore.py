"""Which names the workspace's `.gitignore` files leave out.

Rules from outside the workspace, such as a user's global ones, do not count: they would give two people
different keys for the same commit.
"""

import re
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

from crossrig.files.digests import hash_text
from crossrig.files.globs import ancestors, compile_pattern, join_path
from crossrig.files.index import FileIndex
from crossrig.files.observer import Observer
from crossrig.files.stamps import Listing
from crossrig.model.content import FileState

ALWAYS_IGNORED = frozenset({".git", ".crossrig", "__pycache__"})
"""Left out of every wildcard: they change as a side effect of running things."""


class _Rule(NamedTuple):
    match: Callable[[str], object]
    anchored: bool
    negated: bool
    folders_only: bool


class IgnoreRules:
    def __init__(self, index: FileIndex) -> None:
        self._index = index
        self._rules: dict[str, str] = {}
        self._read: dict[str, list[_Rule]] = {}
        self._files: dict[str, FileState | None] = {}
        """By folder."""

    def names(self, folder: str, listing: Listing) -> frozenset[str]:
        """The names in a folder that match an ignore rule. Git may track some of them all the same."""
        rules = self.rules(folder, listing)
        if not rules:
            return frozenset()
        names = self._index.ignored_names(folder, rules, listing)
        if names is None:
            files, folders, links = listing
            names = frozenset(self._matching(folder, files + links, False) + self._matching(folder, folders, True))
            self._index.remember_ignored(folder, rules, listing, names)
        return names

    def rules(self, folder: str, listing: Listing | None = None) -> str:
        """The hash of the rules that apply in a folder, or nothing if there are none."""
        if folder not in self._rules:
            rules = self.rules(folder.rpartition("/")[0]) if folder else ""
            has_own = ".gitignore" in (listing or self._index.listing(folder))[0]
            seen = self._files[folder] = self._index.state(join_path(folder, ".gitignore")) if has_own else None
            if seen:
                rules = hash_text(f"{rules} {folder} {seen[1]}")
            self._rules[folder] = rules
        return self._rules[folder]

    def observe(self, observer: Observer) -> None:
        """Note the rules that apply in the folders that it has listed. Their listings show where there are none."""
        folders = {above for folder in observer.listed for above in ancestors(folder) if above in self._files}
        for folder in sorted(folders):
            if folder not in observer.listed or self._files[folder] or ".gitignore" in observer.listed[folder][0]:
                observer.note({join_path(folder, ".gitignore"): self._files[folder]})

    def _matching(self, folder: str, names: Sequence[str], are_folders: bool) -> list[str]:
        """As in git, the nearest file's last rule that matches this very name decides."""
        ignored: list[str] = []
        for owner in ancestors(folder):
            if owner not in self._read:
                has_rules = self._rules[owner] != (self._rules[owner.rpartition("/")[0]] if owner else "")
                self._read[owner] = (
                    _read_rules(self._index.prefix + join_path(owner, ".gitignore")) if has_rules else []
                )
            prefix = join_path(folder[len(owner) :].lstrip("/"), "")
            for rule in reversed(self._read[owner]):
                if are_folders or not rule.folders_only:
                    within = prefix if rule.anchored else ""
                    paths = [within + name for name in names] if within else names
                    if decided := list(compress(names, map(rule.match, paths))):
                        ignored += [] if rule.negated else decided
                        names = list(set(names).difference(decided))
        return ignored


def _read_rules(path: str) -> list[_Rule]:
    rules = []
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as lines:
        for line in lines:
            text = re.sub(r"(?<!\\) +$", "", line.rstrip("\n"))
            pattern = text.removeprefix("!").removesuffix("/")
            if pattern and not text.startswith("#"):
                match = compile_pattern(pattern.removeprefix("/"))
                rules.append(_Rule(match, "/" in pattern, text.startswith("!"), text.endswith("/")))
    return rules
