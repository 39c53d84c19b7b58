"""The lines that the terminal shows for each event."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from crossrig.engine.task_log import read_excerpt
from crossrig.model.events import Outcome, RunFinished, Status, Table
from crossrig.model.planning import Target
from crossrig.model.units import format_count, format_duration
from crossrig.report.terminal.style import Style, align_columns, escape_controls

_WIDEST = 1000
_MOST_METRICS = 4
_COLOURS: dict[Status, str] = {
    Status.RAN: "green",
    Status.CACHED: "cyan",
    Status.FAILED: "red",
    Status.BLOCKED: "yellow",
    Status.SKIPPED: "yellow",
    Status.CANCELLED: "dim",
}


class Rerun(NamedTuple):
    """What a command needs, besides its label, to run a task as this run did."""

    options: Sequence[str] = ()
    arguments: Sequence[str] = ()


class Messages:
    def __init__(self, root: Path, targets: Mapping[str, Target], style: Style, rerun: Rerun | None) -> None:
        self._root = root
        self._targets = targets
        self.style = style
        self._rerun = rerun

    def line(self, colour: str, word: str, name: str, detail: str = "") -> str:
        return f"{self.style(colour, word.ljust(9))} {escape_controls(name)}" + (
            f"  {self.style('dim', detail)}" if detail else ""
        )

    def status(self, outcome: Outcome) -> str:
        detail = format_duration(outcome.seconds) if outcome.status == Status.RAN else outcome.reason or ""
        if outcome.tests:
            counts = msgspec.structs.asdict(outcome.tests).items()
            detail = f"{detail}  {', '.join(f'{number} {name}' for name, number in counts if number)}".strip()
        if outcome.cached_tests:
            detail += f" ({outcome.cached_tests} of them cached)"
        if outcome.metrics:
            figures = [f"{name} {_figure(value)}" for name, value in outcome.metrics.items()]
            more = ["..."] if figures[_MOST_METRICS:] else []
            detail = f"{detail}  {', '.join(figures[:_MOST_METRICS] + more)}".strip()
        if outcome.flaky:
            return self.line("yellow", "FLAKY", outcome.label, f"{detail}  {outcome.reason}")
        word = "FAILED" if outcome.status == Status.FAILED else outcome.status
        return self.line(_COLOURS[outcome.status], word, outcome.label, detail)

    def log(self, path: str, lines: int) -> list[str]:
        head, tail = read_excerpt(self._root / path, lines // 4, lines - lines // 4)
        if not tail and all(len(line) <= _WIDEST for line in head):
            return list(map(self.quote, head))
        cut = [line if len(line) <= _WIDEST else line[:_WIDEST] + "..." for line in head + tail]
        where = self.style("dim", f"  ... the whole log is in {relative_to_cwd(self._root / path)}")
        return [*map(self.quote, cut[: len(head)]), where, *map(self.quote, cut[len(head) :])]

    def quote(self, line: str) -> str:
        return f"{self.style('dim', '  |')} {escape_controls(line, keep_colours=True)}".rstrip()

    def table(self, table: Table) -> list[str]:
        header, *rows = align_columns([table.header, *table.rows], left=1 if table.figures else None)
        if table.dimmed:
            cells = re.compile("|".join(map(re.escape, table.dimmed)))
            rows = [cells.sub(lambda found: self.style("dim", found[0]), row) for row in rows]
        notes = [self.style("dim", note) for note in table.notes]
        return ["", self.style("bold", table.title), self.style("dim", header), *rows, *notes]

    def ending(self, run: RunFinished) -> list[str]:
        counts = Counter(outcome.status for outcome in run.outcomes)
        tally = ", ".join(
            self.style(_COLOURS[status], f"{counts[status]} {status}") for status in _COLOURS if counts[status]
        )
        lines = [
            "",
            f"{format_count(len(run.outcomes), 'task')} in {format_duration(run.seconds)}: {tally}".removesuffix(": "),
        ]
        if flaky := [outcome.label for outcome in run.outcomes if outcome.flaky]:
            lines.append(self.style("yellow", f"Flaky, and so not cached: {', '.join(flaky)}"))
        lines += self._native_session_hint([outcome for outcome in run.outcomes if outcome.status == Status.SKIPPED])
        failed = [outcome for outcome in run.outcomes if outcome.status == Status.FAILED]
        if failed and self._rerun:
            if "--sandbox" in self._rerun.options:
                lines.append('Under --sandbox, a file that is not among a task\'s "inputs" or "deps" does not exist.')
            lines += [
                "To rerun what failed:",
                *(f"  {escape_controls(_command(outcome, self._rerun))}" for outcome in failed),
            ]
        if run.interrupted:
            lines.append(self.style("yellow", "Interrupted."))
        return lines

    def _native_session_hint(self, skipped: Sequence[Outcome]) -> list[str]:
        native = next((target.name for target in self._targets.values() if target.native), None)
        foreign = {target.name for target in self._targets.values() if target.architecture and not target.native}
        kinds = sorted({outcome.kind for outcome in skipped if outcome.selected and outcome.target in foreign})
        return [f"The command that fits this machine: nox -s {kind}-{native}" for kind in kinds if native]


def _command(outcome: Outcome, rerun: Rerun) -> str:
    arguments = ["--", *rerun.arguments] if rerun.arguments and outcome.selected else []
    return shlex.join(["crossrig", "run", outcome.label, *rerun.options, *arguments])


def _figure(value: float | None) -> str:
    return "NaN" if value is None else str(value) if isinstance(value, int) else f"{value:.4g}"


def relative_to_cwd(path: Path) -> str:
    """A path for a message: relative to the current folder, which may have been removed during a long watch."""
    with suppress(FileNotFoundError):
        return os.path.relpath(path)
    return str(path)
