"""The words of a run's report."""

import os
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from crossrig.plugins.records import Target
from crossrig.running.events import Outcome, RunFinished, Status, Table
from crossrig.running.log import read_excerpt
from crossrig.terminal.style import Style, columns
from crossrig.units import count, format_duration

_WIDEST = 1000
_MOST_METRICS = 4
_COLOURS: dict[Status, str] = {
    "ran": "green",
    "cached": "cyan",
    "failed": "red",
    "blocked": "yellow",
    "skipped": "yellow",
    "cancelled": "dim",
}


class Report:
    def __init__(
        self,
        root: Path,
        targets: Mapping[str, Target],
        style: Style,
        options: Sequence[str] | None = (),
        arguments: Sequence[str] = (),
    ) -> None:
        """`options` and `arguments` are those that a command needs to run a task as this run did.

        With `options` None, no such command is offered.
        """
        self._root = root
        self._targets = targets
        self.style = style
        self._options = options
        self._arguments = arguments

    def line(self, colour: str, word: str, name: str, detail: str = "") -> str:
        return f"{self.style(colour, word.ljust(9))} {name}" + (f"  {self.style('dim', detail)}" if detail else "")

    def status(self, outcome: Outcome) -> str:
        detail = format_duration(outcome.seconds) if outcome.status == "ran" else outcome.reason or ""
        if outcome.tests:
            counts = msgspec.structs.asdict(outcome.tests).items()
            detail = f"{detail}  {', '.join(f'{number} {name}' for name, number in counts if number)}".strip()
        if outcome.metrics:
            figures = [f"{name} {_figure(value)}" for name, value in outcome.metrics.items()]
            more = ["..."] if figures[_MOST_METRICS:] else []
            detail = f"{detail}  {', '.join(figures[:_MOST_METRICS] + more)}".strip()
        if outcome.flaky:
            return self.line("yellow", "FLAKY", outcome.label, f"{detail}  {outcome.reason}")
        word = "FAILED" if outcome.status == "failed" else outcome.status
        return self.line(_COLOURS[outcome.status], word, outcome.label, detail)

    def log(self, path: str, lines: int) -> list[str]:
        head, tail = read_excerpt(self._root / path, lines // 4, lines - lines // 4)
        if not tail and all(len(line) <= _WIDEST for line in head):
            return list(map(self.quote, head))
        cut = [line if len(line) <= _WIDEST else line[:_WIDEST] + "..." for line in head + tail]
        where = self.style("dim", f"  ... the whole log is in {near(self._root / path)}")
        return [*map(self.quote, cut[: len(head)]), where, *map(self.quote, cut[len(head) :])]

    def quote(self, line: str) -> str:
        return f"{self.style('dim', '  |')} {line}".rstrip()

    def rerun(self, outcome: Outcome) -> str:
        arguments = ["--", *self._arguments] if self._arguments and outcome.selected else []
        return shlex.join(["crossrig", "run", outcome.label, *(self._options or ()), *arguments])

    def table(self, table: Table) -> list[str]:
        header, *rows = columns([table.header, *table.rows], left=1 if table.figures else None)
        notes = [self.style("dim", note) for note in table.notes]
        return ["", self.style("bold", table.title), self.style("dim", header), *rows, *notes]

    def ending(self, run: RunFinished) -> list[str]:
        counts = Counter(outcome.status for outcome in run.outcomes)
        tally = ", ".join(
            self.style(_COLOURS[status], f"{counts[status]} {status}") for status in _COLOURS if counts[status]
        )
        lines = [
            "",
            f"{count(len(run.outcomes), 'task')} in {format_duration(run.seconds)}: {tally}".removesuffix(": "),
        ]
        if flaky := [outcome.label for outcome in run.outcomes if outcome.flaky]:
            lines.append(self.style("yellow", f"Flaky, and so not cached: {', '.join(flaky)}"))
        lines += self._what_fits([outcome for outcome in run.outcomes if outcome.status == "skipped"])
        failed = [outcome for outcome in run.outcomes if outcome.status == "failed"]
        if failed and self._options is not None:
            if "--sandbox" in self._options:
                lines.append('Under --sandbox, a file that is not among a task\'s "inputs" or "deps" does not exist.')
            lines += ["To rerun what failed:", *(f"  {self.rerun(outcome)}" for outcome in failed)]
        if run.interrupted:
            lines.append(self.style("yellow", "Interrupted."))
        return lines

    def _what_fits(self, skipped: Sequence[Outcome]) -> list[str]:
        native = next((target.name for target in self._targets.values() if target.native), None)
        foreign = {target.name for target in self._targets.values() if target.architecture and not target.native}
        kinds = sorted({outcome.kind for outcome in skipped if outcome.selected and outcome.target in foreign})
        return [f"The command that fits this machine: nox -s {kind}-{native}" for kind in kinds if native]


def _figure(value: float | None) -> str:
    return "NaN" if value is None else str(value) if isinstance(value, int) else f"{value:.4g}"


def near(path: Path) -> str:
    """Relative to the current folder, which may have been removed during a long watch."""
    with suppress(FileNotFoundError):
        return os.path.relpath(path)
    return str(path)
