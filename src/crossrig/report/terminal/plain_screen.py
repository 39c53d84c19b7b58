"""Where a run's text goes."""

import time
from collections.abc import Mapping
from typing import Protocol, TextIO

from crossrig.model.units import format_duration
from crossrig.report.terminal.progress import TaskProgress
from crossrig.report.terminal.style import printable

HEARTBEAT_SECONDS = 30


class Screen(Protocol):
    def write(self, lines: list[str]) -> None:
        """Add lines that stay."""

    def show(self, running: Mapping[str, TaskProgress], done: int, total: int) -> None:
        """Say what is going on now. Called often."""

    def close(self) -> None: ...


class PlainScreen:
    """Whole lines and no cursor movement, for files and CI logs."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._last = time.monotonic()

    def write(self, lines: list[str]) -> None:
        self._last = time.monotonic()
        try:
            self._stream.write("\n".join(lines) + "\n")
            self._stream.flush()
        except OSError:
            pass  # The reader has gone, as with `| head`. That is no fault of the task being reported.

    def show(self, running: Mapping[str, TaskProgress], done: int, total: int) -> None:
        now = time.monotonic()
        if running and now - self._last > HEARTBEAT_SECONDS:
            self.write(
                [
                    f"running   {printable(name)}  {format_duration(now - progress.began)}  {progress.line}".rstrip()
                    for name, progress in running.items()
                ]
            )

    def close(self) -> None:
        pass
