"""What an inconclusive verdict has shown, how long a decision would take, and which method would give one."""

import math

from crossrig.api import format_duration
from crossrig_tasks.benchmark.results.metrics import TIME
from crossrig_tasks.benchmark.verdicts.records import Verdict

_NEAREST = 0.25
"""A change nearer to its threshold than this share of it could take any time. It is reckoned as being so near."""


def with_outlook(found: Verdict, cause: str, seconds_a_pair: float, remedy: str) -> Verdict:
    worst, parts, seconds = found.worsening.high, [cause], None
    if found.interval:
        how = "slower" if found.metric == TIME else "worse"
        bound = f"no more than {math.ceil(worst * 1000) / 1000:.1%} {how}" if worst > 0 else f"no {how}"
        seconds = round(_more_pairs(found) * seconds_a_pair, 1)
        parts.append(f"It is {bound}{' in CPU time' if found.method == 'duet' else ''}")
        parts.append(f"A decision would take about {format_duration(max(seconds, 1))} more")
    return found.concluded("inconclusive", ". ".join([*parts, remedy]), seconds_to_decide=seconds)


def _more_pairs(found: Verdict) -> float:
    """An interval narrows with the square root of the number of pairs."""
    (change, low, high), threshold, pairs = found.worsening, found.threshold or 0, found.pairs or 1
    room = abs(change) if abs(change) > threshold else max(threshold - abs(change), threshold * _NEAREST)
    return max(pairs * (((high - low) / 2 / room) ** 2 - 1), pairs / 4) if room else pairs
