"""The formats in which a benchmark may give its timings."""

from collections.abc import Callable, Iterable

import msgspec

from crossrig_tasks.benchmark.google_benchmark import read_google_benchmark
from crossrig_tasks.benchmark.measurement import Format
from crossrig_tasks.benchmark.samples import BadSample, Sample, Series, in_nanoseconds, parse_report


class _Rounds(msgspec.Struct):
    median: float | None
    data: list[float | None] = []


class _Test(msgspec.Struct):
    fullname: str
    stats: _Rounds


class _PytestReport(msgspec.Struct):
    benchmarks: list[_Test]
    version: str = ""


class _Command(msgspec.Struct):
    command: str
    times: list[float | None]
    exit_codes: list[int | None] = []


class _HyperfineReport(msgspec.Struct):
    results: list[_Command]


def read_pytest_benchmark(data: bytes) -> Sample:
    report = parse_report(data, _PytestReport, "pytest-benchmark")
    series = _series((test.fullname, test.stats.data or [test.stats.median]) for test in report.benchmarks)
    return Sample(series, None, {"pytest-benchmark": report.version} if report.version else {})


def read_hyperfine(data: bytes) -> Sample:
    results = parse_report(data, _HyperfineReport, "hyperfine").results
    series = _series((result.command, result.times) for result in results)
    errors = {result.command: "the command failed" for result in results if set(result.exit_codes) - {0}}
    return Sample({name: found for name, found in series.items() if name not in errors}, None, {}, errors=errors)


def _series(named: Iterable[tuple[str, list[float | None]]]) -> dict[str, Series]:
    series: dict[str, Series] = {}
    for name, seconds in named:
        if name in series:
            raise BadSample(f"timed two things under the name {name}")
        series[name] = Series(in_nanoseconds(name, seconds, 1e9))
    if not series:
        raise BadSample("printed no timings")
    return series


READERS: dict[Format, Callable[[bytes], Sample]] = {
    "time": read_google_benchmark,
    "google-benchmark": read_google_benchmark,
    "pytest-benchmark": read_pytest_benchmark,
    "hyperfine": read_hyperfine,
}
