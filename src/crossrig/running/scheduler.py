"""Running jobs in dependency order, within a number of CPUs, longest remaining chain first."""

import heapq
import queue
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from crossrig.cancel import Cancel

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor


class Job(NamedTuple):
    work: Callable[[], None]
    cpus: int = 1
    exclusive: frozenset[str] = frozenset()


class Scheduler:
    def __init__(
        self, deps: Mapping[str, Sequence[str]], seconds: Mapping[str, float], cpus: int, cancel: Cancel
    ) -> None:
        """`deps` lists dependencies before their dependents. `seconds` is how long each is expected to take."""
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
        self._running: dict[Future[None], tuple[str, Job]] = {}
        self._held: set[str] = set()
        self._done: queue.SimpleQueue[Future[None]] = queue.SimpleQueue()
        self._pool: ThreadPoolExecutor | None = None

    def run(self, admit: Callable[[str], Job | None], halted: Callable[[], bool]) -> None:
        """`admit` is called on this thread once a name's dependencies are done, and returns the work that is left.

        Once `halted` is true nothing more starts, and this returns when the running jobs have.
        """
        try:
            while True:
                while self._ready and not halted():
                    name = self._ready.pop()
                    if job := admit(name):
                        heapq.heappush(self._queued, (-self._chain[name], name, job))
                    else:
                        self._release_dependents(name)
                if not halted():
                    self._start_what_fits()
                if not self._running:
                    return
                self._collect(self._done.get())
        except BaseException:
            self._cancel.request()
            raise
        finally:
            if self._pool:
                self._pool.shutdown()

    def _start_what_fits(self) -> None:
        passed_over = []
        while self._queued and self._free:
            _, name, job = self._queued[0]
            if job.exclusive & self._held:
                passed_over.append(heapq.heappop(self._queued))
            elif min(job.cpus, self._cpus) <= self._free:
                heapq.heappop(self._queued)
                self._start(name, job)
            else:
                break  # Smaller jobs do not overtake it, or they could keep it waiting for ever.
        for item in passed_over:
            heapq.heappush(self._queued, item)

    def _start(self, name: str, job: Job) -> None:
        if self._pool is None:
            from concurrent.futures import ThreadPoolExecutor

            self._pool = ThreadPoolExecutor(self._cpus)
        self._free -= min(job.cpus, self._cpus)
        self._held |= job.exclusive
        future = self._pool.submit(job.work)
        self._running[future] = (name, job)
        future.add_done_callback(self._done.put)

    def _collect(self, future: "Future[None]") -> None:
        name, job = self._running.pop(future)
        future.result()
        self._free += min(job.cpus, self._cpus)
        self._held -= job.exclusive
        self._release_dependents(name)

    def _release_dependents(self, name: str) -> None:
        for dependent in self._dependents[name]:
            self._unmet[dependent] -= 1
            if not self._unmet[dependent]:
                self._ready.append(dependent)
