import itertools
import math
import random
from collections import Counter

import pytest
from scipy import stats

from crossrig_tasks.benchmark.verdicts.paired_statistics import Comparison, design, estimate, judge


def decide(noise, factor, spread, plan=None):
    """Under slow drift, outliers, and a first run that is always the slower."""
    comparison, level = Comparison(plan or design(80, 1), lambda found, _: judge(found, 0.05)), 0
    while not comparison.done:
        level += noise.gauss(0, spread / 2)
        times = [math.exp(level + noise.gauss(first, spread)) for first in (spread, 0)]
        times[noise.randrange(2)] *= 3 if noise.random() < spread / 2 else 1
        base, head = noise.sample(times, 2)
        comparison.add(base, head * factor)
    return comparison


@pytest.mark.parametrize(("pairs", "risk"), [*itertools.product([10, 13, 20, 40], [0.0025, 0.05])])
def test_the_interval_is_the_one_that_scipys_exact_test_does_not_reject(pairs, risk):
    noise = random.Random(pairs)
    logs = [noise.gauss(0.1, 0.2) for _ in range(pairs)]
    _, low, high = map(math.log1p, estimate(logs, risk))
    chances = [
        stats.wilcoxon([log - shift for log in logs], method="exact").pvalue
        for shift in (low - 1e-9, low + 1e-9, high - 1e-9, high + 1e-9)
    ]
    assert [chance <= risk for chance in chances] == [True, False, False, True]


def test_identical_code_is_rarely_called_changed_and_a_slowdown_is_found():
    noise = random.Random(0)
    same = Counter(decide(noise, 1, 0.06).verdict for _ in range(500))
    assert same["regressed"] + same["improved"] <= 5 and same["unchanged"] >= 250
    assert {decide(noise, 1.2, 0.06).verdict for _ in range(100)} == {"regressed"}


def test_a_quiet_benchmark_takes_ten_pairs():
    noise = random.Random(0)
    assert Counter(len(decide(noise, 1, 0.01).pairs) for _ in range(100))[10] >= 90


@pytest.mark.parametrize("comparisons", [1, 20, 5000])
def test_the_risks_of_all_looks_at_all_benchmarks_add_up_to_the_promise(comparisons):
    plan = design(80, comparisons)
    assert len(plan.looks) * plan.risk <= 0.01 and comparisons * len(plan.looks) * plan.risk / 2 <= 0.05 + 1e-12
    assert len(decide(random.Random(0), 2, 0.001, plan).pairs) == plan.looks[0]


@pytest.mark.parametrize(("base", "head", "change"), [(0, 1200, 1200), (-1000, -2000, -1)])
def test_a_metric_that_is_not_above_zero_is_judged_by_its_differences(base, head, change):
    comparison = Comparison(design(10, 1), lambda found, _: judge(found, 0.05))
    for noise in range(-5, 5):
        comparison.add(base, head + noise)
    assert comparison.done and comparison.estimate.change == pytest.approx(change, rel=0.01)
