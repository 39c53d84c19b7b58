"""Which files git tracks, and which commit is checked out. It also works with no repository, or no git."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import msgspec

from crossrig.files.globs import join_path
from crossrig.files.observations import Observation
from crossrig.model.errors import UsageError
from crossrig.vcs.git import GitError, GitMissing, git, observe_git

_LIST = ("ls-files", "-z", "--recurse-submodules")


class Commit(msgspec.Struct, frozen=True):
    """What is checked out."""

    id: str | None
    """None outside a repository."""
    dirty: bool
    """Whether there are uncommitted changes."""


class WorkTree:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._prefix = f"{root}/"
        self._absent = False
        self._nearest: dict[str, tuple[str, WorkTree]] = {"": ("", self)}

    @property
    def unreadable(self) -> bool:
        """Whether this is in a repository, with no git to read it."""
        return (
            not self._listed
            and self._absent
            and any((folder / ".git").exists() for folder in (self._root, *self._root.parents))
        )

    def tracked_in(self, folder: str, path: str) -> Iterable[str]:
        """As `tracked`, but asks the repository that holds `folder`, which may be a clone inside the workspace."""
        top, tree = self._repository(folder)
        if not top:
            return self.tracked(path)
        return (f"{top}/{found}" for found in tree.tracked(path[len(top) + 1 :]))

    def unmodified_in(self, folder: str) -> set[str]:
        """The files beneath a folder whose content git is known to hold."""
        top, tree = self._repository(folder)
        beneath = f":(literal){folder[len(top) :].lstrip('/') or '.'}"
        listed = tree._ask("ls-files", "-z", "-v", "--cached", "--modified", "--", beneath).split("\0")
        # H is a file in the index and C one that differs. Other letters mark files that git does not compare.
        same, changed = ({line[2:] for line in listed if line[:1] == tag} for tag in "HC")
        return {join_path(top, path) for path in same - changed}

    def _repository(self, folder: str) -> "tuple[str, WorkTree]":
        if folder not in self._nearest:
            nested = os.access(f"{self._prefix}{folder}/.git/", os.F_OK)
            self._nearest[folder] = (
                (folder, WorkTree(self._root / folder)) if nested else self._repository(folder.rpartition("/")[0])
            )
        return self._nearest[folder]

    def commit(self) -> Commit:
        status = self._ask("status", "--porcelain=v2", "--branch", "--untracked-files=normal").splitlines()
        head = next((line.split()[2] for line in status if line.startswith("# branch.oid ")), "(initial)")
        if head == "(initial)":
            return Commit(None, dirty=True)
        return Commit(head, dirty=any(not line.startswith("#") for line in status))

    def tracked(self, path: str) -> Iterator[str]:
        """The tracked files at or beneath `path`."""
        files = self._tracked
        at = bisect_left(files, path)
        if at < len(files) and files[at] == path:
            yield path
        prefix = path + "/" if path else ""
        at = bisect_left(files, prefix)
        while at < len(files) and files[at].startswith(prefix):
            yield files[at]
            at += 1

    @cached_property
    def observation(self) -> Observation:
        """That git tracks the same files."""
        return observe_git(self._root, _LIST, self._listed)

    @cached_property
    def _listed(self) -> str:
        return self._ask(*_LIST)

    @cached_property
    def _tracked(self) -> list[str]:
        return sorted(self._listed.split("\0")[:-1])

    def _ask(self, *arguments: str) -> str:
        """Git's answer, or nothing outside a repository."""
        try:
            return git(self._root, *arguments)
        except GitMissing:
            self._absent = True
        except GitError as error:
            if "not a git repository" not in error.stderr:
                raise UsageError(f"git cannot read this workspace:\n{error.stderr}") from None
        return ""
