"""The levels of a series, and how far two results differ by chance.

Times are taken by their logarithms, since noise grows with them.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import ndimage, stats

_SHORTEST = 3
"""Fewer results at a new level may be outliers."""
_PENALTY = 8
_SD_OF_MEDIAN_STEP = 1.048
"""For independent normal noise: its standard deviation, over the median size of the steps between neighbours."""
_SMALLEST_STEP = 0.005
_MOST_FREEDOM = 10
_BLOCK = 64
"""How many positions numpy is given at once. One at a time would be several times slower."""


def difference_by_chance(values: Sequence[float], risk: float) -> float:
    """The log ratio that two more results of unchanged code exceed with this risk."""
    logs = np.log(values)
    bounds = _bounds(logs)
    steps = np.diff([np.median(logs[start:end]) for start, end in bounds])
    # Levels that go both up and down may be the machine's, so then they count as noise.
    deviation, freedom = _deviation(logs, [(0, len(logs))] if any(steps > 0) and any(steps < 0) else bounds)
    # Results close in time are alike, and a machine's mood changes: even a long history is worth few independent ones.
    return float(stats.t.isf(risk / 2, min(freedom / 2, _MOST_FREEDOM)) * deviation * np.sqrt(2))


def optimal_partition(values: Any, penalty: float) -> list[int]:
    """The edges that minimise the squared error about each segment's mean, plus a penalty for each segment."""
    count = len(values)
    sums = np.concatenate([[0], np.cumsum(values - np.mean(values))])
    # The sum of the squared values is the same for every partition, so it is left out of the costs.
    best, previous = np.full(count + 1, np.inf), np.zeros(count + 1, int)
    best[0] = 0
    for first in range(_SHORTEST, count + 1, _BLOCK):
        ends = np.arange(first, min(first + _BLOCK, count + 1))
        starts = np.arange(ends[-1])
        lengths = ends[:, None] - starts
        costs = penalty - (sums[ends, None] - sums[starts]) ** 2 / np.maximum(lengths, 1)
        costs[lengths < _SHORTEST] = np.inf
        while True:  # A segment may also start within this block.
            totals = costs + best[starts]
            previous[ends] = totals.argmin(axis=1)
            lowest = totals[ends - first, previous[ends]]
            if np.array_equal(lowest, best[ends], equal_nan=True):
                break
            best[ends] = lowest
    edges = [count]
    while edges[-1]:
        edges.append(int(previous[edges[-1]]))
    return edges[::-1]


def _bounds(logs: Any) -> list[tuple[int, int]]:
    if len(logs) < 2 * _SHORTEST:
        return [(0, len(logs))]
    steps = np.abs(np.diff(logs))
    noise = max(np.median(steps) * _SD_OF_MEDIAN_STEP, _SMALLEST_STEP / 2)
    smooth = ndimage.median_filter(logs - logs[0], size=2 * _SHORTEST - 1, mode="mirror")
    edges = optimal_partition(smooth / noise, _PENALTY * np.log(len(logs)))
    # A machine's slow drift is no step: one must stand out from the scatter on its two sides.
    while len(edges) > 2:
        sizes = [_prominence(logs[a:b], logs[b:c]) for a, b, c in zip(edges, edges[1:], edges[2:], strict=False)]
        if min(sizes) >= 1:
            break
        del edges[1 + int(np.argmin(sizes))]
    for at in range(1, len(edges) - 1):
        edges[at] = _sharpened(logs, *edges[at - 1 : at + 2])
    return list(itertools.pairwise(edges))


def _sharpened(logs: Any, start: int, edge: int, end: int) -> int:
    """Smoothing blurs a step, so the results themselves say where it is."""
    before, after = (np.abs(logs[start:end] - np.median(side)) for side in (logs[start:edge], logs[edge:end]))
    near = range(max(edge - _SHORTEST, start + _SHORTEST), min(edge + _SHORTEST, end - _SHORTEST) + 1)
    return min(near, key=lambda at: (before[: at - start].sum() + after[at - start :].sum(), abs(at - edge)))


def _prominence(before: Any, after: Any) -> float:
    scatter = np.concatenate([side - np.median(side) for side in (before, after)])
    needed = stats.median_abs_deviation(scatter, scale="normal") * (1 + 6 / np.sqrt(min(len(before), len(after))))
    return float(abs(np.median(after) - np.median(before)) / max(needed, _SMALLEST_STEP))


def _deviation(logs: Any, bounds: Sequence[tuple[int, int]]) -> tuple[float, int]:
    """Pooled over the segments, and its degrees of freedom."""
    freedom = len(logs) - len(bounds)
    squares = sum(np.var(logs[start:end]) * (end - start) for start, end in bounds)
    return float(np.sqrt(squares / max(freedom, 1))), freedom
