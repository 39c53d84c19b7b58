"""The profilers for commands: perf, py-spy, qemu's counts, and sizes."""

import json
import re

from msgspec.structs import replace

from crossrig.api import PlanContext, Resources, Task
from crossrig_tasks.benchmark.formats.google_benchmark import TIME as TIMED
from crossrig_tasks.benchmark.formats.pytest_benchmark import PYTEST_BENCHMARK
from crossrig_tasks.benchmark.measure.measurement import NO_FORMAT, as_measurement, measurement_of
from crossrig_tasks.benchmark.measure.profilers import ProfiledWork, Profiler
from crossrig_tasks.benchmark.results.metrics import FILE_BYTES, INSTRUCTIONS, TIME
from crossrig_tasks.program import bare_program, command_arguments
from crossrig_tasks.task_edits import extend_task

_PROGRAMS = "crossrig_tasks.benchmark.profile.programs"
_PYTHON = re.compile(r"(^|[\s/])(python[\d.]*|pytest|\S+\.py)(\s|$)")


def _under(program: str, work: ProfiledWork, context: PlanContext, *flags: str) -> Task:
    command = bare_program(context, f"{_PROGRAMS}.{program}", *flags, *command_arguments(work.task))
    return extend_task(work.task, command)


def _is_timed_here(work: ProfiledWork) -> bool:
    return work.metric == TIME and work.is_local


def _is_python(work: ProfiledWork) -> bool:
    names_python = bool(_PYTHON.search(" ".join(work.task.argv)))
    return not work.toolchain and (names_python or work.format == PYTEST_BENCHMARK.name)


def _perf(work: ProfiledWork, context: PlanContext) -> list[Task]:
    task = _under("perf", work, context, *["--repeat"] * (work.format == TIMED.name))
    return [replace(task, resources=task.resources.over(Resources(perf_events=True)))]


def _qemu(work: ProfiledWork, context: PlanContext) -> list[Task]:
    return [_under("count_functions", work, context, *["--framework"] * (work.format != TIMED.name))]


def _sizes(work: ProfiledWork, context: PlanContext) -> list[Task]:
    measurement = measurement_of(work.task)
    paths = measurement.sizes | ({"": measurement.module.path} if measurement.module else {})
    task = extend_task(work.task, bare_program(context, f"{_PROGRAMS}.sizes", json.dumps(paths)))
    return [as_measurement(task, replace(measurement, format=NO_FORMAT), context)]


PROFILERS = (
    Profiler("perf", _is_timed_here, _perf),
    Profiler("py-spy", _is_timed_here, lambda work, context: [_under("py_spy", work, context)], _is_python),
    Profiler("qemu", lambda work: work.metric == INSTRUCTIONS, _qemu),
    Profiler("sizes", lambda work: work.metric == FILE_BYTES, _sizes),
)
