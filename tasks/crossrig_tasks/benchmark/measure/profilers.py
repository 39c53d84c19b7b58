"""What a profiler provides, and planning a benchmark so that it runs under one."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from crossrig.api import PlanContext, PluginSet, Task
from crossrig_tasks.benchmark.measure.measurement import as_measurement, measurement_of
from crossrig_tasks.benchmark.results.metrics import INSTRUCTIONS

PROFILING = "profiling"
"""The name under which a workspace is amended with a `ProfileRequest`."""


class ProfileRequest(NamedTuple):
    metric: str
    profiler: str | None


class ProfiledWork(msgspec.Struct, frozen=True):
    """A benchmark that is to be profiled."""

    task: Task
    """Its command takes one sample. For `instructions`, that command runs the benchmark under qemu."""
    metric: str
    """`time`, `instructions` or `file_bytes`."""
    format: str
    is_local: bool
    """Whether it runs on this machine's own CPU."""
    toolchain: object = None
    """For a model, its `Toolchain`."""
    module: object = None
    """For a model, its `Module`."""


class Profiler(msgspec.Struct, frozen=True):
    """A way to find where a benchmark's cost lies."""

    name: str
    supports: Callable[[ProfiledWork], bool]
    describe: Callable[[ProfiledWork, PlanContext], Sequence[Task]]
    """Any tasks that it needs, and last the work's task, changed so that its command also calls `report_profile`."""
    suits: Callable[[ProfiledWork], bool] | None = None
    """Whether to use it for work that it supports, when the user has named none. By default, always."""


def profilers(plugins: PluginSet | PlanContext) -> Mapping[str, Profiler]:
    """By name, with crossrig's own first."""
    return plugins.collect("crossrig_profilers", "profiler")


def with_profiler(
    task: Task, context: PlanContext, *, is_local: bool, toolchain: object = None, module: object = None
) -> Sequence[Task]:
    """What `Profiler.describe` gives, if the workspace is planned for profiles. Otherwise, the task alone."""
    request: ProfileRequest | None = context.sections.get(PROFILING)
    if not request:
        return [task]
    measurement = measurement_of(task)
    if (request.metric == INSTRUCTIONS) != bool(measurement.counts):
        return [task]
    work = ProfiledWork(task, request.metric, measurement.format, is_local, toolchain, module)
    able = [one for one in profilers(context).values() if one.supports(work)]
    named = [one for one in able if one.name == request.profiler]
    if not (chosen := named or [one for one in able if not one.suits or one.suits(work)]):
        return [task]
    *needed, profiled = chosen[-1].describe(work, context)
    measurement = msgspec.structs.replace(measurement_of(profiled), profiler=chosen[-1].name)
    return [*needed, as_measurement(profiled, measurement, context)]
