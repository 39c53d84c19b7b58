"""Judging results that were measured at different times."""

import math
import shlex
from collections.abc import Mapping, Sequence

import msgspec

from crossrig_tasks.benchmark.results.records import Benchmark
from crossrig_tasks.benchmark.results.series import EXACT, DataPoint, SeriesKey
from crossrig_tasks.benchmark.verdicts.paired_statistics import Estimate, judge, risk_among
from crossrig_tasks.benchmark.verdicts.records import Subject, Verdict
from crossrig_tasks.benchmark.verdicts.thresholds import Thresholds

JUDGED = ("time", *EXACT)
FEWEST_POINTS, MOST_POINTS = 10, 40
DRIFT = 2.8
"""With no history, times within this factor of each other may be those of identical code."""
_SHARE_OF_FASTEST = 0.7


class Judge:
    def __init__(self, thresholds: Thresholds, past: Mapping[SeriesKey, Sequence[DataPoint]]) -> None:
        """`past` is each series' published points, the newest first."""
        self._thresholds = thresholds
        self._past = past
        self._risk = risk_among(1)
        self.warnings: dict[str, None] = {}

    def verdicts(self, bases: Mapping[SeriesKey, DataPoint], heads: Mapping[SeriesKey, DataPoint]) -> list[Verdict]:
        sides = [(bases.get(key), heads.get(key), point) for key, point in {**bases, **heads}.items()]
        every = [*bases.values(), *heads.values()]
        self._thresholds.check((_subject(one) for one in every if one.value), map(_subject, every))
        self._risk = risk_among(sum(point.metric == "time" for point in heads.values()))
        # A task that failed has one entry, in place of all its series.
        stopped = {(one.entry.label, one.device) for one in heads.values() if one.value is None and one.entry.label}
        stopped -= {(one.entry.label, one.device) for one in heads.values() if one.value is not None}
        return [
            self._verdict(base, head, point)
            for base, head, point in sides
            if point.metric in (JUDGED if base and head else ("time", "file_bytes"))
            and (head or (point.value is not None and (point.entry.label, point.device) not in stopped))
        ]

    def _verdict(self, base: DataPoint | None, head: DataPoint | None, either: DataPoint) -> Verdict:
        entry = either.entry
        found = Verdict(
            name=entry.name if either.metric == "time" else f"{entry.name} [{either.metric}]",
            id=entry.id,
            label=entry.label,
            metric=either.metric,
            device=either.device,
            environment=either.environment,
            emulated=either.results.emulated,
            base=base.value if base else None,
            head=head.value if head else None,
            verified=isinstance(entry, Benchmark) and entry.verified,
            gates=not any(side.results.experimental for side in (base, head) if side),
            base_commit=base.results.commit if base else None,
        )
        if head is None:
            return found.concluded("missing")
        if isinstance(entry, Benchmark) and head.value is None:
            if entry.status == "failed":
                return found.concluded("failed", entry.reason)
            return found.concluded(
                "inconclusive", f"it was {entry.status}: {entry.reason}", skipped=entry.status == "skipped"
            )
        if base is None or base.value is None or head.value is None:
            return found.concluded("new", "the base has no timing of it" if base else None)
        limit = self._thresholds.limit(_subject(head), head.metric)
        share = limit.share_of(base.value) if base.value else None
        found = msgspec.structs.replace(
            found, threshold=share, change=head.value / base.value - 1 if base.value else None
        )
        if head.metric == "time":
            return self._timing(found, base, head, math.log(head.value / base.value), share or 0)
        if abs(head.value - base.value) <= limit.amount_of(base.value):
            return found.concluded("unchanged")
        return found.concluded("regressed" if head.value > base.value else "improved")

    def _timing(self, found: Verdict, base: DataPoint, head: DataPoint, log: float, threshold: float) -> Verdict:
        if base.machine != head.machine:
            names = [side.results.device_description or side.results.device for side in (base, head)]
            self.warnings[f"The base ran on {names[0]}, and the head on another machine, {names[1]}."] = None
            return _unsure(found, "the two sides ran on unlike machines")
        if base.environment != head.environment:
            self.warnings[f"The base ran in {base.environment}, and the head in {head.environment}."] = None
        past = [one.value for one in self._past.get(head.key, ()) if one.value and one.machine == head.machine]
        if len(past) >= FEWEST_POINTS:
            from crossrig_tasks.benchmark.history.change_points import difference_by_chance

            margin = difference_by_chance(past[:MOST_POINTS][::-1], self._risk)
            estimate = Estimate.of_logs(log, log - margin, log + margin)
            verdict = judge(estimate, threshold)
            if verdict == "unchanged" or (verdict and _fastest_agree(base, head, log)):
                return found.with_estimate(estimate).concluded(verdict)
            return _unsure(found.with_estimate(estimate), "the noise is too large to tell")
        if abs(log) > math.log(DRIFT) and _apart(base, head) and abs(math.expm1(log)) > threshold:
            return found.concluded("regressed" if log > 0 else "improved")
        reason = f"with fewer than {FEWEST_POINTS} published results, such a difference could be drift"
        return _unsure(found, reason)


def _subject(point: DataPoint) -> Subject:
    return Subject(point.entry.name, point.device)


def _apart(base: DataPoint, head: DataPoint) -> bool:
    """Whether the fastest repetition of each run of one side was slower than that of every run of the other."""
    ours, theirs = ([min(run) for run in getattr(side.entry, "runs_ns", ())] for side in (base, head))
    return bool(max(ours) < min(theirs) or max(theirs) < min(ours))


def _fastest_agree(base: DataPoint, head: DataPoint, log: float) -> bool:
    """A busy machine slows most repetitions. Slower code slows the fastest too."""
    before, after = (min(map(min, getattr(side.entry, "runs_ns", ()))) for side in (base, head))
    return math.log(after / before) / log > _SHARE_OF_FASTEST


def _unsure(found: Verdict, reason: str) -> Verdict:
    label = shlex.quote(found.label) if found.label and found.label.startswith("//") else "PATTERN"
    command = f"crossrig ab --base {(found.base_commit or 'REF')[:12]} {label}"
    return found.concluded("inconclusive", reason, command=command)
