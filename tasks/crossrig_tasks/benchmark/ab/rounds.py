"""Sharing the time among the benchmarks that are undecided, until none is."""

import time
from collections.abc import Callable

from crossrig.api import format_count
from crossrig_tasks.benchmark.ab.paired_benchmark import PairedBenchmark, RuleFor
from crossrig_tasks.benchmark.verdicts.paired_statistics import design


class Rounds:
    def __init__(self, benchmarks: list[PairedBenchmark], most_pairs: int, budget: float) -> None:
        self._benchmarks = benchmarks
        self._most_pairs = most_pairs
        self._budget = budget
        self.spent = False

    def take(self, rule_for: RuleFor, check_metrics: Callable[[], None]) -> None:
        """`check_metrics` is called once every benchmark has shown which it has."""
        deadline = time.monotonic() + self._budget
        try:
            for benchmark in self._benchmarks:  # Whatever the budget, since this also finds what crashes.
                self._take_one(benchmark, len(self._benchmarks))
        finally:
            self._begin(rule_for)
        check_metrics()
        undecided = [benchmark for benchmark in self._benchmarks if benchmark.next_way]
        while undecided and not self.spent:
            # So that a slow benchmark does not take the time in which quick ones would be decided.
            benchmark = min(undecided, key=lambda one: sum(one.seconds.values()))
            self.spent = time.monotonic() > deadline
            if not self.spent:
                self._take_one(benchmark, len(undecided))
            if not benchmark.next_way:
                undecided.remove(benchmark)

    def _begin(self, rule_for: RuleFor) -> None:
        judged = sum(
            bool(rule_for(benchmark.series.blank(key)))
            for benchmark in self._benchmarks
            for key in benchmark.series.shared
        )
        plan = design(self._most_pairs, judged)
        for benchmark in self._benchmarks:
            benchmark.begin(plan, rule_for)

    def _take_one(self, benchmark: PairedBenchmark, undecided: int) -> None:
        if way := benchmark.next_way:
            number = f"{'duet' if way == 'duet' else 'pair'} {benchmark.taken[way] + 1} of at most {self._most_pairs}"
            benchmark.take(way, f"{number}; {format_count(undecided, 'benchmark')} undecided")
