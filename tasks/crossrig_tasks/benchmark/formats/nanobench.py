"""Reading nanobench's JSON template, or else the table that it prints."""

import re
from collections.abc import Iterator

import msgspec

from crossrig_tasks.benchmark.formats.documents import lines_of, objects_with, reports_in, rows_in
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.formats.rows import Row, Unreadable, row_of_text, sample_of
from crossrig_tasks.benchmark.formats.sample import Sample

_MEDIAN = "median(elapsed)"
_HEADER = re.compile(r"(?:\|[^|]*)+?\| +err% (?:\|[^|]*)*?\| +total \| ?(.*)")
_NAME = re.compile(r"(?::\w+: )?`(.*)`(?: \(.*\))?")
_REMOVED = "it was too quick to time, so the compiler may have removed it"


class _Epoch(msgspec.Struct):
    elapsed: float | None


class _Result(msgspec.Struct, rename={"median": _MEDIAN, "size": "complexityN"}):
    name: str
    median: float | None
    title: str = "benchmark"
    batch: float = 1
    size: float = 0
    measurements: list[_Epoch] = []


def read_nanobench(data: bytes) -> Sample:
    table = [*_table(lines_of(data))]
    if table and not _has_json(data):
        return sample_of(table)
    reports, broken = reports_in(data, "results", "nanobench", "render templates::json(), or print its table")
    rows = [_row(one) if isinstance(one, _Result) else one for one in rows_in(reports, "results", _Result, "name")]
    lost = "the table has rows that the JSON lacks. nanobench forgets its results when the title or unit changes"
    return sample_of([*broken, *rows], [lost] if len(table) > len(rows) else [])


def _name(title: str, name: str, size: str) -> str:
    return "/".join(filter(None, ["" if title == "benchmark" else title, name, size]))


def _row(result: _Result) -> Row:
    """The time is that of one unit of a batch, as in the table."""
    name = _name(result.title, result.name, f"{result.size:.0f}" if result.size > 0 else "")
    if result.median == 0:
        return Row(name, error=_REMOVED)
    seconds = [epoch.elapsed for epoch in result.measurements] or [result.median]
    return Row(name, [time and time / (result.batch or 1) for time in seconds], "s")


def _table(lines: list[str]) -> Iterator[Row | Unreadable]:
    columns: list[str] = []
    title = ""
    for line in map(str.rstrip, lines):
        if header := _HEADER.fullmatch(line):
            title, columns = header[1], [cell.strip() for cell in line[: header.start(1)].split("|")[1:-1]]
        elif columns and line.startswith("| "):
            yield _table_row(line, title, columns)


def _table_row(line: str, title: str, columns: list[str]) -> Row | Unreadable:
    *cells, last = map(str.strip, line.split("|", len(columns) + 1)[1:])
    if len(cells) != len(columns) or not (named := _NAME.fullmatch(last)):
        return Unreadable(None, f"the line {line!r}")
    row = {column: cell.replace(",", "") for column, cell in zip(columns, cells, strict=True)}
    name = _name(title, named[1], row.get("complexityN", "").strip("-"))
    if last.startswith(":boom:"):
        return Row(name, error=_REMOVED)
    time = next((column for column in columns if "/" in column), "err%")  # Such as "ns/op".
    return row_of_text(name, [row[time]], time.partition("/")[0])


def _has_json(data: bytes) -> bool:
    lists = (report["results"] for report in objects_with(data, "results") if isinstance(report["results"], list))
    return any(isinstance(row, dict) and _MEDIAN in row for rows in lists for row in rows)


def _recognizes(data: bytes) -> bool:
    return _has_json(data) or any(map(_HEADER.fullmatch, lines_of(data)))


NANOBENCH = ResultFormat("nanobench", read_nanobench, _recognizes)
