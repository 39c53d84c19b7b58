"""What needs attention, as text, as Markdown and as JSON. The page's front has the same."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

from crossrig.api import printable
from crossrig_tasks.benchmark.history.analysis import Analysis
from crossrig_tasks.benchmark.history.events import Event, SeriesChange
from crossrig_tasks.benchmark.history.failures import Failure
from crossrig_tasks.benchmark.results.amounts import format_amount
from crossrig_tasks.benchmark.verdicts.formatting import percent
from crossrig_tasks.benchmark.verdicts.markdown import markdown_code

SCHEMA = 1
_MOST_ITEMS, _MOST_SERIES = 20, 3
Quote = Callable[[str], str]


def as_json(analysis: Analysis) -> dict[str, object]:
    apart = {status: [one for one in analysis.events if one.status == status] for status in ("external", "cleared")}
    events = [event for event in analysis.events if event.status not in apart]
    return {"schema": SCHEMA, "events": events, "failures": analysis.failures, **apart, "notes": analysis.notes}


def as_text(analysis: Analysis) -> str:
    sections = (
        "\n".join([f"{title}:", *(f"  {line}" for line in lines)]) for title, lines in _sections(analysis, printable)
    )
    return "".join(f"{printable(line)}\n" for part in (*analysis.notes, *sections) for line in f"{part}\n".split("\n"))


def as_markdown(analysis: Analysis) -> str:
    parts = ["## Benchmarks over time", *(markdown_code(note, 500) for note in analysis.notes)]
    for title, lines in _sections(analysis, lambda text: markdown_code(text, 500)):
        items = (f"{'  ' * line.startswith(' ')}- {line.lstrip()}" for line in lines)
        parts += [f"### {title}", "\n".join(items)]
    if not (analysis.failures or any(event.is_open for event in analysis.events)):
        parts.insert(1, "No regression is open, and nothing fails.")
    return "\n\n".join(parts) + "\n"


def _sections(analysis: Analysis, quote: Quote) -> Iterator[tuple[str, list[str]]]:
    """`quote` makes users' text safe. A line that belongs to the one above it starts with a space."""

    def described(events: Sequence[Event]) -> list[list[str]]:
        return [_event_lines(analysis, event, quote) for event in events]

    def having(*statuses: str, direction: str = "regressed") -> list[Event]:
        return [one for one in analysis.events if one.status in statuses and one.direction == direction]

    sections = {
        "Open regressions": described(having("confirmed", "suspected")),
        "Failures": [_failure_lines(analysis, one, quote) for one in analysis.failures],
        "Improvements": described(having("confirmed", "suspected", direction="improved")),
        "Mended": described(having("mended")),
        "Accepted": described(having("accepted")),
        "With another machine or environment": described([one for one in analysis.events if one.status == "external"]),
    }
    for title, items in sections.items():
        rest = [f"and {len(items) - _MOST_ITEMS} older"] if len(items) > _MOST_ITEMS else []
        if items:
            yield title, [*(line for lines in items[:_MOST_ITEMS] for line in lines), *rest]


def _event_lines(analysis: Analysis, event: Event, quote: Quote) -> list[str]:
    first, rest = event.changes[0], len(event.changes) - _MOST_SERIES
    lines = [_change(one, quote) for one in event.changes[:_MOST_SERIES]] + [f"and {rest} more series"] * (rest > 0)
    lines += [f"Cause: {quote(cause.name)}" for cause in first.causes[:1]] + list(map(quote, first.notes))
    lines += [f"Mended at {_commits(analysis, first.mended_by, quote)}"] if first.mended_by else []
    lines += [f"Reason: {quote(first.reason)}"] if first.reason else []
    lines += [f"To settle it: {quote(first.command)}"] if event.is_open and first.command else []
    heading = (
        f"{event.status.capitalize()}{' and gradual' * first.gradual}, at {_commits(analysis, event.commits, quote)}"
    )
    return [heading, *(f"  {line}" for line in lines)]


def _failure_lines(analysis: Analysis, failure: Failure, quote: Quote) -> list[str]:
    since = "fails since" if failure.has_run else "has never run. It was first tried at"
    heading = f"{quote(f'{failure.name} on {failure.device}')} {since} {_commits(analysis, failure.commits, quote)}"
    return [heading, f"  {quote(failure.reason or 'No reason was recorded')}"]


def _change(one: SeriesChange, quote: Quote) -> str:
    base, head = (quote(format_amount(value, one.unit)) for value in (one.base, one.head))
    size = "" if one.change is None else f"{percent(one.change)} "
    return f"{size}{quote(one.name + (f' on {one.device}' if one.device else ''))}, from {base} to {head}"


def _commits(analysis: Analysis, commits: Sequence[str], quote: Quote) -> str:
    last = analysis.commits[commits[-1]]
    date = f" of {datetime.fromtimestamp(last.time, UTC):%Y-%m-%d}" if last.time else ""
    if len(commits) > 1:
        return f"one of {len(commits)} commits, from {commits[0][:12]} to {last.id[:12]}{date}"
    return f"{last.id[:12]}{date}" + (f" ({quote(last.subject)})" if last.subject else "")
