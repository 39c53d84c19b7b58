"""Which differences between two sides' profiles are real. docs/concepts/profiles.md gives the method.

Only shares are taken from a profile, since a profiled run is slowed by the profiler and by the machine's noise.
The cost of an iteration, which they are shares of, comes from the verdict.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, median, variance
from typing import Literal, NamedTuple

from crossrig_tasks.benchmark.profile.matching import Key

Shares = Mapping[Key, float]
_DEVIATIONS = 4.0
"""A difference of fewer standard errors than this is noise."""
_LEAST_OF_COST, _LEAST_OF_CHANGE = 0.002, 0.005
_DOMINANT = 2 / 3
_EVEN_OF_CHANGE, _EVEN_OF_COST = 0.25, 0.03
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


class Difference(NamedTuple):
    key: Key
    base: float
    head: float


class Differences(NamedTuple):
    real: list[Difference]
    """Those in the direction of the change come first, and the larger before the smaller."""
    why_none: Literal["even", "noise"] | None = None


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
    base: Sequence[Shares], head: Sequence[Shares], change: Change, *, is_whole: bool, has_setup: bool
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
    moved = sum(max(direction * shift.sure, 0) for shift in shifts.values())
    if change.is_real and moved < min(_EVEN_OF_CHANGE * abs(total) / (change.head or 1), _EVEN_OF_COST):
        return _without_a_shift(shifts, change, real if has_setup else None)
    real.sort(key=lambda one: (direction * (one.head - one.base) < 0, -abs(one.head - one.base)))
    return Differences(real, None if real or not change.is_real else "noise")


def _without_a_shift(shifts: Mapping[Key, _Shift], change: Change, diluted: list[Difference] | None) -> Differences:
    """All has changed in proportion. `diluted` are the differences of a profile whose set-up may hide a shift."""
    if diluted is not None:
        return Differences(sorted(diluted, key=lambda one: -abs(one.head - one.base)), None if diluted else "noise")
    key, largest = max(shifts.items(), key=lambda item: item[1].base)
    if min(largest.base, largest.head) >= _DOMINANT:
        return Differences([Difference(key, largest.base * change.base, largest.head * change.head)])
    would_show = abs(change.head / change.base - 1) * (1 - largest.base) > _DEVIATIONS * largest.error
    return Differences([], "even" if would_show else "noise")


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
