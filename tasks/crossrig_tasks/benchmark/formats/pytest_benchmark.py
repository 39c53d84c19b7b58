"""Reading the JSON that pytest-benchmark writes."""

import shlex
from collections.abc import Mapping, Sequence

import msgspec

from crossrig_tasks.benchmark.formats.documents import has_keys, reports_in, rows_in
from crossrig_tasks.benchmark.formats.result_format import ResultFormat
from crossrig_tasks.benchmark.formats.rows import Row, sample_of
from crossrig_tasks.benchmark.formats.sample import Sample

_REMEDY = 'pass --benchmark-json="$CROSSRIG_BENCHMARK_JSON"; it is left empty if no benchmark ran, as under xdist'
_CPU_TIMER = "process_time"


class _Rounds(msgspec.Struct):
    median: float | None
    data: list[float | None] = []


class _Options(msgspec.Struct):
    timer: str | None = None


class _Test(msgspec.Struct):
    fullname: str
    stats: _Rounds
    options: _Options | None = None


def read_pytest_benchmark(data: bytes) -> Sample:
    reports, broken = reports_in(data, "benchmarks", "pytest-benchmark", _REMEDY)
    tests = rows_in(reports, "benchmarks", _Test, "fullname")
    rows = (_row(test) if isinstance(test, _Test) else test for test in tests)
    tools = {"pytest-benchmark": str(version)} if (version := reports[0].get("version")) else {}
    return msgspec.structs.replace(sample_of([*broken, *rows]), tools=tools)


def _row(test: _Test) -> Row:
    times = test.stats.data or [test.stats.median]
    return Row(test.fullname, times, "s", cpu_times=times if test.options and test.options.timer == _CPU_TIMER else ())


def _only(series: str, others: Sequence[str], variables: Mapping[str, str]) -> dict[str, str]:
    """`-k` takes part of a name, and `--deselect` the start of an id."""
    options = ["-k", series.split("::")[-1], *(f"--deselect={one}" for one in others if not series.startswith(one))]
    return {"PYTEST_ADDOPTS": f"{variables.get('PYTEST_ADDOPTS', '')} {shlex.join(options)}"}


PYTEST_BENCHMARK = ResultFormat(
    "pytest-benchmark",
    read_pytest_benchmark,
    has_keys("benchmarks", "machine_info"),
    for_cpu_time=("PYTEST_ADDOPTS", f"--benchmark-timer=time.{_CPU_TIMER}"),
    only_series=_only,
    timing_loop=r"\brunner pytest_benchmark/fixture\.py$",
)
