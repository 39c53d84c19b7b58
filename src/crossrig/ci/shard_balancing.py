"""Dealing work into shards so that the longest is as short as it can be."""

import heapq
from collections.abc import Sequence

_CLOSE_ENOUGH = 1.02
_STEPS_A_SEARCH = 20_000


def balance(seconds: Sequence[float], count: int) -> list[list[int]]:
    """The indexes in each shard. None is empty, so there may be fewer than `count`.

    Giving each item, longest first, to the shortest shard can be a third off. So shorter limits are then searched for
    a way to place the long items.
    """
    count = min(count, len(seconds))
    order = sorted(range(len(seconds)), key=lambda at: -seconds[at])
    best = _add_to_shortest([[] for _ in range(count)], order, seconds)
    low = max(sum(seconds) / count, seconds[order[0]]) if order else 0.0
    long = [at for at in order if seconds[at] > low * (_CLOSE_ENOUGH - 1)]
    high = _longest(best, seconds)
    while high > low * _CLOSE_ENOUGH:
        limit = (low + high) / 2
        if placed := _within(limit, long, seconds, count):
            best = min(
                best, _add_to_shortest(placed, order[len(long) :], seconds), key=lambda its: _longest(its, seconds)
            )
            high = min(limit, _longest(best, seconds))
        else:
            low = limit
    while empty := [shard for shard in best if not shard]:
        donor = max((shard for shard in best if shard[1:]), key=lambda shard: _longest([shard], seconds))
        empty[0].append(donor.pop())
    return best


def _longest(shards: Sequence[Sequence[int]], seconds: Sequence[float]) -> float:
    return max((sum(seconds[at] for at in shard) for shard in shards), default=0.0)


def _add_to_shortest(shards: list[list[int]], items: Sequence[int], seconds: Sequence[float]) -> list[list[int]]:
    loads = sorted((_longest([shard], seconds), len(shard), number) for number, shard in enumerate(shards))
    for at in items:
        load, size, number = loads[0]
        shards[number].append(at)
        heapq.heapreplace(loads, (load + seconds[at], size + 1, number))
    return shards


def _within(limit: float, items: Sequence[int], seconds: Sequence[float], count: int) -> list[list[int]] | None:
    """Each item goes to the first shard that has room, and when one has none, earlier choices are taken back."""
    loads, chosen, start = [0.0] * count, list[tuple[int, float]](), 0
    for _ in range(len(items) + _STEPS_A_SEARCH):
        if len(chosen) == len(items):
            return [[at for at, (its, _) in zip(items, chosen, strict=True) if its == one] for one in range(count)]
        size, tried = seconds[items[len(chosen)]], set(loads[:start])
        number = next((at for at in range(start, count) if loads[at] + size <= limit and loads[at] not in tried), None)
        if number is not None:
            chosen.append((number, loads[number]))
            loads[number], start = loads[number] + size, 0
        elif chosen:
            number, loads[number] = chosen.pop()
            start = number + 1
        else:
            break
    return None
