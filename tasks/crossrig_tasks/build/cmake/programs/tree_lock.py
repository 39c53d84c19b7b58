"""The lock on a build tree, which a build shares with its test's shards and devices."""

from __future__ import annotations

import fcntl
from pathlib import Path


class TreeLock:
    """Whoever changes the tree holds it alone."""

    def __init__(self, tree: Path) -> None:
        tree.parent.mkdir(parents=True, exist_ok=True)
        self._file = open(tree.with_name("lock"), "a+b")  # noqa: SIM115

    def __enter__(self) -> TreeLock:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def try_alone(self) -> bool:
        try:
            fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def hold_alone(self) -> None:
        if not self.try_alone():
            print("Waiting for the build tree, which another task is using.", flush=True)
            fcntl.lockf(self._file, fcntl.LOCK_UN)  # Two that share it would wait for each other.
            fcntl.lockf(self._file, fcntl.LOCK_EX)

    def share(self) -> None:
        fcntl.lockf(self._file, fcntl.LOCK_SH)
