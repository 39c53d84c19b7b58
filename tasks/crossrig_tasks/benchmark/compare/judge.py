"""Judging results that were measured at different times."""

import math
import shlex
from collections.abc import Mapping, Sequence

import msgspec

from crossrig_tasks.benchmark.formats.sample import Reading
from crossrig_tasks.benchmark.results.metrics import (
    FILE_BYTES,
    INSTRUCTIONS,
    OF_MODULES,
    PEAK_MEMORY,
    TIME,
    as_asked_for,
)
from crossrig_tasks.benchmark.results.records import Benchmark
from crossrig_tasks.benchmark.results.series import DataPoint, SeriesKey
from crossrig_tasks.benchmark.verdicts.paired_statistics import Estimate, judge, log_ratio, risk_among, span
from crossrig_tasks.benchmark.verdicts.records import Subject, Verdict
from crossrig_tasks.benchmark.verdicts.thresholds import Thresholds

FEWEST_POINTS, MOST_POINTS = 10, 40
DRIFT = 2.8
"""With no history, times within this factor of each other may be those of identical code."""
_SHARE_OF_FASTEST = 0.7
_FEWEST_REPEATS = 3
_TOO_NOISY = "the noise is too large to tell"
_WITHOUT_DRIFT = (INSTRUCTIONS, PEAK_MEMORY)
"""These may vary from run to run, but not with the machine's speed on the day."""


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
        if all(one.value is not None for one in heads.values()):  # What has failed might have had any.
            self._thresholds.require_metrics({one.metric for one in every})
        measured = ((_subject(one), one.metric) for one in every if one.value is not None)
        self._thresholds.check(measured, map(_subject, every))
        self._risk = risk_among(sum(self._is_judged(one) and one.metric not in OF_MODULES for one in heads.values()))
        # A task that failed has one entry, in place of all its series.
        stopped = {(one.entry.label, one.device) for one in heads.values() if one.value is None and one.entry.label}
        stopped -= {(one.entry.label, one.device) for one in heads.values() if one.value is not None}
        return [
            self._verdict(base, head, point)
            for base, head, point in sides
            if self._is_judged(point)
            and ((base and head) or point.is_listed or point.metric in (TIME, FILE_BYTES, *self._thresholds.metrics))
            and (head or (point.value is not None and (point.entry.label, point.device) not in stopped))
        ]

    def _is_asked_for(self, point: DataPoint) -> bool:
        """What has failed has no other metric than time."""
        usual = point.metric in OF_MODULES and not point.device and not self._thresholds.metrics
        return usual or point.value is None or self._thresholds.asks_for(_subject(point), point.metric)

    def _is_judged(self, point: DataPoint) -> bool:
        """What has no time is shown by its other metrics."""
        is_untimed = isinstance(point.entry, Benchmark) and point.entry.is_untimed
        return self._is_asked_for(point) or (is_untimed and not self._thresholds.metrics)

    def _verdict(self, base: DataPoint | None, head: DataPoint | None, either: DataPoint) -> Verdict:
        entry = either.entry
        found = Verdict(
            name=entry.name,
            id=entry.id,
            label=entry.label,
            method="history",
            device=either.device,
            environment=either.environment,
            emulated=either.results.emulated,
            base=base.value if base else None,
            head=head.value if head else None,
            verified=isinstance(entry, Benchmark) and entry.verified,
            gates=not any(side.results.experimental for side in (base, head) if side),
            base_commit=base.results.commit if base else None,
        ).of_metric(as_asked_for(either.metric), asked=self._is_asked_for(either))
        if either.value is not None:
            found = self._thresholds.describe(found, base.reading if base else None, either.reading)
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
        threshold = self._thresholds.limit(found).share_of(base.value)
        change = span(base.reading.values, head.reading.values)
        if base.value:
            found = msgspec.structs.replace(found, threshold=threshold, change=change.change)
        if _repeats(base.reading) and _repeats(head.reading):
            return found.concluded(judge(found.oriented(change), threshold) or "inconclusive", method="exact")
        if head.metric in _WITHOUT_DRIFT and _has_range(base.reading) and _has_range(head.reading):
            found = msgspec.structs.replace(found.with_estimate(change), method="range")
            return found.concluded(verdict) if (verdict := judge(change, threshold)) else _unsure(found, _TOO_NOISY)
        if min(*base.reading.values, *head.reading.values) <= 0:
            return _unsure(found, "it varies, and is not always above 0")
        return self._by_history(found, base, head, log_ratio(base.value, head.value), threshold)

    def _by_history(self, found: Verdict, base: DataPoint, head: DataPoint, log: float, threshold: float) -> Verdict:
        if base.machine != head.machine:
            names = [side.results.device_description or side.results.device for side in (base, head)]
            self.warnings[f"The base ran on {names[0]}, and the head on another machine, {names[1]}."] = None
            return _unsure(found, "the two sides ran on unlike machines")
        if base.environment != head.environment:
            self.warnings[f"The base ran in {base.environment}, and the head in {head.environment}."] = None
        like = (one for one in self._past.get(head.key, ()) if one.machine == head.machine)
        past = [one.value for one in like if one.value and one.value > 0 and one.reading.unit == found.unit]
        if len(past) >= FEWEST_POINTS:
            from crossrig_tasks.benchmark.history.change_points import difference_by_chance

            margin = difference_by_chance(past[:MOST_POINTS][::-1], self._risk)
            estimate = Estimate.of_logs(log, log - margin, log + margin)
            verdict = judge(found.oriented(estimate), threshold)
            if verdict == "unchanged" or (verdict and _fastest_agree(base, head, log)):
                return found.with_estimate(estimate).concluded(verdict)
            return _unsure(found.with_estimate(estimate), _TOO_NOISY)
        if abs(log) > math.log(DRIFT) and _apart(base, head) and abs(math.expm1(log)) > threshold:
            return found.concluded("regressed" if found.worsening.change > 0 else "improved")
        reason = f"with fewer than {FEWEST_POINTS} published results, such a difference could be drift"
        return _unsure(found, reason)


def _subject(point: DataPoint) -> Subject:
    return Subject(point.entry.name, point.device)


def _runs(point: DataPoint) -> list[list[float]]:
    if point.metric == TIME and isinstance(point.entry, Benchmark):
        return point.entry.runs_ns
    return [[value] for value in point.reading.values]


def _repeats(reading: Reading) -> bool:
    return reading.exact or (len(reading.values) >= _FEWEST_REPEATS and len(set(reading.values)) == 1)


def _has_range(reading: Reading) -> bool:
    return reading.exact or len(reading.values) >= _FEWEST_REPEATS


def _apart(base: DataPoint, head: DataPoint) -> bool:
    """Whether the fastest repetition of each run of one side was slower than that of every run of the other."""
    ours, theirs = ([min(run) for run in _runs(side)] for side in (base, head))
    return bool(max(ours) < min(theirs) or max(theirs) < min(ours))


def _fastest_agree(base: DataPoint, head: DataPoint, log: float) -> bool:
    """A busy machine slows most repetitions. Slower code slows the fastest too."""
    before, after = (min(map(min, _runs(side))) for side in (base, head))
    return log_ratio(before, after) / log > _SHARE_OF_FASTEST


def _unsure(found: Verdict, reason: str) -> Verdict:
    label = shlex.quote(found.label) if found.label and found.label.startswith("//") else "PATTERN"
    metric = "" if found.metric == TIME else f" --metric {shlex.quote(found.metric)}"
    command = f"crossrig ab --base {(found.base_commit or 'REF')[:12]}{metric} {label}"
    return found.concluded("inconclusive", reason, command=command)
