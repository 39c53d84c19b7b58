"""Verdicts as a pull-request comment. All text from outside goes in code spans, where it links and pings nobody."""

import re
from collections.abc import Iterable, Sequence

from crossrig.api import printable
from crossrig_tasks.benchmark.verdicts import formatting
from crossrig_tasks.benchmark.verdicts.records import Verdict, Verdicts

MOST_CHARACTERS = 60_000
"""GitHub refuses a comment of more than 65,536."""
_SHOWN = 10
_LONGEST_TEXT = 300
_LONGEST_COMMAND = 2000


def markdown(report: Verdicts) -> str:
    verdicts = report.benchmarks
    notable = [one for one in verdicts if one.verdict not in ("unchanged", "inconclusive")]
    unsure = [one for one in verdicts if one.verdict == "inconclusive"]
    lines = [
        f"### Benchmarks: {formatting.tally(verdicts)}",
        "",
        f"{_code(report.head)} against {_code(report.base)}",
        "",
    ]
    if notable:
        lines += [*_table(notable[:_SHOWN]), ""]
    if len(notable) > _SHOWN:
        lines += [f"These are the worst {_SHOWN} of {len(notable)}.", ""]
    reasons = formatting.reasons([*notable[:_SHOWN], *unsure])[:_SHOWN]
    lines += [f"- {_code(names)}: {_code(reason)}" for names, reason in reasons]
    lines += [f"- Warning: {_code(text)}" for text in report.warnings[:_SHOWN]]
    for command in formatting.commands(verdicts)[:3]:
        lines += [f"- To settle it: {_code(command, _LONGEST_COMMAND)}"]
    if not verdicts:
        return "\n".join(lines)
    lines += ["", f"<details><summary>All {len(verdicts)}</summary>", ""]
    table = _within(_table(verdicts), MOST_CHARACTERS - len("\n".join(lines)))
    if left := len(verdicts) + 2 - len(table):
        table += ["", f"{left} more do not fit in a comment."]
    return "\n".join([*lines, *table, "", "</details>", ""])


def _table(verdicts: Sequence[Verdict]) -> list[str]:
    header, *rows = formatting.rows(verdicts)
    ruler = ["---", "---", *["--:"] * (len(header) - 2)]
    cells = [header, ruler, *([row[0], _code(row[1]).replace("|", r"\|"), *row[2:]] for row in rows)]
    return [f"| {' | '.join(row)} |" for row in cells]


def _within(lines: Iterable[str], room: int) -> list[str]:
    return [line for line in lines if (room := room - len(line) - 1) > 0]


def _code(text: str, longest: int = _LONGEST_TEXT) -> str:
    text = printable(text if len(text) <= longest else text[:longest] + "...")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text.strip() else f"`{text}`"
