"""Telling the recorder which test file this process runs, and which of its accesses are accounted for otherwise."""

from __future__ import annotations

import posix  # Not `os`, in which tests replace functions.
from collections.abc import Iterator
from contextlib import contextmanager

_PREFIX = "/dev/null/crossrig-marker/"
_session = ""


def begin_session(number: int) -> None:
    global _session
    _session = str(number)
    posix.access(_PREFIX + _session, posix.F_OK)


@contextmanager
def accounted_for(activity: str, path: str) -> Iterator[None]:
    """The block's accesses to this file or folder are those of an `import`, or of pytest's `search` for tests."""
    posix.access(f"{_PREFIX}{_session} {activity} {path}", posix.F_OK)
    try:
        yield
    finally:
        posix.access(_PREFIX + _session, posix.F_OK)
