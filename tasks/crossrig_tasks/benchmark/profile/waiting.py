"""The part of a time in which a command was blocked, or left cores idle. No profile of CPU time shows those."""

from collections.abc import Iterator, Sequence
from statistics import median

from crossrig_tasks.benchmark.profile.differences import Change
from crossrig_tasks.program_api.measuring.usage import Usage
from crossrig_tasks.program_api.profiles import Frame

WAITING = Frame("(waiting)", detail="no thread could run, as in a sleep or a wait for a disk, a server or a lock")
IDLE_CORES = Frame("(idle cores)", detail="fewer threads worked at once")
_LEAST_OF_CHANGE = 0.2


def waits(base: Sequence[Usage], head: Sequence[Usage], change: Change) -> Iterator[tuple[Frame, float, float]]:
    """Each of the two that has changed in every run and by enough to matter, with its cost on each side."""
    most_cores = max(median(usage.parallelism for usage in side) for side in (base, head))
    before, after = ([_shares(usage, most_cores) for usage in side] for side in (base, head))
    for at, frame in enumerate((WAITING, IDLE_CORES)):
        earlier, later = [one[at] * change.base for one in before], [one[at] * change.head for one in after]
        gap = max(min(later) - max(earlier), min(earlier) - max(later))
        if gap > _LEAST_OF_CHANGE * max(abs(change.head - change.base), 0.1 * change.base):
            yield frame, median(earlier), median(later)


def _shares(usage: Usage, most_cores: float) -> tuple[float, float]:
    """Of the time that it would take on an idle machine."""
    blocked, working = usage.blocked_ns or 0, usage.cpu_ns / usage.parallelism
    whole = max(blocked + working, 1)
    return blocked / whole, max(working - usage.cpu_ns / most_cores, 0) / whole
