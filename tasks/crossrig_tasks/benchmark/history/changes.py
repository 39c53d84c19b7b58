"""The changes of one series: which commits each lies between, whether code made it, and whether it was undone."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from crossrig_tasks.benchmark.history.steps import Fit, Step, exact_steps, noisy_steps
from crossrig_tasks.benchmark.history.timeline import SeriesHistory
from crossrig_tasks.benchmark.results.metrics import ACCURACY, INSTRUCTIONS

_SMALLEST = 0.005
_SMALLEST_OF = {INSTRUCTIONS: 0.001, **dict.fromkeys(ACCURACY, 0)}
_LEFT_OVER = 0.25
"""A regression is mended when at most this share of it is left."""
_NEAR = 20

Gap = tuple[int, int]
"""The places of the commits of two results in a row."""


class Change(NamedTuple):
    likeliest: Gap
    gaps: Sequence[Gap]
    """All that it may lie in."""
    base: float
    head: float
    worsening: float
    """Its size, on a scale on which changes add up. More is worse."""
    is_certain: bool
    machine: int
    setting: tuple[int, int] | None = None
    """If the machine or the environment changed with it: which they were."""
    is_gradual: bool = False

    @property
    def share(self) -> float | None:
        return (self.head - self.base) / abs(self.base) if self.base else None


class SeriesChanges(NamedTuple):
    changes: list[Change]
    is_exact: bool
    noise: float
    """The standard deviation of a result, as a share of it."""


def changes_of(series: SeriesHistory, aside: Any) -> SeriesChanges:
    """Each machine's results are judged apart, so that a move to another machine is no step.

    `aside` says of each commit whether it is of a merged branch, and so lacks some of the commits before it.
    """
    reading, is_positive = series.latest.reading, series.values.min() > 0
    scale = 1 if is_positive else float(np.abs(series.values).max()) or 1
    smallest = _SMALLEST_OF.get(series.latest.metric, _SMALLEST)
    sign = 1 if reading.better == "lower" else -1

    def scaled(values: Any) -> Any:
        return np.log(values) if is_positive else values / scale

    def unscaled(level: float) -> float:
        return math.exp(level) if is_positive else level * scale

    changes, noise, doubts = [], 0.0, 2 * series.dirty + aside[series.at]
    for machine in dict.fromkeys(series.machines.tolist()):
        own = np.flatnonzero((series.machines == machine) & (doubts == doubts.min()))
        values = series.values[own]
        if reading.exact:
            fit = exact_steps(values, np.maximum(smallest * np.abs(values[:-1]), reading.resolution))
        else:
            fit = noisy_steps(scaled(values), smallest or _SMALLEST) if len(own) else Fit([])
        noise = fit.noise or noise
        for step in fit.steps:
            base, head = (step.before, step.after) if reading.exact else map(unscaled, (step.before, step.after))
            gaps = [(int(series.at[own[at - 1]]), int(series.at[own[at]])) for at in range(step.first, step.last + 1)]
            size, setting = sign * float(scaled(head) - scaled(base)), _environments(series.environments[own], step)
            changes.append(
                Change(
                    gaps[step.at - step.first],
                    gaps,
                    base,
                    head,
                    size,
                    step.is_certain and not doubts.min(),
                    machine,
                    setting,
                    step.is_gradual,
                )
            )
    changes += _moves(series, max(3 * noise, smallest), sign) if noise or reading.exact else ()
    return SeriesChanges(sorted(changes, key=lambda one: one.likeliest), reading.exact, noise)


def _environments(environments: Any, step: Step) -> tuple[int, int] | None:
    before, *others = map(int, environments[step.first - 1 : step.last + 1])
    return next(((before, after) for after in others if after != before), None)


def _moves(series: SeriesHistory, smallest: float, sign: int) -> Iterator[Change]:
    """Where a machine first takes over, and gives other values than the one before it."""
    for at in map(int, sorted(np.unique(series.machines, return_index=True)[1])[1:]):
        old, new = map(int, series.machines[at - 1 : at + 1])
        base = float(np.median(series.values[:at][series.machines[:at] == old][-_NEAR:]))
        head = float(np.median(series.values[series.machines == new][:_NEAR]))
        if (
            abs(head - base) > smallest * abs(base)
            and (gap := (int(series.at[at - 1]), int(series.at[at])))[0] < gap[1]
        ):
            yield Change(gap, [gap], base, head, sign * (head - base) / (abs(base) or 1), True, new, (old, new))


def mending(changes: Sequence[Change], last_seen: Mapping[int, int]) -> tuple[dict[int, int], set[int]]:
    """Of the changes that code made: which improvement undid each regression, and those that did no more. By place.

    `last_seen` has each machine's last commit. What a machine saw can be undone on another once it is out of use.
    """
    mended: dict[int, int] = {}
    spent: set[int] = set()
    sizes = [one.worsening for one in changes]
    for at, later in enumerate(changes):
        if later.worsening > 0:
            continue
        machines = {later.machine, *(one for one, last in last_seen.items() if last <= later.likeliest[0])}
        earlier = [one for one in reversed(range(at)) if changes[one].machine in machines]
        regressions = [one for one in earlier if sizes[one] > 0 and one not in mended]
        # Either the series is back where it was before some regressions, or one of them alone was reverted.
        totals = dict(zip(earlier, itertools.accumulate(sizes[one] for one in earlier), strict=True))
        undone = [one for one in regressions if totals[one] + sizes[at] <= _LEFT_OVER * sizes[one]]
        left = abs(totals[undone[-1]] + sizes[at]) if undone else math.inf
        alike = min(regressions, key=lambda one: abs(sizes[one] + sizes[at]), default=None)
        if alike is not None and (own := abs(sizes[alike] + sizes[at])) < min(left, _LEFT_OVER * sizes[alike]):
            undone, left, sizes[alike], sizes[at] = [alike], own, 0, 0
        mended |= dict.fromkeys(undone, at)
        if left <= _LEFT_OVER * abs(later.worsening):
            spent.add(at)
    return mended, spent
