"""Which differences between two sides' profiles are real. docs/concepts/profiles.md gives the method.

Only shares are taken from a profile, since a profiled run is slowed by the profiler and by the machine's noise.
The cost of an iteration, which they are shares of, comes from the verdict.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, median, variance
from typing import NamedTuple

from crossrig_tasks.benchmark.profile.matching import Key
from crossrig_tasks.benchmark.verdicts.records import Cause
from crossrig_tasks.program_api.profiles import Frame

Shares = Mapping[Key, float]
_DEVIATIONS = 4.0
"""A difference of fewer standard errors than this is noise."""
_LEAST_OF_COST, _LEAST_OF_CHANGE = 0.002, 0.005
_DOMINANT = 2 / 3
_EVEN_OF_CHANGE, _EVEN_OF_COUNT, _EVEN_OF_COST = 0.25, 0.05, 0.03
_MOST_HIDDEN = 0.75
"""A change is called even only if no one function could account for this much of it."""
_COMMON = 0.005
"""What has at least this share tells how much shares vary."""


class Change(NamedTuple):
    """Of the cost of an iteration."""

    base: float
    head: float
    interval: tuple[float, float] | None = None
    """The least and the most that the head's may be."""
    resolution: float = 0
    is_real: bool = True

    def cause(self, frame: Frame, base: float, head: float) -> Cause:
        share = (head - base) / (self.head - self.base) if self.head != self.base else None
        return Cause(frame.name, round(base, 6), round(head, 6), share, frame.file, frame.detail)


class Difference(NamedTuple):
    key: Key
    base: float
    head: float


class Differences(NamedTuple):
    real: list[Difference]
    """Those in the direction of the change come first, and the larger before the smaller."""
    is_even: bool = False
    """Whether everything has surely changed in proportion."""


class _Shift(NamedTuple):
    """One key's mean shares, and the standard error of their difference."""

    base: float
    head: float
    error: float

    @property
    def sure(self) -> float:
        """Their difference, or 0 if that may be noise."""
        return self.head - self.base if abs(self.head - self.base) > _DEVIATIONS * self.error else 0


def differences(
    base: Sequence[Shares],
    head: Sequence[Shares],
    change: Change,
    *,
    is_whole: bool,
    has_setup: bool,
    may_be_even: bool,
) -> Differences:
    """Each side has one run if the profiles are exact, and otherwise several.

    A profile that is not of whole iterations may hold costs that do not grow with them. Scaling makes those seem to
    change, so there a difference counts only if the share has moved in the same direction.
    """
    shifts, total = _shifts(base, head), change.head - change.base
    least = max(change.resolution, _LEAST_OF_CHANGE * abs(total), _LEAST_OF_COST * change.base if len(base) > 1 else 0)
    real = []
    for key, shift in shifts.items():
        found = Difference(key, shift.base * change.base, shift.head * change.head)
        growth = found.head - found.base
        low, high = (shift.head * cost - found.base for cost in change.interval or (change.head, change.head))
        is_sure = max(low, -high) > _DEVIATIONS * shift.error * min(change.base, change.head)
        if is_sure and abs(growth) > least and (is_whole or growth * shift.sure > 0):
            real.append(found)
    direction = math.copysign(1, total)
    real.sort(key=lambda one: (direction * (one.head - one.base) < 0, -abs(one.head - one.base)))
    moved = sum(max(direction * shift.sure, 0) for shift in shifts.values())
    allowed = (_EVEN_OF_CHANGE if len(base) > 1 else _EVEN_OF_COUNT) * abs(total) / (change.head or 1)
    if may_be_even and not has_setup and moved < min(allowed, _EVEN_OF_COST):
        return _in_proportion(shifts, change)
    return Differences(real)


def _in_proportion(shifts: Mapping[Key, _Shift], change: Change) -> Differences:
    """No share has surely moved. That says something only if the profiles are precise enough to have shown it."""
    key, largest = max(shifts.items(), key=lambda item: item[1].base)
    found, total = Difference(key, largest.base * change.base, largest.head * change.head), change.head - change.base
    direction, scale = math.copysign(1, total), max(change.base, change.head)
    if min(largest.base, largest.head) >= _DOMINANT:
        has_grown = direction * (found.head - found.base) > _DEVIATIONS * largest.error * scale
        return Differences([found] if has_grown else [])

    def may_hide_it(shift: _Shift) -> bool:
        most = direction * (shift.head - shift.base) + _DEVIATIONS * shift.error
        return most * scale > _MOST_HIDDEN * abs(total) * (1 - shift.base)

    return Differences([], is_even=not any(map(may_hide_it, shifts.values())))


def _shifts(base: Sequence[Shares], head: Sequence[Shares]) -> dict[Key, _Shift]:
    """A few runs say little about one key's variance. So none is taken to vary less than keys usually do."""
    keys = dict.fromkeys(key for run in (*base, *head) for key in run)
    runs = {key: [[run.get(key, 0) for run in side] for side in (base, head)] for key in keys}
    means = {key: (fmean(sides[0]), fmean(sides[1])) for key, sides in runs.items()}
    if min(len(base), len(head)) == 1:
        return {key: _Shift(*means[key], 0) for key in keys}
    own = {key: sum(variance(side) / len(side) for side in sides) for key, sides in runs.items()}
    binomial = {key: fmean(means[key]) * (1 - fmean(means[key])) for key in keys}
    usual = median([own[key] / binomial[key] for key in keys if binomial[key] > _COMMON] or [0])
    return {key: _Shift(*means[key], math.sqrt(max(own[key], usual * binomial[key]))) for key in keys}
