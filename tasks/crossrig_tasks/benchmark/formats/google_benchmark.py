"""Reading the JSON that Google Benchmark writes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from crossrig_tasks.benchmark.formats.documents import convert_row, has_keys, lines_of, objects_with, reports_in
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.formats.rows import Row, Unreadable, sample_of
from crossrig_tasks.benchmark.formats.sample import LARGEST_VALUE, NANOSECONDS, Better, Inference, Reading, Sample

OUT = "BENCHMARK_OUT"
"""The library writes its JSON to the file that this variable names, whatever it prints."""
_PRINTED_NAME = re.compile(r'(\S.*?) +[\d.e+]+ [num]?s +[\d.e+]+ [num]?s |      "name": "(.*)",$')
"""In a row of its console's table, or of its JSON."""
_AGGREGATE = re.compile(r"(.+)_(mean|median|stddev|cv|BigO|RMS)")
_TYPICAL = ("iteration", "median", "mean", "")
"""The kinds of row that hold a typical time, best first. The last is an aggregate that is not named."""
_CONTEXT = {
    "peak_memory_bytes": int | None,
    "tools": dict[str, str],
    "predictions": dict[str, str],
    "inference": Inference,
}
"""Google Benchmark writes none of these; a program that wraps it may add them."""
_NOT_COUNTERS = {"iterations", "repetitions", "repetition_index", "threads", "real_time", "cpu_time"}
_NOT_COUNTERS |= {"family_index", "per_family_instance_index"}


class _Run(msgspec.Struct):
    name: str
    run_name: str | None = None
    family_index: int | None = None
    per_family_instance_index: int | None = None
    run_type: str | None = None
    aggregate_name: str | None = None
    aggregate_unit: str = "time"
    real_time: float | None = None
    cpu_time: Any = None
    iterations: Any = None
    time_unit: str = "ns"
    items_per_second: float | None = None
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool | float = False
    """A number is a counter of the user's."""
    skip_message: str = ""
    counters: dict[str, float] = msgspec.field(default_factory=dict, name=" counters")
    """They are a row's other numbers. No harness writes a key of this name."""


def read_google_benchmark(data: bytes) -> Sample:
    reports, broken = reports_in(data, "benchmarks", "Google Benchmark", "pass --benchmark_format=json")
    sample = sample_of([*broken, *(row for report in reports for row in _rows(report["benchmarks"]))])
    for context in (report["context"] for report in reports if isinstance(report.get("context"), dict)):
        for key in (key for key in _CONTEXT if key in context):
            try:
                # Not strictly, since --benchmark_context gives only strings.
                sample = msgspec.structs.replace(
                    sample, **{key: msgspec.convert(context[key], _CONTEXT[key], strict=False)}
                )
            except msgspec.ValidationError as error:
                sample.warnings.append(f'"{key}" in the context was left out: {error}')
    return sample


def _rows(listed: list[Any]) -> Iterator[Row | Unreadable]:
    runs = [convert_row(_with_counters(one), _Run, "name") for one in listed]
    names = {run.name for run in runs if isinstance(run, _Run)}
    spoiled = {run.name: run for run in runs if isinstance(run, Unreadable) and run.name is not None}
    # A name may be registered twice. The indices tell that from a repetition.
    instances: dict[tuple[str, int | None, int | None], dict[str, list[_Run]]] = {}
    for run in runs:
        if isinstance(run, _Run):
            name, kind = _classify(run, names)
            if name not in spoiled and (run.error_occurred or (kind in _TYPICAL and run.aggregate_unit == "time")):
                instance = instances.setdefault((name, run.family_index, run.per_family_instance_index), {})
                instance.setdefault("iteration" if run.error_occurred else kind, []).append(run)
        elif run.name is None:
            yield run
    yield from spoiled.values()
    # Interleaved repetitions end in a random order, and rows of one name are numbered in the order that they come.
    for key in sorted(instances, key=lambda key: (key[1] or 0, key[2] or 0)):
        yield _row(key[0], instances[key][min(instances[key], key=_TYPICAL.index)])


def _with_counters(row: Any) -> Any:
    if not isinstance(row, dict):
        return row
    numbers = {key: value for key, value in row.items() if type(value) in (int, float) and abs(value) < LARGEST_VALUE}
    return row | {" counters": {key: value for key, value in numbers.items() if key not in _NOT_COUNTERS}}


def _classify(run: _Run, names: set[str]) -> tuple[str, str]:
    """Its series, and its kind. Old releases mark an aggregate only by the end of its name."""
    suffixed = _AGGREGATE.fullmatch(run.name)
    if run.run_type is None and suffixed and {suffixed[1], f"{suffixed[1]}_stddev"} & names:
        return suffixed[1], suffixed[2]
    if run.run_type != "aggregate":
        return run.run_name or run.name, "iteration"
    name, kind = suffixed.groups() if suffixed else (run.name, "")
    return run.run_name or name, run.aggregate_name or kind


def _row(name: str, runs: list[_Run]) -> Row | Unreadable:
    for run in runs:
        if run.error_occurred:
            return Row(name, error=run.error_message)
        if run.time_unit not in NANOSECONDS:
            return Unreadable(name, f'its time_unit is "{run.time_unit}"')
    if not (timed := [run for run in runs if run.skipped is not True]):
        return Row(name, skipped=runs[0].skip_message)
    times = [run.real_time and run.real_time * NANOSECONDS[run.time_unit] for run in timed]
    items = (timed[-1].items_per_second or 0) * (times[-1] or 0) / 1e9
    iterations = timed[-1].iterations if timed[-1].run_type != "aggregate" else None
    return Row(
        name,
        times,
        items=items,
        last_repetition_ns=min(iterations, LARGEST_VALUE) * (times[-1] or 0) if type(iterations) is int else None,
        warning="skipped some repetitions" if len(timed) < len(runs) else "",
        cpu_times=[
            run.cpu_time * NANOSECONDS[run.time_unit] if type(run.cpu_time) in (int, float) else None for run in timed
        ],
        metrics={
            counter: Reading([run.counters[counter] for run in timed], better=_direction(counter))
            for counter in timed[0].counters
            if counter != "time" and all(counter in run.counters for run in timed)
        },
    )


def _direction(counter: str) -> Better:
    """The library does not say. `thresholds` can."""
    return "higher" if counter.endswith("_per_second") else "lower"


def overwritten(printed: bytes, written: bytes) -> str | None:
    """A benchmark that was printed and is not in the file. Each program of a command replaces that."""
    rows = [row for report in objects_with(written, "benchmarks") for row in report["benchmarks"]]
    kept = {row.get("name") for row in rows if isinstance(row, dict)}
    names = (found[1] or found[2] for found in map(_PRINTED_NAME.match, lines_of(printed)) if found)
    # A name with a backslash has been escaped, and so differs anyway.
    return next((name for name in names if name not in kept and "\\" not in name), None)


def _only(series: str, others: Sequence[str], variables: Mapping[str, str]) -> dict[str, str]:
    return {"BENCHMARK_FILTER": "^" + re.sub(r"[][.^$*+?(){}|\\]", r"\\\g<0>", series) + "$"}


GOOGLE_BENCHMARK = ResultFormat(
    "google-benchmark",
    read_google_benchmark,
    has_keys("benchmarks"),
    only_series=_only,
    timing_loop="^benchmark::RunSpecifiedBenchmarks ",
)
TIME = ResultFormat("time", read_google_benchmark)
"""For a command that prints no timings. A stopwatch times it, and reports in this form."""
