"""Taking one pair of samples of each undecided benchmark, round after round, until all are decided."""

import math
import time
from collections.abc import Callable

from crossrig.api import format_count
from crossrig_tasks.benchmark.ab.paired_benchmark import PairedBenchmark
from crossrig_tasks.benchmark.verdicts.paired_statistics import Comparison, Rule, design
from crossrig_tasks.benchmark.verdicts.records import Verdict

RuleFor = Callable[[Verdict], Rule | None]
"""A series with no rule takes no more pairs."""


class Rounds:
    def __init__(self, benchmarks: list[PairedBenchmark], most_pairs: int, budget: float) -> None:
        self._benchmarks = benchmarks
        self._most_pairs = most_pairs
        self._budget = budget
        self.spent = False

    def take(self, rule_for: RuleFor) -> None:
        deadline = time.monotonic() + self._budget
        try:
            self._round(math.inf)  # Whatever the budget, since it also finds what crashes.
        finally:
            self._begin(rule_for)
        while not self.spent and any(benchmark.undecided for benchmark in self._benchmarks):
            self._round(deadline)

    def _begin(self, rule_for: RuleFor) -> None:
        judged = sum(
            bool(rule_for(benchmark.blank(name))) for benchmark in self._benchmarks for name in benchmark.shared
        )
        plan = design(self._most_pairs, judged)
        for benchmark in self._benchmarks:
            benchmark.begin(lambda blank: Comparison(plan, rule_for(blank)))

    def _round(self, deadline: float) -> None:
        waiting = [benchmark for benchmark in self._benchmarks if benchmark.undecided]
        for benchmark in waiting:
            if time.monotonic() > deadline:
                self.spent = True
                return
            number = f"pair {benchmark.taken + 1} of at most {self._most_pairs}"
            benchmark.take_pair(f"{number}; {format_count(len(waiting), 'benchmark')} undecided")
