"""The words and figures that every report of verdicts shares."""

import shlex
from collections import Counter
from collections.abc import Sequence

from crossrig.api import format_count
from crossrig_tasks.benchmark.results.amounts import format_amount
from crossrig_tasks.benchmark.verdicts.records import WORST_FIRST, Verdict

HEADER = ("verdict", "benchmark", "base", "head", "base CPU", "head CPU", "change", "interval", "pairs", "method")


def percent(share: float) -> str:
    return f"{share:+.1%}" if abs(share) >= 0.0005 or not share else f"{share:+.3%}"


def span(interval: tuple[float, float] | None) -> str:
    digits = 3 if interval and 0 < max(map(abs, interval)) < 0.002 else 1
    return f"{interval[0]:+.{digits}%} to {interval[1]:+.{digits}%}" if interval else ""


def measured(found: Verdict) -> str:
    interval = f" ({span(found.interval)})" if found.interval else ""
    count = format_count(found.pairs or 0, "duet" if found.method == "duet" else "pair")
    if found.base == 0:
        return f"from 0 to {format_amount(found.head or 0, found.unit)} in {count}"
    return f"{percent(found.change or 0)}{interval} in {count}"


def tally(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(one.verdict for one in verdicts)
    return ", ".join(f"{counts[name]} {name}" for name in WORST_FIRST if counts[name]) or "nothing to compare"


def rows(verdicts: Sequence[Verdict]) -> list[list[str]]:
    """The header, and a row for each. A column that would be empty is left out."""
    devices = {one.device for one in verdicts if one.device}
    found = [
        [
            one.verdict + ("" if one.gates else " (experimental)" if one.asked else " (not asked for)"),
            one.name + (f" on {one.device}" if one.device and len(devices) > 1 else ""),
            *(
                "" if value is None else format_amount(value, one.unit)
                for value in (one.base, one.head, one.base_cpu, one.head_cpu)
            ),
            "" if one.change is None or one.base == 0 else percent(one.change),
            "" if one.base == 0 else span(one.interval),
            str(one.pairs or ""),
            one.method if one.base is not None and one.head is not None else "",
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
    """One for each base and metric, with all the labels that it would settle."""
    joined: dict[str, dict[str, None]] = {}
    for one in verdicts:
        if one.command:
            *start, label = shlex.split(one.command)
            joined.setdefault(shlex.join(start), {})[label] = None
    return [f"{start} {shlex.join(labels)}" for start, labels in joined.items()]
