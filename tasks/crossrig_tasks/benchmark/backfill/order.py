"""The order in which past commits are measured."""

from collections import deque
from collections.abc import Iterator


def coarse_first(count: int) -> Iterator[int]:
    """The last place and the first, and then the middle of each gap, the widest first."""
    yield from dict.fromkeys([count - 1, 0] if count else [])
    gaps = deque([(0, count - 1)])
    while gaps:
        start, end = gaps.popleft()
        if end - start > 1:
            yield (middle := (start + end) // 2)
            gaps += [(start, middle), (middle, end)]
