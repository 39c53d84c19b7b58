"""One metric of one series on both sides: which method measures it, and what that has shown."""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from crossrig_tasks.benchmark.ab import guards
from crossrig_tasks.benchmark.ab.guards import DuetTimes, Finding, State
from crossrig_tasks.benchmark.formats.sample import Reading
from crossrig_tasks.benchmark.results.metrics import LATENCIES, TIME
from crossrig_tasks.benchmark.verdicts.paired_statistics import (
    FEWEST_PAIRS,
    Comparison,
    Decision,
    Design,
    Estimate,
    Rule,
    span,
)
from crossrig_tasks.benchmark.verdicts.records import Verdict
from crossrig_tasks.benchmark.verdicts.threshold_settings import Limit
from crossrig_tasks.program_api.measuring.usage import Usage

Way = Literal["pairs", "duet"]
_REPEATS = 3
_DUETS_FOR_A_PAIR = 2
_SHARE_OF_THRESHOLD = 0.5
"""Values that stay within this much of their threshold are judged by their range."""


class SeriesComparison:
    def __init__(
        self, blank: Verdict, plan: Design, rule: Rule | None, limit: Limit, *, in_duets: bool, by_harness: bool
    ) -> None:
        """With no rule, it takes one pair."""
        self._by_harness = by_harness
        self.blank = blank
        self.reason_for_turns: str | None = None
        self._rule: Rule | None = rule and (lambda found, base: rule(blank.oriented(found), base))
        self._limit = limit
        self._turns = Comparison(plan, self._rule)
        self._duet = Comparison(plan, self._rule) if in_duets and rule else None
        self._duets: list[tuple[DuetTimes, DuetTimes]] = []
        self._alone: list[tuple[float, float]] = []
        self._wall_over_cpu: list[tuple[float, float]] = []
        self._usages: Sequence[tuple[Usage, Usage]] = ()
        self._is_steady = False

    @property
    def in_duets(self) -> bool:
        return self._duet is not None

    @property
    def threshold(self) -> float:
        return self._limit.share_of(self._turns.medians[0])

    @property
    def unconfirmed(self) -> Decision | None:
        """What the duets have shown, while runs alone have yet to bear it out."""
        return self._duet.verdict if self._duet and self._agreement() is State.OPEN else None

    @property
    def needs(self) -> Way | None:
        if not self._duet:
            return None if self._is_steady or self._turns.done else "pairs"
        if self._duet.done:
            return "pairs" if self.unconfirmed else None
        # A budget may end the duets at any time, so the runs alone that would confirm them are not left until then.
        lags = len(self._duets) >= max(FEWEST_PAIRS, _DUETS_FOR_A_PAIR * len(self._alone))
        return "pairs" if lags and self._confirms(self._duet.estimate, "unchanged") is State.OPEN else "duet"

    def add_pair(
        self, base: Reading, head: Reading, cpu_times: tuple[float, float] | None, usages: Sequence[tuple[Usage, Usage]]
    ) -> None:
        """`usages` are those of all the runs alone so far."""
        if self._is_steady:
            return
        self._turns.add(base.value, head.value)
        self._alone.append(cpu_times or (min(base.values), min(head.values)))
        if cpu_times and self._by_harness:
            self._wall_over_cpu.append((min(base.values) / cpu_times[0], min(head.values) / cpu_times[1]))
        self._usages = usages
        self._is_steady = (base.exact and head.exact) or self._repeats()
        self.heed(self._agreement())

    def add_duet(self, times: tuple[DuetTimes, DuetTimes] | None) -> None:
        if not self._duet or self._duet.done:
            return
        if not times:
            self.heed(guards.NO_CPU_TIME)
            return
        self._duets.append(times)
        self._duet.add(times[0].cpu, times[1].cpu)
        if self._by_harness and (self._duet.done or len(self._duets) == _REPEATS):
            self.heed(guards.coverage(self._duets, self.threshold))
        self.heed(self._agreement())

    def heed(self, finding: Finding) -> None:
        """Go on in turns if a guard has tripped."""
        if isinstance(finding, str) and self._duet:
            self._duet, self.reason_for_turns = None, finding

    def verdict(self) -> tuple[Verdict, bool]:
        """And whether it took all the pairs that it may."""
        if self._duet and self._duets and not self._duet.done:
            self._duet.stop()
            self.heed(guards.coverage(self._duets, self.threshold) if self._by_harness else State.CLEAR)
            self.heed(self._agreement())
            is_spent = False
        else:
            is_spent = (self._duet or self._turns).done
        base, head = self._turns.medians
        found = replace(self.blank, base=base, head=head, threshold=self.threshold)
        if self._is_steady:
            change = span(*zip(*self._turns.pairs, strict=True))
            found = replace(found, method="exact", change=change.change, pairs=len(self._turns.pairs))
            if len(set(self._turns.pairs)) > 1:
                found = replace(found.with_estimate(change), method="range")
            return found.concluded((self._rule and self._rule(change, base)) or "inconclusive"), True
        used = self._duet if self._duet and self._duets else self._turns
        used.stop()
        if used is self._duet:
            found = replace(found, method="duet", base_cpu=used.medians[0], head_cpu=used.medians[1])
        decision = None if self.unconfirmed else used.verdict
        found = replace(found.with_estimate(used.estimate), pairs=len(used.pairs))
        return found.concluded(decision or "inconclusive"), is_spent

    def _agreement(self) -> Finding:
        if not (self._duet and self._duet.verdict):
            return State.CLEAR
        return self._confirms(self._duet.estimate, self._duet.verdict)

    def _confirms(self, found: Estimate, verdict: Decision) -> Finding:
        finding = guards.agreement(self._alone, found.change, verdict, self.threshold)
        if finding is State.CLEAR and self._wall_over_cpu:
            return guards.waiting_of_series(self._wall_over_cpu, self._usages, verdict, self.threshold)
        return finding

    def _repeats(self) -> bool:
        if self.blank.metric in (TIME, *LATENCIES) or len(self._turns.pairs) != _REPEATS:
            return False
        sides, base = list(zip(*self._turns.pairs, strict=True)), self._turns.medians[0]
        is_narrow = all(max(side) - min(side) <= self._limit.amount_of(base) * _SHARE_OF_THRESHOLD for side in sides)
        return is_narrow and bool(self._rule and self._rule(span(*sides), base))
