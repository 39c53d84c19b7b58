"""`--why`: profiling both sides of each benchmark that has changed, after the timing and apart from it."""

import argparse
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from crossrig.api import Batch, Cancel, Cancelled, Step, Workspace, prepare_tasks, run_options_of
from crossrig_tasks.benchmark.ab.progress import CombinedProgress
from crossrig_tasks.benchmark.ab.sides import Side, Sides, id_of
from crossrig_tasks.benchmark.measure.journal import Journal
from crossrig_tasks.benchmark.measure.measurement import selection_with
from crossrig_tasks.benchmark.profile.differences import Change
from crossrig_tasks.benchmark.profile.explanation import ProfiledSide, counted_change, explain
from crossrig_tasks.benchmark.profile.files import NO_VIEWER, write_files
from crossrig_tasks.benchmark.profile.planning import ProfilePlans, add_profiler
from crossrig_tasks.benchmark.profile.recording import NoProfile, Recorder, record_in_turns
from crossrig_tasks.benchmark.results.metrics import BYTES, FILE_BYTES, INSTRUCTIONS, OF_MODULES, TIME, unit_of
from crossrig_tasks.benchmark.verdicts.records import ProfileSummary, Verdict
from crossrig_tasks.program_api.measuring.usage import Usage

_LEAST_SECONDS, _MOST_SECONDS = 6, 26
_FEWEST_RUNS, _USAGE_RUNS = 4, 3
_Target = tuple[Side, Workspace, str]
"""A side, how it is planned, and a task's label."""


def add_why_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--why", action="store_true", help="profile what has changed, and name the causes")
    parser.add_argument("--why-all", action="store_true", help="the same, also for what has not changed")
    add_profiler(parser)


class Explainer:
    def __init__(self, sides: Sides, arguments: argparse.Namespace, cancel: Cancel, root: Path) -> None:
        """`root` is the user's own checkout, which gets the flame graphs."""
        self._sides, self._arguments, self._cancel, self._root = sides, arguments, cancel, root
        self._plans = ProfilePlans(arguments.profiler)

    def explained(self, verdicts: Sequence[Verdict], *, everything: bool = False) -> list[Verdict]:
        """After an interrupt, the rest are as they were."""
        found = list(verdicts)
        with suppress(Cancelled):
            for at, one in enumerate(verdicts):
                if one.has_changed or (everything and one.pairs):
                    try:
                        found[at] = self._explain(one)
                    except NoProfile as problem:
                        found[at] = replace(one, profile=ProfileSummary(notes=[str(problem)]))
        return found

    def _explain(self, verdict: Verdict) -> Verdict:
        match = next(match for match in self._sides.matches if match.head == verdict.label)
        plain = [(side, side.workspace, label or "") for side, label in zip(self._sides[:2], match, strict=True)]
        task = self._sides.head.workspace.plan.tasks[match.head or ""]
        series = verdict.id.removeprefix(id_of(task)).removeprefix("/")
        began = time.monotonic()
        metric, profiled = self._plan(verdict, plain)
        usages = self._usages(plain, series) if metric == TIME and verdict.method != "duet" else ([], [])
        unit, deadline = unit_of(metric), began + (_MOST_SECONDS if verdict.has_changed else 2 * _LEAST_SECONDS)
        with self._recorders(profiled, series) as recorders:
            for profiles in record_in_turns(recorders, deadline, fewest=_FEWEST_RUNS):
                base, head = (ProfiledSide(recorders[at].profiler, profiles[at], usages[at]) for at in (0, 1))
                change = (
                    _timed_change(verdict) if metric == TIME else counted_change(*profiles, is_real=verdict.has_changed)
                )
                found = explain(base, head, change, unit)
                if found.is_complete and time.monotonic() > began + _LEAST_SECONDS:
                    break
        files = write_files(
            self._root, verdict.name, dict(zip(("base", "head"), found.costs, strict=True)), unit, found.causing
        )
        summary = ProfileSummary(
            profiler=head.profiler,
            metric=metric,
            unit=unit,
            notes=[
                *["It ran on an emulator, so these are instructions"]
                * (metric == INSTRUCTIONS and verdict.metric == TIME),
                *found.notes,
                *[NO_VIEWER] * (not files.flame_graph),
            ],
            sections=found.sections,
            heaviest=found.heaviest and dict(zip(("base", "head"), found.heaviest, strict=True)),
            seconds=round(time.monotonic() - began, 1),
            **files._asdict(),
        )
        return replace(verdict, causes=found.causes, profile=summary)

    def _plan(self, verdict: Verdict, plain: Sequence[_Target]) -> tuple[str, list[_Target]]:
        """Which metric is profiled, and by which tasks."""
        if verdict.metric == TIME:
            metrics = [INSTRUCTIONS] * verdict.emulated + [TIME]
        elif verdict.metric in OF_MODULES and verdict.unit == BYTES:
            metrics = [FILE_BYTES]
        else:
            metrics = [INSTRUCTIONS] * (verdict.metric == INSTRUCTIONS)
        for metric in metrics:
            found = [(side, *one) for side, own, label in plain if (one := self._plans.find(own, label, metric))]
            if len(found) == len(plain):
                return metric, [(side, planned, task.label) for side, planned, task in found]
        raise NoProfile(f"There is no breakdown of {verdict.metric}")

    def _usages(self, plain: Sequence[_Target], series: str) -> tuple[list[Usage], list[Usage]]:
        """A duet's guards have already ruled waiting out."""
        usages: tuple[list[Usage], list[Usage]] = [], []
        with self._recorders(plain, series) as recorders:
            for own, recorder in [*zip(usages, recorders, strict=True)] * _USAGE_RUNS:
                if not (usage := recorder.usage()):
                    return [], []
                own.append(usage)
        return usages

    @contextmanager
    def _recorders(self, targets: Sequence[_Target], series: str) -> Iterator[list[Recorder]]:
        with closing(CombinedProgress(self._sides.head.workspace, quiet=True)) as progress, ExitStack() as held:
            batches: dict[Workspace, Batch] = {}
            for side, workspace, _ in targets:
                if workspace not in batches:
                    labels = [label for _, its, label in targets if its is workspace]
                    selection = selection_with(workspace, labels, self._arguments.passed)
                    options = run_options_of(
                        self._arguments, keep_going=True, own_paths=True, temporary=bool(side.origin)
                    )
                    listener = progress.listener("" if len(labels) > 1 else f"{side.name} ", workspace.root)
                    run = prepare_tasks(workspace, selection, options, [listener], self._cancel)
                    batches[workspace] = held.enter_context(run)
            held.enter_context(batches[targets[-1][1]].alone())
            journals = {workspace: Journal(workspace.root) for workspace in batches}
            for journal in journals.values():
                journal.begin({})
            recorders = (
                Recorder(batches[own], _step(batches[own], label), series, journals[own].stdout_file(at))
                for at, (_, own, label) in enumerate(targets)
            )
            yield [held.enter_context(closing(recorder)) for recorder in recorders]


def _step(batch: Batch, label: str) -> Step:
    return next(step for step in batch.steps if step.task.label == label)


def _timed_change(verdict: Verdict) -> Change:
    base = (verdict.base_cpu if verdict.method == "duet" else verdict.base) or 0
    head, low, high = (base * (1 + change) for change in (verdict.change or 0, *(verdict.interval or (-1, 1e9))))
    return Change(base, head, (low, high), is_real=verdict.has_changed)
