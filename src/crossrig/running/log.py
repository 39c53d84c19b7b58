"""A task's log: written to a file as it arrives, with secrets masked, and never held in memory."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from crossrig.running.events import Events, Printed

MASK = b"***"


def log_path(name: str) -> str:
    """Relative to the root."""
    package, _, task = name.removeprefix("//").rpartition(":")
    return os.path.join(".crossrig/logs", package, f"{task}.log")


class Log:
    """The file is made at the first byte, so a silent task costs nothing."""

    def __init__(self, root: Path, name: str, events: Events, secrets: Iterable[str] = ()) -> None:
        self._name = name
        self._file = root / log_path(name)
        self._events = events
        self._stream: BinaryIO | None = None
        self._secrets = sorted({os.fsencode(secret) for secret in secrets if secret}, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, self._secrets))) if self._secrets else None
        self._held = b""
        self.path: str | None = None
        self._file.unlink(missing_ok=True)

    def write(self, data: bytes) -> None:
        if self._pattern:
            data = self._mask(self._pattern, self._held + data)
        self._append(data)

    def close(self) -> None:
        held, self._held = self._held, b""
        try:
            if self._pattern:
                self._append(self._pattern.sub(MASK, held))
        finally:
            if self._stream:
                self._stream.close()
                self._stream = None

    def _mask(self, pattern: re.Pattern[bytes], data: bytes) -> bytes:
        """Hold back an end that could be the start of a secret, since the rest may come in the next chunk."""
        starts = range(max(0, len(data) - len(self._secrets[0]) + 1), len(data))
        cut = next((at for at in starts if any(secret.startswith(data[at:]) for secret in self._secrets)), len(data))
        cut = next((match.start() for match in pattern.finditer(data) if match.start() < cut < match.end()), cut)
        self._held = data[cut:]
        return pattern.sub(MASK, data[:cut])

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


def read_tail(path: Path, lines: int) -> tuple[list[str], bool]:
    """The last lines of a log, as a terminal would have left them, and whether there is more before them."""
    try:
        with open(path, "rb") as stream:
            start = stream.seek(max(0, os.fstat(stream.fileno()).st_size - lines * 400))
            text = stream.read(lines * 400).decode(errors="replace")
    except FileNotFoundError:
        return [], False
    found = [line.rstrip("\r").rpartition("\r")[2] for line in text.removesuffix("\n").split("\n")]
    if start and len(found) > 1:
        del found[0]
    return found[-lines:], bool(start) or len(found) > lines
