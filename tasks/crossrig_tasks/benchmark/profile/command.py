"""Show where a benchmark's cost lies, and write its flame graph.

examples:
  crossrig profile //libs/math:speed
  crossrig profile //libs/math:speed --series BM_Sort/1024
  crossrig profile //models:resnet50-b1+tuned@x86
  crossrig profile //libs/math:size --metric file_bytes --series out/libmath.so
"""

import argparse
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from statistics import fmean

import msgspec

from crossrig.api import (
    CrossrigError,
    Plugins,
    Task,
    Terminal,
    UsageError,
    Workspace,
    add_mode,
    add_run_options,
    cancel_on_signals,
    open_workspace,
    printable,
    relative_to_cwd,
    select_one,
    suggest,
)
from crossrig_tasks.benchmark.measure.measurement import NO_FORMAT, USES, measurement_of
from crossrig_tasks.benchmark.profile.explanation import HAS_SETUP, heaviest
from crossrig_tasks.benchmark.profile.files import write_files
from crossrig_tasks.benchmark.profile.matching import mean_shares
from crossrig_tasks.benchmark.profile.planning import METRICS, ProfilePlans, add_profiler, check_profiler
from crossrig_tasks.benchmark.profile.recording import Profile, record_in_turns
from crossrig_tasks.benchmark.profile.runs import NoProfile
from crossrig_tasks.benchmark.profile.session import PlannedTask, prepared
from crossrig_tasks.benchmark.results.metrics import FILE_BYTES, INSTRUCTIONS, TIME, unit_of
from crossrig_tasks.benchmark.verdicts import causes
from crossrig_tasks.benchmark.verdicts.output import print_json
from crossrig_tasks.benchmark.verdicts.records import Cost
from crossrig_tasks.devices.spec import spec_of

_SECONDS = 3
_SHOWN = 20


class ProfileReport(msgspec.Struct, frozen=True, kw_only=True):
    schema: int = 1
    name: str
    metric: str
    profiler: str
    unit: str
    costs: Sequence[Cost]
    notes: Sequence[str]
    flame_graph: str | None
    speedscope: str | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", metavar="LABEL", help="one benchmark")
    parser.add_argument("--series", metavar="NAME", help="only this case of a framework, or this one of its sizes")
    parser.add_argument("--metric", choices=METRICS, help="by default time, or instructions on an emulator")
    add_profiler(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_run_options(parser)
    add_mode(parser)
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    workspace = open_workspace(plugins, arguments.mode)
    check_profiler(workspace.plugins, arguments.profiler)
    task = select_one(workspace, arguments.label)
    if task.uses != USES or not measurement_of(task).runs:
        raise UsageError(f"{task.label} is not a benchmark. To profile a command, give it a task that uses benchmark.")
    metric = arguments.metric or _usual_metric(task)
    series = _size(task, arguments.series) if metric == FILE_BYTES else arguments.series
    timed = PlannedTask(workspace, measurement_of(task).counts or task.label)
    if not (profiled := ProfilePlans(arguments.profiler).find(timed, metric)):
        raise UsageError(f"The instructions of {task.label} cannot be counted.")
    profiler, profiles = _record(profiled, series, arguments)

    values = [one.value for one in profiles if one.value is not None]
    value, unit = (fmean(values), unit_of(metric)) if values else (100, "%")
    costs = {stack: share * value for stack, share in mean_shares(profiles).items()}
    name = "/".join(filter(None, [measurement_of(task).name, series])) + ("" if metric == TIME else f" [{metric}]")
    files = write_files(workspace.root, name, {name: costs}, unit)
    report = ProfileReport(
        name=name,
        metric=metric,
        profiler=profiler,
        unit=unit,
        costs=heaviest(costs),
        notes=[HAS_SETUP, *files.notes] if any(one.has_setup for one in profiles) else files.notes,
        flame_graph=files.flame_graph,
        speedscope=files.speedscope,
    )
    if arguments.json:
        print_json(report)
    else:
        print(*map(printable, _lines(report, workspace)), sep="\n")
    return 0


def _usual_metric(task: Task) -> str:
    if measurement_of(task).format == NO_FORMAT:
        return FILE_BYTES
    return INSTRUCTIONS if measurement_of(task).counts or (task.device and spec_of(task.device).is_qemu) else TIME


def _size(task: Task, series: str | None) -> str:
    names = [*measurement_of(task).sizes, *[""] * bool(measurement_of(task).module)]
    if not names:
        raise UsageError(f'{task.label} has no size. List the files under "sizes".')
    if series is None and len(names) > 1:
        raise UsageError(f"{task.label} has several sizes. Choose one with --series: {', '.join(names)}.")
    if series is not None and series not in names:
        raise UsageError(f'{task.label} has no size "{series}".{suggest(series, names)}')
    return series or names[0]


def _record(task: PlannedTask, series: str | None, arguments: argparse.Namespace) -> tuple[str, list[Profile]]:
    with (
        cancel_on_signals() as cancel,
        closing(Terminal(sys.stderr, task.workspace, logs="failed")) as terminal,
        prepared([task], arguments, cancel, lambda _: terminal) as runs,
    ):
        try:
            *_, (profiles,) = record_in_turns([runs[task]], series, time.monotonic() + _SECONDS, fewest=1)
        except NoProfile as problem:
            raise CrossrigError(printable(f"{task.label} has no profile. {str(problem).rstrip('.')}.")) from None
    return runs[task].measurement.profiler or "", profiles


def _lines(report: ProfileReport, workspace: Workspace) -> list[str]:
    lines = [
        f"{report.name}, by {report.profiler}",
        *causes.aligned(causes.cost_rows(report.costs[:_SHOWN], report.unit)),
    ]
    if rest := report.costs[_SHOWN:]:
        lines.append(f"and {len(rest)} more, with {sum(one.share for one in rest):.1%}")
    lines += [f"{note}." for note in report.notes]
    if file := report.flame_graph or report.speedscope:
        lines.append(f"Flame graph: {relative_to_cwd(workspace.root / file)}")
    return lines
