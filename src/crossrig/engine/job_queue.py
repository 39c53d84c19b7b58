"""Jobs that wait for CPUs, or for a name that another job holds."""

import heapq
from collections.abc import Callable
from typing import NamedTuple


class Job(NamedTuple):
    work: Callable[[], "Job | None"]
    """It may return what is to be done next, before the dependents are ready."""
    cpus: int = 1
    """0 for one that only waits for another machine."""
    exclusive: frozenset[str] = frozenset()


class JobQueue:
    """The jobs that are waiting, and the resources that are free for them."""

    def __init__(self, cpus: int, slots: int) -> None:
        self._cpus = self._free_cpus = cpus
        self._free_slots = slots
        self._held: set[str] = set()
        self._local: list[tuple[float, str, Job]] = []
        self._remote: list[tuple[float, str, Job]] = []

    def add(self, priority: float, name: str, job: Job) -> None:
        heapq.heappush(self._local if job.cpus else self._remote, (-priority, name, job))

    def may_have_more(self) -> bool:
        return bool((self._local and self._free_cpus) or (self._remote and self._free_slots))

    def take(self) -> tuple[str, Job] | None:
        if self._remote and self._free_slots:
            self._free_slots -= 1
            return heapq.heappop(self._remote)[1:]
        passed_over, taken = [], None
        while self._local and self._local[0][2].exclusive & self._held:
            passed_over.append(heapq.heappop(self._local))
        # Smaller jobs do not overtake one that does not fit, or they could keep it waiting for ever.
        if self._local and min(self._local[0][2].cpus, self._cpus) <= self._free_cpus:
            taken = _, job = heapq.heappop(self._local)[1:]
            self._free_cpus -= min(job.cpus, self._cpus)
            self._held |= job.exclusive
        for item in passed_over:
            heapq.heappush(self._local, item)
        return taken

    def release(self, job: Job) -> None:
        self._free_cpus += min(job.cpus, self._cpus)
        self._free_slots += not job.cpus
        self._held -= job.exclusive
