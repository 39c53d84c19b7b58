"""Percentiles of single inferences."""

import math
from collections.abc import Sequence

from crossrig_tasks.benchmark.formats.sample import Reading
from crossrig_tasks.benchmark.results.metrics import NANOSECONDS, PERCENTILES

_FEWEST_BEYOND = 10
"""With fewer inferences slower than a percentile, chance decides it. So p50 takes 20, p90 100, and p99 1,000."""


def percentiles(latencies: Sequence[float], count: int) -> dict[str, Reading]:
    """By nearest rank. Only those are given for which `count` inferences are enough."""
    ordered, count = sorted(latencies), min(count, len(latencies))
    return {
        name: Reading([ordered[math.ceil(len(ordered) * percent / 100) - 1]], NANOSECONDS)
        for name, percent in PERCENTILES.items()
        if count * (100 - percent) >= _FEWEST_BEYOND * 100
    }
