"""A screen that redraws the running tasks beneath the finished ones."""

import time
from collections.abc import Mapping
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from crossrig.model.units import format_duration
from crossrig.report.terminal.progress import TaskProgress
from crossrig.report.terminal.style import printable

_SPINNER = "|/-\\"
_MOST_ROWS = 12


class LiveScreen:
    def __init__(self, stream: TextIO) -> None:
        self._console = Console(file=stream, highlight=False)
        self._live = Live(
            console=self._console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
        )
        self._pending: list[str] = []
        self._began = time.monotonic()
        self._live.start()

    def write(self, lines: list[str]) -> None:
        self._pending += lines  # Printed at the next redraw: each print costs a redraw of its own.

    def show(self, running: Mapping[str, TaskProgress], done: int, total: int) -> None:
        now = time.monotonic()
        rows = Table.grid(padding=(0, 1), expand=True)
        for ratio in (None, None, None, 1):
            rows.add_column(no_wrap=True, overflow="ellipsis", ratio=ratio)
        for name, progress in list(running.items())[:_MOST_ROWS]:
            fraction = progress.fraction
            rows.add_row(
                Text(f"{_SPINNER[int(now * 8) % 4]} running", "cyan") if fraction is None else _bar(fraction),
                Text(printable(name)),
                Text(format_duration(now - progress.began), "dim"),
                Text(progress.line, "dim"),
            )
        footer = Table.grid(padding=(0, 1))
        status = f"{done} of {total} done, {len(running)} running, {format_duration(now - self._began)}"
        footer.add_row(_bar(done / total), Text(status, "bold"))
        self._live.update(Group(rows, footer))
        if not self._flush():
            self._live.refresh()

    def close(self) -> None:
        self._live.stop()
        self._flush()

    def _flush(self) -> bool:
        lines, self._pending = self._pending, []
        if lines:
            self._console.print(Text.from_ansi("\n".join(lines)), soft_wrap=True)
        return bool(lines)


def _bar(fraction: float) -> ProgressBar:
    return ProgressBar(total=1.0, completed=fraction, width=9, complete_style="cyan", finished_style="cyan")
