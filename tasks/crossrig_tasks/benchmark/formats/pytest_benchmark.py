"""Reading the JSON that pytest-benchmark writes."""

import msgspec

from crossrig_tasks.benchmark.formats.result_format import ResultFormat, has_keys
from crossrig_tasks.benchmark.formats.sample import Sample, parse_report, series_in_seconds


class _Rounds(msgspec.Struct):
    median: float | None
    data: list[float | None] = []


class _Test(msgspec.Struct):
    fullname: str
    stats: _Rounds


class _PytestReport(msgspec.Struct):
    benchmarks: list[_Test]
    version: str = ""


def read_pytest_benchmark(data: bytes) -> Sample:
    report = parse_report(data, _PytestReport, "pytest-benchmark")
    series = series_in_seconds((test.fullname, test.stats.data or [test.stats.median]) for test in report.benchmarks)
    return Sample(series, None, {"pytest-benchmark": report.version} if report.version else {})


PYTEST_BENCHMARK = ResultFormat("pytest-benchmark", read_pytest_benchmark, has_keys("benchmarks", "machine_info"))
