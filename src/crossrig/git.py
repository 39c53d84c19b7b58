"""What git knows about a workspace. Everything here also works where there is no repository, or no git."""

import os
import subprocess
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec

from crossrig.errors import UsageError


class Commit(msgspec.Struct, frozen=True):
    id: str | None
    dirty: bool


class Git:
    def __init__(self, root: Path) -> None:
        self._root = root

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
    def _tracked(self) -> list[str]:
        return sorted(self._ask("ls-files", "-z", "--recurse-submodules").split("\0")[:-1])

    def _ask(self, *arguments: str) -> str:
        """Git's answer, or nothing outside a repository."""
        try:
            done = subprocess.run(
                ["git", "--no-optional-locks", *arguments],
                cwd=self._root,
                env={**os.environ, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
        except FileNotFoundError:
            return ""
        if done.returncode and b"not a git repository" not in done.stderr:
            raise UsageError(f"git cannot read this workspace:\n{os.fsdecode(done.stderr).strip()}")
        return os.fsdecode(done.stdout)
