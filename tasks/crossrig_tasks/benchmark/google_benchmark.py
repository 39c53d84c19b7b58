"""Reading the JSON that Google Benchmark prints."""

import json
import math
from typing import Literal

import msgspec

from crossrig_tasks.benchmark.samples import BadSample, Sample, Series

_NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


class _Row(msgspec.Struct):
    name: str
    run_name: str | None = None
    run_type: str = "iteration"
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
    try:
        # Through `json`, which takes the NaN and Infinity that Google Benchmark prints for some counters.
        report = msgspec.convert(json.loads(data), _Report)
    except (ValueError, RecursionError) as error:
        raise BadSample(f"did not print Google Benchmark's JSON ({error})") from None
    times: dict[str, list[float]] = {}
    items: dict[str, float] = {}
    for row in report.benchmarks:
        name = row.run_name or row.name
        if row.error_occurred:
            raise BadSample(f"reported an error in {name}: {row.error_message}")
        if row.run_type == "iteration" and not row.skipped:
            time = round((row.real_time or 0) * _NANOSECONDS[row.time_unit], 6)
            if not 0 < time < math.inf:
                raise BadSample(f"reported the time {row.real_time} for {name}")
            times.setdefault(name, []).append(time)
            if row.items_per_second and math.isfinite(row.items_per_second):
                items[name] = row.items_per_second * time / 1e9
    if not times:
        aggregated = any(row.run_type == "aggregate" for row in report.benchmarks)
        raise BadSample("printed only aggregates, and no repetition" if aggregated else "printed no timings")
    series = {name: Series(found, items.get(name)) for name, found in times.items()}
    return Sample(series, report.context.peak_memory_bytes, report.context.tools, report.context.predictions)
