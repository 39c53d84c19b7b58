import functools
import itertools
import math

import numpy as np
import pytest

from crossrig_tasks.benchmark.history.change_points import optimal_partition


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
