import itertools

from hypothesis import example, given
from hypothesis import strategies as st

from crossrig.ci.shard_balancing import balance

SKEWED = st.lists(st.one_of(st.integers(0, 9), st.integers(10, 60), st.integers(100, 1000)), min_size=1, max_size=8)


def longest(shards, seconds):
    return max(sum(seconds[at] for at in shard) for shard in shards)


@given(SKEWED, st.integers(1, 3))
@example([5, 5, 4, 4, 3, 3, 3], 3)
def test_the_longest_shard_is_within_a_tenth_of_the_best_possible(seconds, count):
    shards = balance(seconds, count)
    assert sorted(itertools.chain(*shards)) == list(range(len(seconds)))
    assert all(shards) and len(shards) == min(count, len(seconds))
    best = min(
        max(sum(time for time, its in zip(seconds, (0, *deal), strict=True) if its == one) for one in range(count))
        for deal in itertools.product(range(count), repeat=len(seconds) - 1)
    )
    assert longest(shards, seconds) <= 1.1 * best


@given(st.lists(st.lists(st.integers(1, 999), max_size=12), min_size=2, max_size=10))
def test_that_holds_for_many_tasks_cut_from_equal_shards(cuts):
    seconds = [end - start for one in cuts for start, end in itertools.pairwise([0, *sorted(one), 1000])]
    assert longest(balance(seconds, len(cuts)), seconds) <= 1100
