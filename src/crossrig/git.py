"""What git knows about a workspace. Everything here also works where there is no repository, or no git."""

import hashlib
import os
import subprocess
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec

from crossrig.errors import UsageError

_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


def call_git(folder: Path, *arguments: str) -> "subprocess.CompletedProcess[bytes]":
    """Raises FileNotFoundError if there is no git."""
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(command, cwd=folder, env=_variables(), stdin=subprocess.DEVNULL, capture_output=True)


def _variables() -> dict[str, str]:
    """Without those that git sets for its hooks, which would make it take any folder for the repository's top."""
    return {name: value for name, value in os.environ.items() if name not in _LOCATING} | {"LC_ALL": "C"}


class Commit(msgspec.Struct, frozen=True):
    id: str | None
    dirty: bool


class Git:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._absent = False
        self._nearest: dict[str, tuple[str, Git]] = {"": ("", self)}

    @property
    def unreadable(self) -> bool:
        """Whether this is in a repository, with no git to read it."""
        return (
            not self._listed
            and self._absent
            and any((folder / ".git").exists() for folder in (self._root, *self._root.parents))
        )

    def tracked_in(self, folder: str, path: str) -> Iterator[str]:
        """As `tracked`, but asks the repository that holds `folder`, which may be a clone inside the workspace."""
        top, git = self._repository(folder)
        prefix = top + "/" if top else ""
        return (prefix + found for found in git.tracked(path[len(prefix) :]))

    def _repository(self, folder: str) -> "tuple[str, Git]":
        if folder not in self._nearest:
            nested = os.path.isdir(f"{self._root}/{folder}/.git")
            self._nearest[folder] = (
                (folder, Git(self._root / folder)) if nested else self._repository(folder.rpartition("/")[0])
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

    @property
    def tracked_digest(self) -> str:
        return hashlib.sha256(os.fsencode(self._listed)).hexdigest()

    @cached_property
    def _listed(self) -> str:
        return self._ask("ls-files", "-z", "--recurse-submodules")

    @cached_property
    def _tracked(self) -> list[str]:
        return sorted(self._listed.split("\0")[:-1])

    def _ask(self, *arguments: str) -> str:
        """Git's answer, or nothing outside a repository."""
        try:
            done = call_git(self._root, *arguments)
        except FileNotFoundError:
            self._absent = True
            return ""
        if done.returncode and b"not a git repository" not in done.stderr:
            raise UsageError(f"git cannot read this workspace:\n{os.fsdecode(done.stderr).strip()}")
        return os.fsdecode(done.stdout)
