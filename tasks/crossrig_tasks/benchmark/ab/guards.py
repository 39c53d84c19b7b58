"""The checks that keep a duet from being misled. docs/concepts/measurement.md says what each is for.

A guard gives the reason to measure in turns, or CLEAR, or OPEN while it needs another pair of runs alone.
"""

import math
from collections.abc import Iterable, Sequence
from enum import Enum
from statistics import fmean, median
from typing import NamedTuple

from crossrig_tasks.benchmark.verdicts.paired_statistics import Decision, estimate, judge
from crossrig_tasks.program_api.measuring.usage import Usage

_TO_CLEAR, _TO_TRIP, _MOST_PAIRS = 2.5, 3.0, 24
_LEAST_WAITING, _LEAST_DISAGREEMENT = 0.02, 0.1
_MOST_UNEVEN = 1.5
_LEAST_COVERED = 0.7
_FEWEST_ALONE = _FEWEST_DUETS = 3
_LEAST_PARALLELISM, _FEWEST_BLOCKINGS = 1.2, 3
_RISK = 0.01
NO_CPU_TIME = "its harness reports no CPU time"


class State(Enum):
    OPEN = "open"
    CLEAR = "clear"


Finding = State | str


class DuetTimes(NamedTuple):
    """One side's, of one series in one duet."""

    wall: float
    cpu: float
    usage: Usage
    """That of its whole command."""


def waiting(usages: Sequence[tuple[Usage, Usage]], threshold: float, series: int) -> Finding:
    """Whether the sides turn CPU time into wall time alike. `usages` are of runs alone.

    They cover all of a command's series, of which only one may have changed.
    """
    changes = [math.log(_wall_over_cpu(head) / _wall_over_cpu(base)) for base, head in usages]
    tolerance = math.log1p(max(threshold, _LEAST_WAITING) / series)
    found = [_exceeds(direction * change / tolerance for change in changes) for direction in (1, -1)]
    if not any(found):
        if None in found:
            return State.OPEN
        return "one side's threads block far more often" if _contends(usages) else State.CLEAR
    of_cores = median(math.log(base.parallelism / head.parallelism) for base, head in usages)
    is_cores = abs(of_cores) > abs(median(changes)) / 2
    return f"the sides differ in {'how many cores they use' if is_cores else 'how long they wait'}"


def agreement(alone: Sequence[tuple[float, float]], in_duets: float, verdict: Decision, threshold: float) -> Finding:
    """Whether the times of runs alone bear out the duets' change."""
    tolerance = max(threshold, _LEAST_DISAGREEMENT)
    found = _contradicts(alone, in_duets, verdict, tolerance, needs_proof=True)
    return State.OPEN if found is None else "runs alone disagree with runs on a shared core" if found else State.CLEAR


def waiting_of_series(
    wall_over_cpu: Sequence[tuple[float, float]],
    usages: Sequence[tuple[Usage, Usage]],
    verdict: Decision,
    threshold: float,
) -> Finding:
    """As `waiting`, by a harness's own times of runs alone, which its set-up does not dilute.

    Those are noisy. So proof is demanded only if one side's command has blocked more often than the other's every time.
    """
    base, head = ([usage.blockings for usage in side] for side in zip(*usages, strict=True))
    is_suspect = max(base) < min(head) or max(head) < min(base)
    tolerance = max(threshold, _LEAST_WAITING if is_suspect else _LEAST_DISAGREEMENT)
    found = _contradicts(wall_over_cpu, 0, verdict, tolerance, needs_proof=is_suspect)
    return State.OPEN if found is None else "the sides differ in how long they wait" if found else State.CLEAR


def coverage(duets: Sequence[tuple[DuetTimes, DuetTimes]], threshold: float) -> Finding:
    """For a harness: whether the sides ran together, and the CPU time that it reports is all of the series' work.

    On one core, both sides' wall times are stretched alike. So there they are a check on the CPU times.
    """
    if len(duets) < _FEWEST_DUETS:
        return State.CLEAR
    if abs(median(math.log(head.usage.cpu_ns / base.usage.cpu_ns) for base, head in duets)) > math.log(_MOST_UNEVEN):
        return "one side goes on for long after the other has ended"
    covered = (
        median(one.cpu / one.wall * one.usage.wall_ns / one.usage.cpu_ns for one in side)
        for side in zip(*duets, strict=True)
    )
    unseen = estimate([math.log(head.wall / head.cpu * base.cpu / base.wall) for base, head in duets], _RISK)
    if min(covered) < _LEAST_COVERED or judge(unseen, max(threshold, _LEAST_WAITING)) in ("regressed", "improved"):
        return "the CPU time that it reports leaves out some of its time, such as waits or other threads' work"
    return State.CLEAR


def _contradicts(
    pairs: Sequence[tuple[float, float]], expected: float, verdict: Decision, tolerance: float, *, needs_proof: bool
) -> bool | None:
    """Whether their change is not the expected one, in a way that would alter the verdict. None until it can tell.

    Noise only slows a run, so each side's lowest are compared. How far those lie apart says whether they have met a
    quiet moment yet.
    """
    if len(pairs) < _FEWEST_ALONE:
        return None
    base, head = (sorted(map(math.log, side)) for side in zip(*pairs, strict=True))
    lowest = max(2, len(pairs) // 3)
    beyond = fmean(head[:lowest]) - fmean(base[:lowest]) - math.log1p(expected)
    excess = {"unchanged": abs(beyond), "regressed": -beyond, "improved": beyond}[verdict] - math.log1p(tolerance)
    doubt = (base[2] - base[0] + head[2] - head[0]) / 2 if len(pairs) < _MOST_PAIRS else 0
    if excess > doubt:
        return True if len(pairs) >= 2 * _FEWEST_ALONE else None
    return None if needs_proof and excess > -doubt else False


def _contends(usages: Sequence[tuple[Usage, Usage]]) -> bool:
    """When every core is taken, threads seldom run together, so a lock costs them little. They still block on it."""
    base, head = ([usage.blockings for usage in side] for side in zip(*usages, strict=True))
    is_parallel = any(usage.parallelism > _LEAST_PARALLELISM for pair in usages for usage in pair)
    return is_parallel and max(min(head) - 2 * max(base), min(base) - 2 * max(head)) > _FEWEST_BLOCKINGS


def _wall_over_cpu(usage: Usage) -> float:
    """As it would be on an idle machine."""
    return (usage.blocked_ns or 0) / max(usage.cpu_ns, 1) + 1 / usage.parallelism


def _exceeds(values: Iterable[float]) -> bool | None:
    """A sequential test of whether they lie about 2 rather than about 0. No outlier counts for more than those."""
    evidence = 0.0
    for number, value in enumerate(values, 1):
        evidence += min(max(value - 1, -1), 1)
        if evidence <= -_TO_CLEAR:
            return False
        if evidence >= _TO_TRIP or number == _MOST_PAIRS:
            return True
    return None
