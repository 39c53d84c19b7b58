"""The tables and sentences that say why a benchmark changed, for the terminal and for a comment."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from crossrig.api import align_columns, relative_to_cwd
from crossrig_tasks.benchmark.results.amounts import format_amount
from crossrig_tasks.benchmark.verdicts.records import Cause, Cost, Verdict

SHOWN = 5
_LONGEST_NAME = 100
Rows = list[list[str]]
"""A header and its rows. The first columns hold figures, and the last `TEXT_COLUMNS` hold text from outside."""
TEXT_COLUMNS = 2


def title(found: Verdict, name: str) -> str:
    return f"Why {name} {found.verdict}" if found.has_changed else f"The profiles of {name}"


def tables(found: Verdict) -> Iterator[tuple[str, Rows]]:
    """Each with its caption, which may be empty."""
    assert found.profile
    unit = found.profile.unit
    if found.profile.sections:
        yield "By section:", _cause_rows(found.profile.sections[:SHOWN], unit, "section")
    if found.causes:
        yield "By symbol:" if found.profile.sections else "", _cause_rows(found.causes[:SHOWN], unit, "cause")
    for side, costs in (found.profile.heaviest or {}).items():
        yield f"The heaviest in the {side}:", cost_rows(costs[:SHOWN], unit)


def notes(found: Verdict) -> list[str]:
    assert found.profile
    rest = found.causes[SHOWN:]
    more = [f"{len(rest)} more account for {sum(one.share or 0 for one in rest):.0%} of the change"] if rest else []
    return [f"{note}." for note in (*more, *found.profile.notes)]


def cost_rows(costs: Sequence[Cost], unit: str) -> Rows:
    rows = [[f"{one.share:.1%}", format_amount(_rounded(one.cost, unit), unit), *_texts(one)] for one in costs]
    return [row[:1] + row[2:] if unit == "%" else row for row in (["share", "cost", "name", "where"], *rows)]


def terminal_lines(found: Verdict, root: Path) -> list[str]:
    assert found.profile
    lines = [f"{title(found, found.name)}:"]
    for caption, rows in tables(found):
        lines += [f"  {line}" for line in (caption, *aligned(rows)) if line]
    lines += [f"  {note}" for note in notes(found)]
    if file := found.profile.flame_graph or found.profile.speedscope:
        lines.append(f"  Flame graph: {relative_to_cwd(root / file)}")
    return lines


def aligned(rows: Rows) -> list[str]:
    figures = align_columns([row[:-TEXT_COLUMNS] for row in rows], left=0)
    texts = align_columns([row[-TEXT_COLUMNS:] for row in rows])
    return [f"{left}  {right}".rstrip() for left, right in zip(figures, texts, strict=True)]


def _cause_rows(causes: Sequence[Cause], unit: str, noun: str) -> Rows:
    rows = [
        [
            "" if one.share is None else f"{one.share:.0%}",
            *(format_amount(_rounded(cost, unit), unit) for cost in (one.base, one.head)),
            *_texts(one),
        ]
        for one in causes
    ]
    return [["of the change", "base", "head", noun, "where" if any(row[-1] for row in rows) else ""], *rows]


def _rounded(cost: float, unit: str) -> float:
    return round(cost) if unit == "bytes" or cost > 1000 else cost


def _texts(one: Cause | Cost) -> list[str]:
    name = one.name if len(one.name) <= _LONGEST_NAME else f"{one.name[:60]}...{one.name[-37:]}"
    return [name, "; ".join(filter(None, [one.file, one.detail]))]
