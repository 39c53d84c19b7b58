"""Verdicts as a pull-request comment. All text from outside goes in code spans, where it links and pings nobody."""

import re
from collections.abc import Iterable, Sequence

from crossrig.api import printable
from crossrig_tasks.benchmark.verdicts import causes, formatting
from crossrig_tasks.benchmark.verdicts.records import Verdict, Verdicts

MOST_CHARACTERS = 60_000
"""GitHub refuses a comment of more than 65,536."""
_SHOWN, _EXPLAINED = 10, 5
_LONGEST_TEXT = 300
_LONGEST_COMMAND = 2000


def markdown(report: Verdicts) -> str:
    verdicts = report.benchmarks
    notable = [one for one in verdicts if one.verdict not in ("unchanged", "inconclusive")]
    unsure = [one for one in verdicts if one.verdict == "inconclusive"]
    lines = [
        f"### Benchmarks: {formatting.tally(verdicts)}",
        "",
        f"{markdown_code(report.head)} against {markdown_code(report.base)}",
        "",
    ]
    if notable:
        lines += [*_table(notable[:_SHOWN]), ""]
    if len(notable) > _SHOWN:
        lines += [f"These are the worst {_SHOWN} of {len(notable)}.", ""]
    reasons = formatting.reasons([*notable[:_SHOWN], *unsure])[:_SHOWN]
    lines += [f"- {markdown_code(names)}: {markdown_code(reason)}" for names, reason in reasons]
    lines += [f"- Warning: {markdown_code(text)}" for text in report.warnings[:_SHOWN]]
    for command in formatting.commands(verdicts)[:3]:
        lines += [f"- To settle it: {markdown_code(command, _LONGEST_COMMAND)}"]
    explained = [one for one in verdicts if one.profile]
    lines += [line for one in explained[:_EXPLAINED] for line in _why(one)]
    if len(explained) > _EXPLAINED:
        lines += ["", f"The causes of {len(explained) - _EXPLAINED} more are in the job's log."]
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
    cells = [header, ruler, *([row[0], markdown_cell(row[1]), *row[2:]] for row in rows)]
    return list(map(markdown_row, cells))


def _why(found: Verdict) -> list[str]:
    lines = ["", f"#### {causes.title(found, markdown_code(found.name))}"]
    for caption, (header, *rows) in causes.tables(found):
        figures = len(header) - causes.TEXT_COLUMNS
        cells = [[*row[:figures], *(text and markdown_cell(text) for text in row[figures:])] for row in rows]
        ruler = ["--:"] * figures + ["---"] * causes.TEXT_COLUMNS
        lines += [*(["", caption] if caption else []), "", *map(markdown_row, [header, ruler, *cells])]
    return [*lines, "", *(f"- {markdown_code(note)}" for note in causes.notes(found))]


def markdown_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def markdown_cell(text: str) -> str:
    return markdown_code(text).replace("|", r"\|")


def _within(lines: Iterable[str], room: int) -> list[str]:
    return [line for line in lines if (room := room - len(line) - 1) > 0]


def markdown_code(text: str, longest: int = _LONGEST_TEXT) -> str:
    text = printable(text if len(text) <= longest else text[:longest] + "...")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text.strip() else f"`{text}`"
