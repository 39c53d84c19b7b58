"""Reading the JSON that pytest-benchmark writes."""

import msgspec

from crossrig_tasks.benchmark.formats.documents import has_keys, reports_in, rows_in
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.formats.rows import Row, sample_of
from crossrig_tasks.benchmark.formats.sample import Sample

_REMEDY = 'pass --benchmark-json="$CROSSRIG_BENCHMARK_JSON"; it is left empty if no benchmark ran, as under xdist'


class _Rounds(msgspec.Struct):
    median: float | None
    data: list[float | None] = []


class _Test(msgspec.Struct):
    fullname: str
    stats: _Rounds


def read_pytest_benchmark(data: bytes) -> Sample:
    reports, broken = reports_in(data, "benchmarks", "pytest-benchmark", _REMEDY)
    rows = (
        Row(test.fullname, test.stats.data or [test.stats.median], "s") if isinstance(test, _Test) else test
        for test in rows_in(reports, "benchmarks", _Test, "fullname")
    )
    tools = {"pytest-benchmark": str(version)} if (version := reports[0].get("version")) else {}
    return msgspec.structs.replace(sample_of([*broken, *rows]), tools=tools)


PYTEST_BENCHMARK = ResultFormat("pytest-benchmark", read_pytest_benchmark, has_keys("benchmarks", "machine_info"))
