"""Narrowing a line of commits down to where a benchmark slowed. It knows commits only by their places.

Place 0 is the good commit and the last place is the bad one. Each probe is a paired comparison of its own.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from crossrig_tasks.benchmark.verdicts.paired_statistics import Decision, Estimate, Rule
from crossrig_tasks.benchmark.verdicts.records import Verdict

_MOST_UNDECIDED = 4
CompareCommits = Callable[[int, int, Rule], Verdict | None]
"""Compares the second place with the first. None if either cannot be measured."""


class SuspectRange(NamedTuple):
    after: int
    last: int
    """The regression came in one of the commits from the one that follows `after` to this."""
    own: Verdict | None = None
    """For a single commit, the comparison with its parent that confirms it."""
    gradual: bool = False


class Search:
    def __init__(self, last: int, whole: float, threshold: float, probe: CompareCommits) -> None:
        """`whole` is the change from the good commit to the bad."""
        self._last = last
        self._whole = whole
        self._half = math.sqrt(1 + whole) - 1
        self._least = min(threshold, self._half)
        self._probe = probe
        self.probed: dict[int, Verdict | None] = {}

    def find(self) -> SuspectRange:
        good, bad = 0, self._last
        while (at := self._next(good, bad)) is not None:
            found = self.probed[at] = self._probe(0, at, self._nearer)
            if found and found.verdict == "regressed":
                bad = at
            elif found and found.verdict == "unchanged":
                good = at
        # The search has asked many questions, so its answer is tried afresh.
        own = self._probe(good, bad, self._slower)
        if own and own.verdict == "regressed":
            return SuspectRange(good, bad, own if bad - good == 1 else None)
        if own and own.verdict == "unchanged" and own.worsening.low > 0:
            return SuspectRange(0, self._last, gradual=True)
        return self._sure_bounds(good, bad)

    def _next(self, good: int, bad: int) -> int | None:
        """The nearest to the middle that has not been tried."""
        tried = [self.probed[at] for at in range(good + 1, bad) if at in self.probed]
        if sum(map(bool, tried)) >= _MOST_UNDECIDED:
            return None
        untried = (at for at in range(good + 1, bad) if at not in self.probed)
        return min(untried, key=lambda at: abs(2 * at - good - bad), default=None)

    def _nearer(self, found: Estimate, _: float) -> Decision | None:
        """Whether it is at the bad commit's level or at the good one's. The other must be ruled out."""
        if found.low > 0 and found.change > self._half:
            return "regressed"
        return "unchanged" if found.high < self._whole and found.change < self._half else None

    def _slower(self, found: Estimate, _: float) -> Decision | None:
        if found.low > 0 and found.change > self._least:
            return "regressed"
        return "unchanged" if found.high <= self._least else None

    def _sure_bounds(self, good: int, bad: int) -> SuspectRange:
        """A probe may have misled it. So only intervals that are clear of halfway count."""
        changes = {at: found.worsening for at, found in self.probed.items() if found}
        below = [at for at, change in changes.items() if at < good and change.high < self._half]
        above = [at for at, change in changes.items() if at > bad and change.low > self._half]
        return SuspectRange(max(below, default=0), min(above, default=self._last))
