"""Running jobs in dependency order, within a number of CPUs, longest remaining chain first."""

import heapq
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from crossrig.cancel import Cancel


class Job(NamedTuple):
    work: Callable[[], "Job | None"]
    """It may return what is to be done next, before the dependents are ready."""
    cpus: int = 1
    """0 for one that only waits for another machine."""
    exclusive: frozenset[str] = frozenset()


class Scheduler:
    """A thread that ends a job admits what that has made ready, and takes the next itself: waking another costs more
    than a small task does."""

    def __init__(
        self, deps: Mapping[str, Sequence[str]], seconds: Mapping[str, float], cpus: int, cancel: Cancel, seats: int = 0
    ) -> None:
        """`deps` lists dependencies before their dependents. `seconds` is how long each is expected to take.

        `seats` is how many jobs that need no CPU may run at once.
        """
        self._most_threads = cpus + seats
        self._seats = seats
        self._light: list[tuple[float, str, Job]] = []
        self._cancel = cancel
        self._cpus = self._free = cpus
        self._unmet = {name: len(needs) for name, needs in deps.items()}
        self._dependents: dict[str, list[str]] = {name: [] for name in deps}
        self._chain: dict[str, float] = {}
        for name in reversed(list(deps)):
            after = max((self._chain[dependent] for dependent in self._dependents[name]), default=0.0)
            self._chain[name] = seconds[name] + after
            for dep in deps[name]:
                self._dependents[dep].append(name)
        self._ready = [name for name in reversed(list(deps)) if not deps[name]]
        self._queued: list[tuple[float, str, Job]] = []
        self._running = 0
        self._held: set[str] = set()
        self._turn = threading.Condition()
        self._threads: list[threading.Thread] = []
        self._idle = 0
        self._failure: BaseException | None = None

    def run(self, admit: Callable[[str], Job | None], halted: Callable[[], bool]) -> None:
        """`admit` is called, one at a time, once a name's dependencies are done. It returns the work that is left.

        Once `halted` is true nothing more starts, and this returns when the running jobs have.
        """
        self._serve(admit, lambda: self._failure is not None or halted())
        for thread in self._threads:
            thread.join()
        if self._failure:
            raise self._failure

    def _serve(self, admit: Callable[[str], Job | None], halted: Callable[[], bool]) -> None:
        with self._turn:
            try:
                while taken := self._next(admit, halted):
                    if (self._queued and self._free) or (self._light and self._seats):
                        self._call_for_help(admit, halted)
                    self._work(*taken)
            except BaseException as failure:
                self._failure = self._failure or failure
                self._cancel.request()
            self._turn.notify_all()

    def _next(self, admit: Callable[[str], Job | None], halted: Callable[[], bool]) -> tuple[str, Job] | None:
        while True:
            while self._ready and not halted():
                name = self._ready.pop()
                if job := admit(name):
                    self._enqueue(name, job)
                else:
                    self._release_dependents(name)
            if not halted() and (taken := self._take_what_fits()):
                return taken
            if not self._running:
                return None
            self._idle += 1
            self._turn.wait()
            self._idle -= 1

    def _enqueue(self, name: str, job: Job) -> None:
        heapq.heappush(self._queued if job.cpus else self._light, (-self._chain[name], name, job))

    def _take_what_fits(self) -> tuple[str, Job] | None:
        if self._light and self._seats:
            self._seats -= 1
            return heapq.heappop(self._light)[1:]
        passed_over, taken = [], None
        while self._queued and self._queued[0][2].exclusive & self._held:
            passed_over.append(heapq.heappop(self._queued))
        # Smaller jobs do not overtake one that does not fit, or they could keep it waiting for ever.
        if self._queued and min(self._queued[0][2].cpus, self._cpus) <= self._free:
            _, name, job = heapq.heappop(self._queued)
            self._free -= min(job.cpus, self._cpus)
            self._held |= job.exclusive
            taken = name, job
        for item in passed_over:
            heapq.heappush(self._queued, item)
        return taken

    def _call_for_help(self, admit: Callable[[str], Job | None], halted: Callable[[], bool]) -> None:
        if self._idle:
            self._turn.notify()
        elif len(self._threads) + 1 < self._most_threads:
            self._threads.append(threading.Thread(target=self._serve, args=(admit, halted)))
            self._threads[-1].start()

    def _work(self, name: str, job: Job) -> None:
        self._running += 1
        self._turn.release()
        try:
            following = job.work()
        finally:
            self._turn.acquire()
            self._running -= 1
        self._free += min(job.cpus, self._cpus)
        self._seats += not job.cpus
        self._held -= job.exclusive
        if following:
            self._enqueue(name, following)
        else:
            self._release_dependents(name)

    def _release_dependents(self, name: str) -> None:
        for dependent in self._dependents[name]:
            self._unmet[dependent] -= 1
            if not self._unmet[dependent]:
                self._ready.append(dependent)
