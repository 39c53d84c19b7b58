"""The words and figures that every report of verdicts shares."""

from collections import Counter
from collections.abc import Sequence

from crossrig.api import format_count, format_size
from crossrig_tasks.benchmark.results.series import Metric
from crossrig_tasks.benchmark.results.table import format_time
from crossrig_tasks.benchmark.verdicts.records import WORST_FIRST, Verdict

HEADER = ("verdict", "benchmark", "base", "head", "change", "interval", "pairs")


def percent(share: float) -> str:
    return f"{share:+.1%}" if abs(share) >= 0.0005 or not share else f"{share:+.3%}"


def span(interval: tuple[float, float] | None) -> str:
    return f"{interval[0]:+.1%} to {interval[1]:+.1%}" if interval else ""


def measured(found: Verdict) -> str:
    interval = f" ({span(found.interval)})" if found.interval else ""
    return f"{percent(found.change or 0)}{interval} in {format_count(found.pairs or 0, 'pair')}"


def tally(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(one.verdict for one in verdicts)
    return ", ".join(f"{counts[name]} {name}" for name in WORST_FIRST if counts[name]) or "nothing to compare"


def rows(verdicts: Sequence[Verdict]) -> list[list[str]]:
    """The header, and a row for each. A column that would be empty is left out."""
    devices = {one.device for one in verdicts if one.device}
    found = [
        [
            one.verdict + ("" if one.gates else " (experimental)"),
            one.name + (f" on {one.device}" if one.device and len(devices) > 1 else ""),
            _amount(one.base, one.metric),
            _amount(one.head, one.metric),
            "" if one.change is None else percent(one.change),
            span(one.interval),
            str(one.pairs or ""),
        ]
        for one in verdicts
    ]
    used = [at for at in range(len(HEADER)) if any(row[at] for row in found)]
    return [[row[at] for at in used] for row in (HEADER, *found)]


def reasons(verdicts: Sequence[Verdict]) -> list[tuple[str, str]]:
    """Each reason once, after the names that it is for."""
    names: dict[str, list[str]] = {}
    for one in verdicts:
        if one.reason:
            names.setdefault(one.reason, []).append(one.name)
    return [
        (", ".join(its) if len(its) <= 2 else f"{its[0]} and {len(its) - 1} more", reason)
        for reason, its in names.items()
    ]


def commands(verdicts: Sequence[Verdict]) -> list[str]:
    """One for each base, with all the labels that it would settle."""
    joined: dict[str, dict[str, None]] = {}
    for one in verdicts:
        if one.command:
            start, _, label = one.command.partition(" --base ")[2].partition(" ")
            joined.setdefault(start, {})[label] = None
    return [f"crossrig ab --base {base} {' '.join(labels)}" for base, labels in joined.items()]


def _amount(value: float | None, metric: Metric) -> str:
    if value is None:
        return ""
    return format_time(value) if metric == "time" else format_size(value) if "bytes" in metric else f"{value:,.0f}"
