import random
from collections import Counter

import pytest

from crossrig_tasks.benchmark.profile.differences import Change, differences

COSTS = {"a": 30, "b": 20, "c": 15, "d": 10, "e": 2} | {f"small {at}": 1 for at in range(23)}


def sampled(chance, costs, runs=5, samples=2000, drift=0.02):
    """Each function's cost drifts from run to run."""
    drawn = (
        Counter(chance.choices([*costs], [cost * chance.gauss(1, drift) for cost in costs.values()], k=samples))
        for _ in range(runs)
    )
    return [{name: count / samples for name, count in counts.items()} for counts in drawn]


def exactly(costs):
    return [{name: cost / sum(costs.values()) for name, cost in costs.items()}]


def names(base, head, change, *, is_whole=True, has_setup=False):
    found = differences(base, head, change, is_whole=is_whole, has_setup=has_setup, may_be_even=change.is_real)
    return [one.key for one in found.real] or ("even" if found.is_even else "noise")


def test_identical_code_has_no_cause_though_its_measured_change_is_off():
    chance = random.Random(0)
    heads = [chance.gauss(100, 2) for _ in range(200)]
    changes = (Change(100, head, (head - 6, head + 6), is_real=False) for head in heads)
    assert sum(names(sampled(chance, COSTS), sampled(chance, COSTS), change) != "noise" for change in changes) <= 3


@pytest.mark.parametrize("slowed", ["b", "e", "new"])
def test_a_slowdown_of_a_twentieth_is_found_in_a_large_function_a_small_one_or_a_new_one(slowed):
    chance, head = random.Random(0), COSTS | {slowed: COSTS.get(slowed, 0) + 5}
    found = [
        names(sampled(chance, COSTS, 10), sampled(chance, head, 10), Change(100, 105, (104, 106))) for _ in range(30)
    ]
    assert found.count([slowed]) >= 29


def test_what_is_spread_evenly_has_no_cause_and_too_few_samples_are_not_taken_for_that():
    chance = random.Random(0)
    assert names(sampled(chance, COSTS), sampled(chance, COSTS), Change(100, 120, (119, 121))) == "even"
    assert names(sampled(chance, COSTS, 4, 20), sampled(chance, COSTS | {"a": 35}, 4, 20), Change(100, 105)) == "noise"
    assert names(exactly(COSTS), exactly(COSTS), Change(100, 101)) == "even"


def test_a_function_that_takes_nearly_all_the_time_is_the_cause_unless_it_may_be_set_up():
    profile, change = exactly({"a": 95, "b": 5}), Change(100, 110)
    assert names(profile, profile, change, is_whole=False) == ["a"]
    assert names(profile, profile, change, is_whole=False, has_setup=True) == "noise"


def test_a_frameworks_fixed_time_and_its_set_up_invent_nothing():
    # The loop gets the same time on both sides, so the slower side does fewer iterations.
    base, head = exactly({"set-up": 50, "a": 25, "b": 25}), exactly({"set-up": 50, "a": 30, "b": 20})
    assert names(base, head, Change(100, 125), is_whole=False, has_setup=True) == ["a"]


def test_what_offsets_the_change_comes_after_its_causes():
    base, head = {"inlined": 30, "a": 10, "b": 10, "c": 50}, {"a": 30, "b": 35, "c": 50}
    assert names(exactly(base), exactly(head), Change(100, 115)) == ["b", "a", "inlined"]


def test_a_large_slowdown_has_its_cause_however_wide_its_interval():
    base, head = exactly({"a": 1, "b": 2}), exactly({"a": 30, "b": 2})
    assert names(base, head, Change(3, 32, (9, 120))) == ["a"]


def test_a_function_that_takes_most_of_the_time_is_not_blamed_for_what_noise_hides():
    chance, base, head = random.Random(0), {"big": 85, "small": 15}, {"big": 85, "small": 18}
    found = [names(*(sampled(chance, one, 4, 500, 0.05) for one in (base, head)), Change(100, 103)) for _ in range(100)]
    assert sum("big" in one for one in found) <= 2


def test_exact_counts_that_grow_unequally_are_all_listed():
    assert names(exactly({"a": 60, "b": 40}), exactly({"a": 68, "b": 42}), Change(100, 110)) == ["a", "b"]


def test_a_change_that_one_noisy_function_may_account_for_is_not_called_even():
    base, head = ([exactly(COSTS | {"e": cost})[0] for cost in costs] for costs in ((2, 2, 2, 2), (3, 18, 4, 15)))
    assert names(base, head, Change(100, 108)) == "noise"
