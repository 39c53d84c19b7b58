"""What a recording consists of."""

from __future__ import annotations

import os
from typing import NamedTuple

READ, STAT, PROBE, LINK, LIST = "read", "stat", "probe", "link", "list"
"""The process opened or executed it; asked for its size and date; asked whether it exists; asked whether it is a
symlink, or followed it as one; listed it. The file need not exist."""
WRITE, MOVE = "write", "move"
"""It was about to create, change or remove it; to rename it, with whatever is beneath it."""
MARK = "mark"
"""It called `mark`. The path is the text."""
CONNECT, SERVE = "connect", "serve"
"""It connected to a socket; it bound one. The path may also be as "port 80", or an abstract socket's "@name"."""
UNKNOWN = "unknown"
"""It did something that hides its accesses. The path says what, as in "it uses io_uring"."""

MARKER_PREFIX = "/dev/null/crossrig-marker/"


class Access(NamedTuple):
    kind: str
    path: str
    """Absolute. Only its last name can be a symlink. If a folder on the way is missing, the path ends there."""
    process: int
    """An index into `Recording.processes`. A process's threads share it."""
    marker: str = ""
    """The process's last `mark`. A child starts with its parent's."""


class Process(NamedTuple):
    parent: int | None
    command: tuple[str, ...] = ()
    """The arguments of the first program that it tried to execute."""
    folder: str = ""
    """Its working folder at that time."""


class Recording(NamedTuple):
    status: int
    """The command's exit status, as a shell gives it."""
    accesses: list[Access]
    """In the order of their first occurrence."""
    processes: list[Process]
    """The first is the command's own. A parent comes before its children."""


class CannotRecord(Exception):
    """The message says why. The command has not started, or has been killed."""

    def __init__(self, reason: str, *, started: bool = False) -> None:
        super().__init__(reason)
        self.started = started


def mark(text: str) -> None:
    """In a recorded process: set the `marker` of its later accesses. The text has at most 4,000 bytes."""
    os.access(MARKER_PREFIX + text, os.F_OK)
