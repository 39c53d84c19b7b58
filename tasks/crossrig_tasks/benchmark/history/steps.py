"""The steps of one series: where each lies, how large it is, and how far it stands out from the series' own noise."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage, special

from crossrig_tasks.benchmark.history.change_points import optimal_partition

_SHORTEST = 3
"""Fewer results away from a level, and then back, are outliers."""
_BRIEF, _FOR_BRIEF = 10, 2
"""A machine is often slow for a while. So a level that is left again within 10 results must stand out twice as far."""
_LASTING, _FOR_CERTAIN = 5, 1.5
"""A step is certain with 5 results on each side, if it is 1.5 times as large as it must be to be suspected."""
_NEAR = 100
_MARGIN, _FOR_TREND = 4, 6
"""In deviations: how much better than a line a step must fit, and how far a line must rise."""
_LEAST_LIKELY = 1 / 50
_TAILS = 5
"""The degrees of freedom of the t-distribution that stands for the noise."""


class Step(NamedTuple):
    """`first` to `last` are the results that may be the first at the new level, and `at` is the likeliest."""

    at: int
    first: int
    last: int
    before: float
    after: float
    is_certain: bool = True
    is_gradual: bool = False
    """A straight line fits as well. It then lies anywhere in its two levels."""


class Fit(NamedTuple):
    steps: list[Step]
    noise: float = 0
    """The standard deviation about the levels."""


def exact_steps(values: Any, smallest: Any) -> Fit:
    """Each change of over `smallest`, which may be an array."""
    places = map(int, np.flatnonzero(np.abs(np.diff(values)) > smallest) + 1)
    return Fit([Step(at, at, at, float(values[at - 1]), float(values[at])) for at in places])


def noisy_steps(values: Any, smallest: float) -> Fit:
    """`smallest` is the least step that counts."""
    if len(values) <= _SHORTEST:
        return Fit([])
    edges = _pruned(values, _candidates(values, smallest), smallest)
    levels = itertools.pairwise(edges)
    edges = sorted([*edges, *((start + end) // 2 for start, end in levels if _has_trend(values[start:end], smallest))])
    noise, steps = _Noise(values, edges, smallest), []
    for place in range(1, len(edges) - 1):
        start, end = edges[place - 1], edges[place + 1]
        edges[place], first, last = _located(values, start, edges[place], end, noise.deviation)
        before, after = values[start : edges[place]], values[edges[place] : end]
        is_certain = min(len(before), len(after)) >= _LASTING and noise.prominence(before, after) >= _FOR_CERTAIN
        step = Step(edges[place], first, last, float(np.median(before)), float(np.median(after)), is_certain)
        gradual = step._replace(first=start + 1, last=end - 1, is_certain=False, is_gradual=True)
        steps.append(gradual if _is_gradual(before, after, noise.deviation) else step)
    return Fit(steps, noise.deviation)


def _candidates(values: Any, smallest: float) -> list[int]:
    """The edges of more levels than there are. Smoothing hides the first and last few results, so each gets its own."""
    count, scale = len(values), max(float(np.median(np.abs(np.diff(values)))), smallest / 2)
    smooth = ndimage.median_filter(values - values[0], size=2 * _SHORTEST - 1, mode="nearest")
    edges = optimal_partition(smooth / scale, 4 * math.log(count))
    for place in range(1, len(edges) - 1):
        start, edge, end = edges[place - 1 : place + 2]
        edges[place] = _located(values, start, edge, end, scale)[0]
    return sorted({*edges, *range(_SHORTEST + 1), *range(count - _SHORTEST, count)})


def _pruned(values: Any, edges: list[int], smallest: float) -> list[int]:
    """Without the weakest edge, again and again, until all stand out."""
    while len(edges) > 2:
        noise, levels = _Noise(values, edges, smallest), np.split(values, edges[1:-1])
        scores = np.array([noise.prominence(*pair) for pair in itertools.pairwise(levels)])
        needed = np.ones(len(scores))
        for place, level in enumerate(levels[1:-1] if scores.min() >= 1 else ()):
            if len(level) < _BRIEF:
                weaker = place + scores[place : place + 2].argmin()
                needed[weaker] = math.inf if len(level) < _SHORTEST else max(needed[weaker], _FOR_BRIEF)
        if (scores >= needed).all():
            break
        del edges[1 + int((scores / needed).argmin())]
    return edges


class _Noise:
    def __init__(self, values: Any, edges: Sequence[int], smallest: float) -> None:
        residuals = np.concatenate([level - np.median(level) for level in np.split(values, edges[1:-1])])
        freedom = max(len(values) - len(edges) + 1, 1)
        bound = 3 * np.sort(np.abs(residuals))[int(0.9 * len(values))]  # One wild result must not hide every step.
        residuals = np.clip(residuals, -bound, bound)
        self.deviation = max(math.sqrt(residuals @ residuals / freedom), smallest / 10)
        self._allowance = float(special.stdtrit(freedom, 0.99) / special.ndtri(0.99))
        self._smallest = smallest

    def prominence(self, before: Any, after: Any) -> float:
        """The step between two levels, over the least that is suspected.

        That is 5 deviations for one result, 3.2 for three, and 2 for a hundred. More results help little, since a
        machine drifts. Of a side with two results, the one nearer to the other side counts.
        """
        fewest, sides = min(len(before), len(after)), (before[-_NEAR:], after[:_NEAR])
        earlier, later = (side if len(side) < _SHORTEST else np.median(side, keepdims=True) for side in sides)
        deviations = (1.7 + 1.3 * min(1, 25 / fewest) + 2 / fewest**2) * self._allowance
        return float(np.abs(earlier[:, None] - later).min() / max(deviations * self.deviation, self._smallest))


def _is_gradual(before: Any, after: Any, deviation: float) -> bool:
    """A step has the advantage that its place was chosen to fit."""
    if min(len(before), len(after)) < _LASTING:
        return False
    about_levels = sum(np.abs(level - np.median(level)).sum() for level in (before, after))
    return bool(np.abs(_line(np.concatenate([before, after]))[1]).sum() < about_levels + _MARGIN * deviation)


def _has_trend(level: Any, smallest: float) -> bool:
    """No step stands out from a steady slope, since the slope counts as noise."""
    if len(level) < 2 * _BRIEF:
        return False
    rise, residuals = _line(level)
    return bool(abs(rise) > max(_FOR_TREND * residuals.std(), 2 * smallest))


def _line(values: Any) -> tuple[float, Any]:
    """How far a straight line through them rises, and their residuals."""
    places = np.linspace(0, 1, len(values))
    rise = float(np.polyfit(places, ndimage.median_filter(values, size=2 * _SHORTEST - 1, mode="nearest"), 1)[0])
    return rise, (flat := values - rise * places) - np.median(flat)


def _located(values: Any, start: int, edge: int, end: int, deviation: float) -> tuple[int, int, int]:
    """The likeliest place of a step between two levels, and the first and last that are at all likely."""
    costs = [
        (_TAILS + 1) / 2 * np.log1p(((values[start:end] - np.median(side)) / deviation) ** 2 / _TAILS)
        for side in (values[start:edge], values[edge:end])
    ]
    totals = np.cumsum(costs[0] - costs[1])[:-1]
    likely = np.flatnonzero(totals <= totals.min() - math.log(_LEAST_LIKELY))
    return start + 1 + int(totals.argmin()), start + 1 + int(likely[0]), start + 1 + int(likely[-1])
