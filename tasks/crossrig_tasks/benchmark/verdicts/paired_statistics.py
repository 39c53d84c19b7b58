"""Deciding from pairs of process runs. docs/concepts/measurement.md gives the method and its error rates.

A coin chooses which side of a pair goes first. So for identical code each pair's log ratio is as likely to be
positive as negative, whatever the machine's drift and outliers, and that is all that the signed-rank interval needs.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from statistics import median
from typing import Literal, NamedTuple

FEWEST_PAIRS, USUAL_PAIRS, MOST_PAIRS = 10, 80, 400
_RISK_OF_ONE = 0.01
_RISK_OF_SUITE = 0.05


Decision = Literal["regressed", "improved", "unchanged"]


class Estimate(NamedTuple):
    """Of head over base, less one: 0.1 is 10% slower."""

    change: float
    low: float
    high: float

    @classmethod
    def of_logs(cls, centre: float, low: float, high: float) -> "Estimate":
        return cls(math.expm1(centre), math.expm1(low), math.expm1(high))


class Design(NamedTuple):
    looks: tuple[int, ...]
    """The numbers of pairs after which it may stop."""
    risk: float
    """That the interval of one look misses the truth."""


def risk_among(comparisons: int) -> float:
    """For each of so many. Only the upper half of it can fail a suite."""
    return min(_RISK_OF_ONE, 2 * _RISK_OF_SUITE / max(comparisons, 1))


def design(most_pairs: int, comparisons: int) -> Design:
    looks = [*itertools.takewhile(lambda n: n < most_pairs, (FEWEST_PAIRS << at for at in range(9))), most_pairs]
    risk = risk_among(comparisons) / len(looks)
    # With fewer pairs than this, even all of one sign would be too likely by chance.
    first = math.ceil(math.log2(2 / risk))
    return Design(tuple(sorted({min(max(look, first), most_pairs) for look in looks})), risk)


def log_ratio(base: float, head: float) -> float:
    return math.log(head) - math.log(base)


def span(base: Sequence[float], head: Sequence[float]) -> Estimate:
    """From the least to the most that a value of one side differs from a value of the other."""
    pairs = (median(base), median(head)), (max(base), min(head)), (min(base), max(head))
    return Estimate(*((later - earlier) / (abs(median(base)) or 1) for earlier, later in pairs))


def estimate(logs: Sequence[float], risk: float) -> Estimate:
    return Estimate.of_logs(*_centre_and_interval(logs, risk))


def _centre_and_interval(values: Sequence[float], risk: float) -> tuple[float, float, float]:
    """Hodges and Lehmann's, with the exact interval of Wilcoxon's signed-rank test."""
    means = sorted((a + b) / 2 for a, b in itertools.combinations_with_replacement(values, 2))
    outside = _outside(len(values), risk)
    return (median(means), means[outside - 1], means[-outside]) if outside else (median(means), -math.inf, math.inf)


@functools.cache
def _outside(pairs: int, risk: float) -> int:
    """How many of the lowest sums of signed ranks have, together, at most half of the risk."""
    ways = [1] + [0] * (pairs * (pairs + 1) // 4)
    for rank in range(1, pairs + 1):
        ways[rank:] = [without + having for without, having in zip(ways[rank:], ways, strict=False)]
    return sum(total <= risk / 2 * 2**pairs for total in itertools.accumulate(ways))


def judge(found: Estimate, threshold: float) -> Decision | None:
    """None if the interval decides nothing."""
    if -threshold <= found.low and found.high <= threshold:
        return "unchanged"
    if found.low > 0 and found.change > threshold:
        return "regressed"
    return "improved" if found.high < 0 and found.change < -threshold else None


Rule = Callable[[Estimate, float], Decision | None]
"""From an estimate in which more is worse, and the base's value, to a verdict, if there is one yet."""


class Comparison:
    """One series. It takes pairs until its rule decides, or its design ends. With no rule, it takes one."""

    def __init__(self, plan: Design, rule: Rule | None) -> None:
        self._design = plan
        self._rule = rule
        self.pairs: list[tuple[float, float]] = []
        self.estimate = Estimate(0, -1, math.inf)
        self.verdict: Decision | None = None
        self.done = False

    @property
    def medians(self) -> tuple[float, float]:
        return median(base for base, _ in self.pairs), median(head for _, head in self.pairs)

    def add(self, base: float, head: float) -> None:
        if not self.done:
            self.pairs.append((base, head))
            if not self._rule:
                self.done = True
            elif len(self.pairs) in self._design.looks:
                self._look()
                self.done = self.verdict is not None or len(self.pairs) == self._design.looks[-1]

    def stop(self) -> None:
        """Between two looks, this one takes the place of the next."""
        if not self.done:
            self._look()
            self.done = True

    def _look(self) -> None:
        if min(map(min, self.pairs)) > 0:
            self.estimate = estimate([log_ratio(*pair) for pair in self.pairs], self._design.risk)
        else:  # A reported metric may be 0 or less, and then has no ratios.
            scale = abs(self.medians[0]) or 1
            differences = [(head - base) / scale for base, head in self.pairs]
            self.estimate = Estimate(*_centre_and_interval(differences, self._design.risk))
        self.verdict = self._rule(self.estimate, self.medians[0]) if self._rule else None
