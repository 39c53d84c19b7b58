import numpy as np
import pytest

from crossrig_tasks.benchmark.history.steps import noisy_steps

SEEDS = pytest.mark.parametrize("seed", range(10))


def steps(levels, seed):
    """`levels` are in standard deviations."""
    values = (np.array(levels) + np.random.default_rng(seed).normal(size=len(levels))) / 50
    return noisy_steps(values, 0.005).steps


@SEEDS
@pytest.mark.parametrize("age", [1, 2, 3, 4, 5, 30, 59])
def test_a_large_step_is_laid_at_its_own_result_at_any_age(age, seed):
    (step,) = steps([0] * (60 - age) + [12] * age, seed)
    assert (step.first, step.at, step.last) == (60 - age,) * 3
    assert step.is_certain == (5 <= age <= 55)


@SEEDS
def test_outliers_and_a_brief_slow_spell_are_no_steps(seed):
    levels = [0] * 80 + [10] * 60 + [-5] * 60
    levels[30], levels[50:54], levels[170:172], levels[-2] = 50, [4] * 4, [30, 30], 20
    assert [step.at for step in steps(levels, seed)] == [80, 140]


@SEEDS
def test_a_large_slowdown_that_is_soon_reverted_is_two_steps(seed):
    assert [step.at for step in steps([0] * 40 + [15] * 3 + [0] * 20, seed)] == [40, 43]


def test_the_range_of_a_small_step_holds_its_place():
    found = [steps([0] * 100 + [3] * 100, seed) for seed in range(40)]
    assert all(len(one) == 1 for one in found)
    assert sum(one.first <= 100 <= one.last for (one,) in found) >= 38
    assert any(one.first < one.last for (one,) in found)


@pytest.mark.parametrize("count", [*range(12), 1000])
def test_noise_alone_and_a_constant_have_no_step(count):
    assert steps([0] * count, count) == noisy_steps(np.full(count, 7.0), 0.005).steps == []


@SEEDS
def test_a_gradual_change_is_laid_at_no_one_result(seed):
    found = steps(np.linspace(0, 12, 80), seed)
    assert found and all(step.last - step.first >= 8 and not step.is_certain for step in found)
