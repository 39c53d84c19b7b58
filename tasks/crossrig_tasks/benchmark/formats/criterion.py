"""Reading Criterion.rs: the files that it saves, cargo-criterion's messages, or else what `cargo bench` prints."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from crossrig_tasks.benchmark.formats.documents import convert_row, json_values, lines_of
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.formats.rows import Row, Unreadable, row_of_text, sample_of
from crossrig_tasks.benchmark.formats.sample import BadSample, Sample

_ESTIMATE = re.compile(r"time: +\[ ?\S+ \S+ +(\S+) ([^\s%]+) +\S+ \S+\]$")
"""The best estimate lies between the ends of its interval. The line of a change has percentages, and no units."""
_BENCHER_NAME = re.compile(r"test (.+) \.\.\. ")
_BENCHER_TIME = re.compile(r"bench: +(\S+) (\S+)/iter ")
_FILES = ({"full_id", "group_id"}, {"median", "median_abs_dev", "std_dev"}, {"iters", "times"})
"""The keys of benchmark.json, estimates.json and sample.json."""
_KEYS = ("measured_values", "full_id", "median_abs_dev", "iters")
_UNNAMED = "benchmark"


class _Throughput(msgspec.Struct):
    per_iteration: float
    unit: str


class _Message(msgspec.Struct):
    id: str
    iteration_count: list[float]
    measured_values: list[float | None]
    unit: str
    throughput: list[_Throughput] = []


class _Estimate(msgspec.Struct):
    point_estimate: float | None


class _Saved(msgspec.Struct):
    full_id: str
    throughput: dict[str, object] | None = None
    median: _Estimate | None = None
    iters: list[float] = msgspec.field(default_factory=lambda: [1.0])
    times: list[float | None] = []


def read_criterion(data: bytes) -> Sample:
    values = [*json_values(data, *_KEYS)]
    rows = [*_messages(values), *_saved(values)] or [*_printed(lines_of(data))]
    if not rows:
        raise BadSample("did not print Criterion's times (run it with `cargo bench`, or pass --bench)")
    return sample_of([*(value for value in values if isinstance(value, Unreadable)), *rows])


def _per_iteration(
    name: str, totals: list[float | None], counts: list[float], unit: str, items: object
) -> Row | Unreadable:
    if len(totals) != len(counts) or not all(counts):
        return Unreadable(name, "its times do not match its counts of iterations")
    times = [total and total / count for total, count in zip(totals, counts, strict=True)]
    return Row(name, times, unit, items if isinstance(items, int | float) else None)


def _messages(values: list[object]) -> Iterator[Row | Unreadable]:
    for value in values:
        if isinstance(value, dict) and value.get("reason") == "benchmark-complete":
            if isinstance(found := convert_row(value, _Message, "id"), Unreadable):
                yield found
                continue
            items = next((one.per_iteration for one in found.throughput if one.unit == "elements"), None)
            yield _per_iteration(found.id, found.measured_values, found.iteration_count, found.unit, items)


def _saved(values: list[object]) -> Iterator[Row | Unreadable]:
    """Files one after another, as `cat` gives them. Each benchmark.json names the files that follow it."""
    benchmarks: list[dict[str, Any]] = []
    for value in (value for value in values if isinstance(value, dict)):
        if any(value.keys() >= keys for keys in _FILES):
            if not benchmarks or "full_id" in value or value.keys() & benchmarks[-1].keys():
                benchmarks.append({"full_id": _UNNAMED})
            benchmarks[-1] |= value
    for found in (convert_row(one, _Saved, "full_id") for one in benchmarks):
        if isinstance(found, Unreadable):
            yield found
            continue
        times = found.times or [found.median.point_estimate if found.median else None]
        yield _per_iteration(found.full_id, times, found.iters, "ns", (found.throughput or {}).get("Elements"))


def _printed(lines: list[str]) -> Iterator[Row | Unreadable]:
    """A long name has the line before its times. In the bencher form, other output may come between them."""
    before = begun = ""
    for line in map(str.rstrip, lines):
        if named := _BENCHER_NAME.match(f"{line} "):
            begun = named[1]
        if found := _ESTIMATE.search(line):
            yield row_of_text(line[: found.start()].strip() or before, [found[1]], found[2])
        elif begun and (found := _BENCHER_TIME.search(line)):
            yield row_of_text(begun, [found[1].replace(",", "")], found[2])
        before = line.strip()


def _recognizes(data: bytes) -> bool:
    values = [*json_values(data, *_KEYS)]
    return any(_messages(values)) or any(_saved(values)) or any(_printed(lines_of(data)))


CRITERION = ResultFormat("criterion", read_criterion, _recognizes)
