"""The part of a time in which a command was blocked, or left cores idle. No profile of CPU time shows those."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from crossrig_tasks.benchmark.profile.differences import Change
from crossrig_tasks.benchmark.verdicts.records import Cause
from crossrig_tasks.program_api.measuring.usage import Usage
from crossrig_tasks.program_api.profiles import Frame

_WAITING = Frame("(waiting)", detail="no thread could run, as in a sleep or a wait for a disk, a server or a lock")
_IDLE_CORES = Frame("(idle cores)", detail="fewer threads worked at once")
_LEAST_OF_CHANGE, _LEAST_OF_COST = 0.2, 0.02


class Wait(NamedTuple):
    frame: Frame
    base: float
    head: float

    def cause(self, change: Change) -> Cause:
        return change.cause(*self)


def waits(pairs: Iterable[Sequence[Usage | None]], change: Change) -> Iterator[Wait]:
    """Each of the two that differs in every pair of runs, and by enough to matter."""
    base, head = list[Usage](), list[Usage]()
    for one, other in pairs:
        if not (one and other) or one.blocked_ns is None or other.blocked_ns is None:
            return  # Its threads cannot be watched.
        base.append(one)
        head.append(other)
    most_cores = max(median(usage.parallelism for usage in side) for side in (base, head))
    before, after = ([_shares(usage, most_cores) for usage in side] for side in (base, head))
    for at, frame in enumerate((_WAITING, _IDLE_CORES)):
        earlier, later = [one[at] * change.base for one in before], [one[at] * change.head for one in after]
        gap = max(min(later) - max(earlier), min(earlier) - max(later))
        if gap > max(_LEAST_OF_CHANGE * abs(change.head - change.base), _LEAST_OF_COST * change.base):
            yield Wait(frame, median(earlier), median(later))


def _shares(usage: Usage, most_cores: float) -> tuple[float, float]:
    """Of the time that it would take on an idle machine."""
    blocked, working = usage.blocked_ns or 0, usage.cpu_ns / usage.parallelism
    whole = max(blocked + working, 1)
    return blocked / whole, max(working - usage.cpu_ns / most_cores, 0) / whole
