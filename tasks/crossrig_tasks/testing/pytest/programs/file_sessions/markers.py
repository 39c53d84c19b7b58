"""Telling the recorder what this process is doing, and which of its accesses are accounted for otherwise."""

from __future__ import annotations

import posix  # Not `os`, in which tests replace functions.
from collections.abc import Iterator
from contextlib import contextmanager

_PREFIX = "/dev/null/crossrig-marker/"
_stage = ""


def begin_stage(name: str) -> None:
    """The name is "start", "list", "plan", "plan-forked" or the number of a file's session."""
    global _stage
    _stage = name
    posix.access(_PREFIX + _stage, posix.F_OK)


@contextmanager
def accounted_for(activity: str, path: str) -> Iterator[None]:
    """The block's accesses to this file or folder are those of an `import`, or of pytest's `search` for tests."""
    posix.access(f"{_PREFIX}{_stage} {activity} {path}", posix.F_OK)
    try:
        yield
    finally:
        posix.access(_PREFIX + _stage, posix.F_OK)
