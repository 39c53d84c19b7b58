"""A task's log: written to a file as it arrives, with secrets masked, and never held in memory."""

import itertools
import os
from pathlib import Path
from typing import BinaryIO

from crossrig.files.secrets import Secrets
from crossrig.model.events import EventBus, Printed

_BYTES_A_LINE = 1000
_WARNING = b"crossrig warning: "
_MOST_WARNINGS = 5


def log_path(name: str) -> str:
    """Relative to the root."""
    package, _, task = name.removeprefix("//").rpartition(":")
    return os.path.join(".crossrig/logs", package, f"{task}.log")


class TaskLog:
    """The file is made at the first byte, so a silent task costs nothing."""

    def __init__(
        self, root: Path, name: str, events: EventBus, secrets: Secrets | None = None, *, append: bool = False
    ) -> None:
        self._name = name
        self._file = root / log_path(name)
        self._events = events
        self._stream: BinaryIO | None = None
        self._secrets = secrets
        self._held = b""
        self.path: str | None = None
        if not append:
            self._file.unlink(missing_ok=True)

    def write(self, data: bytes) -> None:
        if self._secrets:
            data, self._held = self._secrets.mask_stream(self._held + data)
        self._append(data)

    def close(self) -> None:
        held, self._held = self._held, b""
        try:
            if self._secrets:
                self._append(self._secrets.mask_bytes(held))
        finally:
            if self._stream:
                self._stream.close()
                self._stream = None

    def _append(self, data: bytes) -> None:
        if not data:
            return
        if self._stream is None:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._stream = open(self._file, "ab")  # noqa: SIM115
            self.path = log_path(self._name)
        self._stream.write(data)
        self._stream.flush()
        self._events.emit(Printed(self._name, data))


def read_excerpt(path: Path, first: int, last: int) -> tuple[list[str], list[str]]:
    """A whole log and nothing more, or else its first and its last lines: a compiler's first error matters most."""
    window = (first + last) * _BYTES_A_LINE
    try:
        with open(path, "rb") as stream:
            start = stream.read(window)
            end_at = stream.seek(max(0, os.fstat(stream.fileno()).st_size - window))
            end = stream.read(window)
    except FileNotFoundError:
        return [], []
    head, tail = _lines(start), _lines(end)
    if not end_at and len(head) <= first + last:
        return head, []
    return head[:first], (tail[1:] or tail)[-last:]


def visible_line(line: bytes) -> str:
    """A line as a terminal would have left it."""
    return line.rstrip(b"\r").rpartition(b"\r")[2].decode(errors="replace")


def _lines(data: bytes) -> list[str]:
    return [visible_line(line) for line in data.removesuffix(b"\n").split(b"\n")]


def warnings_in(path: Path) -> tuple[str, ...]:
    """What a task has asked to be shown whenever its result is used, whether or not its log is."""
    with open(path, "rb") as log:
        lines = (visible_line(line[len(_WARNING) :]).strip() for line in log if line.startswith(_WARNING))
        return tuple(itertools.islice(lines, _MOST_WARNINGS))
