"""Reading the JSON that Google Benchmark prints."""

import math
import re
from typing import Literal

import msgspec

from crossrig_tasks.benchmark.formats.result_format import ResultFormat, has_keys
from crossrig_tasks.benchmark.formats.sample import Sample, Series, in_nanoseconds, parse_report

NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
_AGGREGATE = re.compile(r"(.+)_(mean|median|stddev|cv|BigO|RMS)")
_TYPICAL = ("iteration", "median", "mean", "")
"""The kinds of row that hold a typical time, best first. The last is an aggregate that is not named."""


class _Row(msgspec.Struct):
    name: str
    run_name: str | None = None
    run_type: str | None = None
    aggregate_name: str | None = None
    aggregate_unit: str = "time"
    real_time: float | None = None
    time_unit: Literal["ns", "us", "ms", "s"] = "ns"
    items_per_second: float | None = None
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool = False


class _Context(msgspec.Struct):
    """Google Benchmark writes none of these; a program that wraps it may add them."""

    peak_memory_bytes: int | None = None
    tools: dict[str, str] = {}
    predictions: dict[str, str] = {}


class _Report(msgspec.Struct):
    benchmarks: list[_Row]
    context: _Context = msgspec.field(default_factory=_Context)


def read_google_benchmark(data: bytes) -> Sample:
    report = parse_report(data, _Report, "Google Benchmark")
    names = {row.name for row in report.benchmarks}
    rows: dict[str, dict[str, list[_Row]]] = {}
    errors = {}
    for row in report.benchmarks:
        name, kind = _classify(row, names)
        if row.error_occurred:
            errors[name] = row.error_message or "no message"
        elif kind in _TYPICAL and row.aggregate_unit == "time" and not row.skipped:
            rows.setdefault(name, {}).setdefault(kind, []).append(row)
    series = {
        name: _series(name, by_kind[min(by_kind, key=_TYPICAL.index)])
        for name, by_kind in rows.items()
        if name not in errors
    }
    context = report.context
    return Sample(series, context.peak_memory_bytes, context.tools, context.predictions, errors)


def _classify(row: _Row, names: set[str]) -> tuple[str, str]:
    """Its series, and its kind. Old releases mark an aggregate only by the end of its name."""
    suffixed = _AGGREGATE.fullmatch(row.name)
    if row.run_type is None and suffixed and {suffixed[1], f"{suffixed[1]}_stddev"} & names:
        return suffixed[1], suffixed[2]
    if row.run_type != "aggregate":
        return row.run_name or row.name, "iteration"
    name, kind = suffixed.groups() if suffixed else (row.name, "")
    return row.run_name or name, row.aggregate_name or kind


def _series(name: str, rows: list[_Row]) -> Series:
    times = [in_nanoseconds(name, [row.real_time], NANOSECONDS[row.time_unit])[0] for row in rows]
    rate = rows[-1].items_per_second
    return Series(times, rate * times[-1] / 1e9 if rate and math.isfinite(rate) else None)


GOOGLE_BENCHMARK = ResultFormat("google-benchmark", read_google_benchmark, has_keys("benchmarks"))
TIME = ResultFormat("time", read_google_benchmark)
"""For a command that prints no timings. A stopwatch times it, and reports in this form."""
