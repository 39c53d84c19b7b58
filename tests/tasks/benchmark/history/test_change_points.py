import functools
import itertools
import math
import random

import numpy as np
import pytest

from crossrig_tasks.benchmark.history.change_points import optimal_partition, segments


def noisy(levels, spread, seed):
    noise = random.Random(seed)
    return [level * math.exp(noise.gauss(0, spread)) for level in levels]


@pytest.mark.parametrize("seed", range(10))
def test_steps_are_found_and_outliers_are_not_steps(seed):
    values = noisy([100] * 80 + [120] * 60 + [90] * 60, 0.02, seed)
    values[30] = values[170] = 300
    assert [one.start for one in segments(values)] == [0, 80, 140]


def test_noise_alone_has_one_level_whose_band_holds_most_results():
    values = noisy([100] * 1000, 0.05, 0)
    (only,) = segments(values)
    assert sum(only.low <= value <= only.high for value in values) == pytest.approx(950, abs=20)


@pytest.mark.parametrize("count", range(1, 12))
def test_a_short_or_constant_series_has_one_level(count):
    assert [(one.start, one.end, round(one.level)) for one in segments([7.0] * count)] == [(0, count, 7)]


@pytest.mark.parametrize("seed", range(10))
def test_no_partition_costs_less_than_the_one_found(seed):
    chance = np.random.default_rng(seed)
    values = np.repeat(chance.normal(0, 2, 12), chance.integers(1, 16, 12))
    values += chance.normal(0, 1, len(values))

    def cost(start, end):
        return 5 + np.var(values[start:end]) * (end - start)

    @functools.cache
    def least(end):
        return min((least(start) + cost(start, end) for start in range(end - 2)), default=math.inf) if end else 0

    found = list(itertools.pairwise(optimal_partition(values, 5)))
    assert sum(itertools.starmap(cost, found)) == pytest.approx(least(len(values)))
    assert min(end - start for start, end in found) >= 3
