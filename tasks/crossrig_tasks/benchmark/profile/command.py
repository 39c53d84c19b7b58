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
    prepare_tasks,
    printable,
    relative_to_cwd,
    run_options_of,
    select_one,
    suggest,
)
from crossrig_tasks.benchmark.measure.journal import Journal
from crossrig_tasks.benchmark.measure.measurement import NO_FORMAT, USES, measurement_of, selection_with
from crossrig_tasks.benchmark.profile.explanation import HAS_SETUP, heaviest
from crossrig_tasks.benchmark.profile.files import NO_VIEWER, write_files
from crossrig_tasks.benchmark.profile.matching import mean_shares
from crossrig_tasks.benchmark.profile.planning import METRICS, ProfilePlans, add_profiler, check_profiler
from crossrig_tasks.benchmark.profile.recording import NoProfile, Profile, Recorder, record_in_turns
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
    speedscope: str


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
    if not (
        found := ProfilePlans(arguments.profiler).find(workspace, measurement_of(task).counts or task.label, metric)
    ):
        raise UsageError(f"The instructions of {task.label} cannot be counted.")
    profiler, profiles = _record(*found, series, arguments)

    values = [one.value for one in profiles if one.value is not None]
    value, unit = (fmean(values), unit_of(metric)) if values else (100, "%")
    costs = {stack: share * value for stack, share in mean_shares(profiles).items()}
    name = "/".join(filter(None, [measurement_of(task).name, series])) + ("" if metric == TIME else f" [{metric}]")
    files = write_files(workspace.root, name, {name: costs}, unit)
    notes = [HAS_SETUP] * any(one.has_setup for one in profiles) + [NO_VIEWER] * (not files.flame_graph)
    report = ProfileReport(
        name=name, metric=metric, profiler=profiler, unit=unit, costs=heaviest(costs), notes=notes, **files._asdict()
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


def _record(
    workspace: Workspace, task: Task, series: str | None, arguments: argparse.Namespace
) -> tuple[str, list[Profile]]:
    selection = selection_with(workspace, [task.label], arguments.passed)
    with (
        cancel_on_signals() as cancel,
        closing(Terminal(sys.stderr, workspace, logs="failed")) as terminal,
        prepare_tasks(workspace, selection, run_options_of(arguments), [terminal], cancel) as batch,
        batch.alone(),
    ):
        (journal := Journal(workspace.root)).begin({})
        try:
            with closing(Recorder(batch, batch.steps[0], series, journal.stdout_file(0))) as recorder:
                *_, (profiles,) = record_in_turns([recorder], time.monotonic() + _SECONDS, fewest=1)
                return recorder.profiler, profiles
        except NoProfile as problem:
            raise CrossrigError(printable(f"{task.label} has no profile. {problem}.")) from None


def _lines(report: ProfileReport, workspace: Workspace) -> list[str]:
    rest = report.costs[_SHOWN:]
    return [
        f"{report.name}, by {report.profiler}",
        *causes.aligned(causes.cost_rows(report.costs[:_SHOWN], report.unit)),
        *([f"and {len(rest)} more, with {sum(one.share for one in rest):.1%}"] if rest else []),
        *(f"{note}." for note in report.notes),
        f"Flame graph: {relative_to_cwd(workspace.root / (report.flame_graph or report.speedscope))}",
    ]
