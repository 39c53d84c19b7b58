"""One task on both sides: taking its pairs and duets, and the verdict on each metric of each series."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from crossrig_tasks.benchmark.ab import guards
from crossrig_tasks.benchmark.ab.arms import Arm, BenchmarkArm, Key
from crossrig_tasks.benchmark.ab.duet import Duet
from crossrig_tasks.benchmark.ab.judged_series import JudgedSeries
from crossrig_tasks.benchmark.ab.outlook import with_outlook
from crossrig_tasks.benchmark.ab.series_comparison import SeriesComparison, Way
from crossrig_tasks.benchmark.results.metrics import PEAK_MEMORY, TIME
from crossrig_tasks.benchmark.verdicts.paired_statistics import Design, Rule
from crossrig_tasks.benchmark.verdicts.records import Verdict
from crossrig_tasks.benchmark.verdicts.thresholds import Thresholds
from crossrig_tasks.program_api.measuring.usage import Usage

RuleFor = Callable[[Verdict], Rule | None]
"""A series with no rule takes no more pairs."""
_NOT_WATCHED = "a duet needs Linux, and python3 where the task runs"


class PairedBenchmark:
    def __init__(self, base: Arm | None, head: Arm, thresholds: Thresholds, metric: str, *, wants_duet: bool) -> None:
        """`metric` is the one that it is run for, where `time` stands for all that a benchmark's own runs give."""
        self.base, self.head = base, head
        self.arms = [one for one in (base, head) if one]
        self.series = JudgedSeries(base, head, thresholds, metric)
        self.taken: Counter[Way] = Counter()
        self.seconds: dict[Way, float] = {"pairs": 0, "duet": 0}
        self._thresholds = thresholds
        self._duet: Duet | None = None
        if isinstance(base, BenchmarkArm) and isinstance(head, BenchmarkArm) and metric == TIME:
            self._duet = Duet(base, head)
        self._wants_duet = wants_duet
        self._usages: list[tuple[Usage, Usage]] = []
        self._comparisons: dict[Key, SeriesComparison] = {}

    @property
    def next_way(self) -> Way | None:
        """None once all is decided."""
        if any(one.problem for one in self.arms):
            return None
        if not self.taken or self._waiting() is guards.State.OPEN:
            return "pairs"
        needs = {one.needs for one in self._open().values()}
        ways: list[Way] = [way for way in self.seconds if way in needs]
        return min(ways, key=self.seconds.__getitem__, default=None)

    def take(self, way: Way, detail: str) -> None:
        began = time.monotonic()
        if way == "duet" and self._duet:
            times = self._duet.take(detail)
            for (series, _), comparison in self._open().items():
                comparison.add_duet(times.get(series))
        else:
            self._take_turns(detail)
        self.taken[way] += 1
        self.seconds[way] += time.monotonic() - began

    def begin(self, plan: Design, rule_for: RuleFor) -> None:
        """Called after the first pair of every benchmark, since only then is the number of series known."""
        for key in self.series.shared:
            blank, duet = self.series.blank(key), self._duet if self._wants_duet and key[1] == TIME else None
            limit, by_harness = self._thresholds.limit(blank), bool(duet and duet.has_harness)
            comparison = SeriesComparison(
                blank, plan, rule_for(blank), limit, in_duets=bool(duet), by_harness=by_harness
            )
            if duet:
                comparison.heed(duet.obstacle(key[0]) or (guards.State.CLEAR if duet.usages else _NOT_WATCHED))
            self._comparisons[key] = comparison
        self._count_pair()

    def verdicts(self) -> Iterator[Verdict]:
        if whole := self.series.verdict_on_all():
            yield whole
            return
        yield from (self._verdict(key, comparison) for key, comparison in self._open().items())
        yield from self.series.verdicts_on_unshared()

    def _open(self) -> dict[Key, SeriesComparison]:
        errors = {name for one in self.arms for name in (*one.errors, *one.skipped)}
        return {key: one for key, one in self._comparisons.items() if key[0] not in errors}

    def _take_turns(self, detail: str) -> None:
        may_be_duet = self._wants_duet and self._duet and not self._duet.reason_not_to_share
        is_guarding = bool(self._in_duets() if self.taken else may_be_duet)
        for one in random.sample(self.arms, len(self.arms)):
            one.sample(detail, observed=is_guarding or self.series.is_asked_for(("", PEAK_MEMORY)))
            if one.problem:
                return
        if self.taken:
            self._count_pair()

    def _count_pair(self) -> None:
        if self._duet and self._duet.usages:
            self._usages.append(self._duet.usages)
        for key, comparison in self._open().items():
            assert self.base
            cpu_times = self._duet.cpu_times(key[0]) if self._duet else None
            comparison.add_pair(self.base.readings[key], self.head.readings[key], cpu_times, self._usages)
        finding = self._waiting()
        for comparison in self._in_duets():
            comparison.heed(finding)

    def _in_duets(self) -> list[SeriesComparison]:
        return [one for one in self._open().values() if one.in_duets]

    def _waiting(self) -> guards.Finding:
        if not (in_duets := self._in_duets()):
            return guards.State.CLEAR
        timed = sum(metric == TIME for _, metric in self.head.readings)
        return guards.waiting(self._usages, min(one.threshold for one in in_duets), timed)

    def _verdict(self, key: Key, comparison: SeriesComparison) -> Verdict:
        found, is_spent = comparison.verdict()
        is_small = any(isinstance(arm, BenchmarkArm) and arm.is_small for arm in self.arms)
        if key[1] == PEAK_MEMORY and found.verdict == "unchanged" and is_small:
            return found.concluded("inconclusive", "its peak is hidden by that of the Python that starts it")
        fallback = comparison.reason_for_turns and f"measured in turns, as {comparison.reason_for_turns}"
        if found.verdict != "inconclusive" or found.method not in ("pairs", "duet"):
            return replace(found, reason=fallback)
        if shown := comparison.unconfirmed:
            reason = f"its duets say {shown}, but a few more runs alone must confirm that. Give it more --budget"
            return replace(found, reason=reason)
        cause = "too noisy to decide without more --pairs" if is_spent else "stopped before it was decided"
        way: Way = "duet" if found.method == "duet" else "pairs"
        seconds = self.seconds[way] / self.taken[way]
        return with_outlook(found, "; ".join(filter(None, [fallback, cause])), seconds, self._remedy(key, comparison))

    def _remedy(self, key: Key, comparison: SeriesComparison) -> str:
        if key[1] == TIME and self._duet and not self._duet.reason_not_to_share:
            if not self._wants_duet and not self._duet.obstacle(key[0]):
                return "--method duet is quieter, and should settle it"
            if comparison.in_duets or self._duet.obstacle(key[0]):
                return "More --budget would settle it, or --metric instructions, which has no noise"
        return "Only more pairs can settle it: give it more --budget"
