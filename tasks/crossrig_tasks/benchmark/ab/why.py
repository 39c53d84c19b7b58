"""`--why`: profiling both sides of each benchmark that has changed, after the timing and apart from it."""

import argparse
import itertools
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from crossrig.api import Cancel, Cancelled, CrossrigError, Listener, Workspace
from crossrig_tasks.benchmark.ab.progress import CombinedProgress
from crossrig_tasks.benchmark.ab.sides import Sides, id_of
from crossrig_tasks.benchmark.profile.differences import Change
from crossrig_tasks.benchmark.profile.explanation import Findings, ProfiledSide, counted_change, explain
from crossrig_tasks.benchmark.profile.files import write_files
from crossrig_tasks.benchmark.profile.planning import ProfilePlans, add_profiler
from crossrig_tasks.benchmark.profile.recording import record_in_turns
from crossrig_tasks.benchmark.profile.runs import NoProfile, TaskRuns
from crossrig_tasks.benchmark.profile.session import PlannedTask, prepared
from crossrig_tasks.benchmark.profile.waiting import Wait, waits
from crossrig_tasks.benchmark.results.metrics import BYTES, FILE_BYTES, INSTRUCTIONS, OF_MODULES, TIME, unit_of
from crossrig_tasks.benchmark.verdicts.records import ProfileSummary, Verdict

_LEAST_SECONDS, _MOST_SECONDS = 6, 24
_FEWEST_RUNS, _USAGE_RUNS = 4, 3
_SIDES = ("base", "head")
_Runs = Mapping[PlannedTask, TaskRuns]


class _Subject(NamedTuple):
    """A verdict that is to be explained."""

    verdict: Verdict
    series: str
    timed: list[PlannedTask]
    """The base's task and the head's, as they were measured."""
    metric: str
    profiled: list[PlannedTask]


def add_why_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--why", action="store_true", help="profile what has changed, and name the causes")
    parser.add_argument("--why-all", action="store_true", help="the same, also for what has not changed")
    add_profiler(parser)


class Explainer:
    def __init__(self, sides: Sides, arguments: argparse.Namespace, cancel: Cancel, root: Path) -> None:
        """`root` is the user's own checkout, which gets the flame graphs."""
        self._sides, self._arguments, self._cancel, self._root = sides, arguments, cancel, root
        self._plans = ProfilePlans(arguments.profiler)
        self._found: dict[int, Verdict] = {}
        self._waits: dict[int, list[Wait]] = {}
        self._seconds: dict[int, float] = {}

    def explained(self, verdicts: Sequence[Verdict], *, everything: bool = False) -> list[Verdict]:
        """No verdict is lost, whatever goes wrong. After an interrupt, the rest are as they were."""
        self._found, subjects = dict(enumerate(verdicts)), {}
        with suppress(Cancelled):
            for at, verdict in enumerate(verdicts):
                if verdict.has_changed or (everything and verdict.pairs):
                    with self._noting_failure([at]):
                        subjects[at] = self._subject(verdict)
            # A duet's guards have ruled waiting out.
            self._find_waits(
                {at: one for at, one in subjects.items() if one.metric == TIME and one.verdict.method != "duet"}
            )
            for metric in dict.fromkeys(one.metric for one in subjects.values()):
                self._profile({at: one for at, one in subjects.items() if one.metric == metric})
        return list(self._found.values())

    def _subject(self, verdict: Verdict) -> _Subject:
        base, head, matches = self._sides
        match = next(match for match in matches if match.head == verdict.label)
        timed = [
            PlannedTask(side.workspace, label or "", bool(side.origin))
            for side, label in ((base, match.base), (head, match.head))
        ]
        series = verdict.id.removeprefix(id_of(head.workspace.plan.tasks[match.head or ""])).removeprefix("/")
        for metric in _metrics_to_profile(verdict):
            if len(profiled := [one for task in timed if (one := self._plans.find(task, metric))]) == len(timed):
                return _Subject(verdict, series, timed, metric, profiled)
        raise NoProfile(f"There is no breakdown of {verdict.metric}")

    def _find_waits(self, subjects: Mapping[int, _Subject]) -> None:
        if not subjects:
            return
        with self._noting_failure(subjects), self._prepared(one.timed for one in subjects.values()) as runs:
            for at, subject in subjects.items():
                began = time.monotonic()
                with suppress(NoProfile):  # The profiled run will say what is wrong.
                    rounds = zip(*(runs[task].of(subject.series) for task in subject.timed), strict=True)
                    usages = ([run.taken.usage for run in both] for both in itertools.islice(rounds, _USAGE_RUNS))
                    self._waits[at] = list(waits(usages, _timed_change(subject.verdict)))
                self._seconds[at] = time.monotonic() - began

    def _profile(self, subjects: Mapping[int, _Subject]) -> None:
        with self._noting_failure(subjects), self._prepared(one.profiled for one in subjects.values()) as runs:
            for at, subject in subjects.items():
                with self._noting_failure([at]):
                    began = time.monotonic() - self._seconds.get(at, 0)
                    sides = [runs[task] for task in subject.profiled]
                    found = _findings(subject, sides, self._waits.get(at, []), began)
                    self._found[at] = self._report(subject, found, sides[-1].measurement.profiler, began)

    def _report(self, subject: _Subject, found: Findings, profiler: str | None, began: float) -> Verdict:
        verdict, unit = subject.verdict, unit_of(subject.metric)
        files = write_files(self._root, verdict.name, dict(zip(_SIDES, found.costs, strict=True)), unit, found.causing)
        notes = [*found.notes, *files.notes]
        if subject.metric != verdict.metric:
            base, head = (sum(costs.values()) for costs in found.costs)
            notes.append(f"These are parts of its {subject.metric}, which went from {base:,.0f} to {head:,.0f}")
        summary = ProfileSummary(
            profiler=profiler,
            metric=subject.metric,
            unit=unit,
            notes=notes,
            sections=found.sections,
            heaviest=found.heaviest and dict(zip(_SIDES, found.heaviest, strict=True)),
            flame_graph=files.flame_graph,
            speedscope=files.speedscope,
            seconds=round(time.monotonic() - began, 1),
        )
        return replace(verdict, causes=found.causes, profile=summary)

    @contextmanager
    def _prepared(self, pairs: Iterable[Sequence[PlannedTask]]) -> Iterator[_Runs]:
        base, head, _ = self._sides
        with closing(CombinedProgress(head.workspace, quiet=True)) as progress:

            def listener(workspace: Workspace) -> Listener:
                side = base if workspace.root == base.workspace.root else head
                return progress.listener("" if base.workspace is head.workspace else f"{side.name} ", workspace.root)

            with prepared(itertools.chain(*pairs), self._arguments, self._cancel, listener) as runs:
                yield runs

    @contextmanager
    def _noting_failure(self, places: Iterable[int]) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            raise
        except Exception as error:  # A plugin's profiler may raise anything.
            is_expected = isinstance(error, NoProfile | CrossrigError)
            note = " ".join(str(error).split()).rstrip(".") if is_expected else f"Profiling failed: {error!r}"
            for at in (at for at in places if not self._found[at].profile):
                causes = [wait.cause(_timed_change(self._found[at])) for wait in self._waits.get(at, [])]
                summary = ProfileSummary(unit=self._found[at].unit, notes=[note])
                self._found[at] = replace(self._found[at], causes=causes, profile=summary)


def _metrics_to_profile(verdict: Verdict) -> list[str]:
    """The first that both sides allow is used."""
    if verdict.metric == TIME:
        return [INSTRUCTIONS, TIME] if verdict.emulated else [TIME]
    if verdict.metric in OF_MODULES and verdict.unit == BYTES:
        return [FILE_BYTES]
    return [INSTRUCTIONS] if verdict.metric == INSTRUCTIONS else []


def _findings(subject: _Subject, sides: Sequence[TaskRuns], waited: Sequence[Wait], began: float) -> Findings:
    verdict = subject.verdict
    deadline = began + (_MOST_SECONDS if verdict.has_changed else 2 * _LEAST_SECONDS)
    for profiles in record_in_turns(sides, subject.series, deadline, fewest=_FEWEST_RUNS):
        base, head = (
            ProfiledSide(side.measurement.profiler or "", its) for side, its in zip(sides, profiles, strict=True)
        )
        change = _timed_change(verdict) if subject.metric == TIME else counted_change(base, head, verdict.has_changed)
        found = explain(base, head, change, unit_of(subject.metric), waited)
        if found.is_complete and time.monotonic() > began + _LEAST_SECONDS:
            break
    return found


def _timed_change(verdict: Verdict) -> Change:
    base = (verdict.base_cpu if verdict.method == "duet" else verdict.base) or 0
    head, low, high = (base * (1 + change) for change in (verdict.change or 0, *(verdict.interval or (-1, 1e9))))
    return Change(base, head, (low, high), is_real=verdict.has_changed)
