"""Running jobs in dependency order, within a number of CPUs, longest remaining chain first."""

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from crossrig.engine.job_queue import Job, JobQueue
from crossrig.model.cancel import Cancel
from crossrig.processes.time_slices import TIME_SLICES

_SLOW_SECONDS = 0.2
"""A check that takes longer than this no longer holds up the others."""
_TICK_SECONDS = 0.02
_MOST_SLOW_CHECKS = 256


class Scheduler:
    """Each name is checked once its dependencies are done, and the check returns the job that is left, if any.

    Neither a check nor a job runs under the lock. Checks are mostly quick, and two at once would only compete for the
    GIL, so one thread does them in turn until one proves slow. A thread that ends a job goes on to the next itself,
    since waking another costs more than a small task does.
    """

    def __init__(
        self,
        deps: Mapping[str, Sequence[str]],
        seconds: Callable[[str], float],
        cpus: int,
        cancel: Cancel,
        slots: int = 0,
    ) -> None:
        """`deps` lists dependencies before their dependents. `seconds` says how long each is expected to take.

        `slots` is how many jobs that need no CPU may run at once.
        """
        # The plan is already in order. graphlib would look for cycles again, for a twentieth of a cached run.
        self._waiting_for = {name: len(its) for name, its in deps.items()}
        self._dependents: dict[str, list[str]] = {name: [] for name in deps}
        for name, its in deps.items():
            for dep in its:
                self._dependents[dep].append(name)
        self._chains = cache(partial(_longest_chains, deps, seconds))
        self._queue = JobQueue(cpus, slots)
        self._cancel = cancel
        self._ready = [name for name in reversed(list(deps)) if not deps[name]]
        self._checking: dict[str, float] = {}
        """When each check began, the oldest first."""
        self._working = self._idle = 0
        self._changed = threading.Condition()
        self._over = threading.Event()
        self._threads: list[threading.Thread] = []
        self._most_threads = cpus + slots + _MOST_SLOW_CHECKS
        self._failure: BaseException | None = None

    def run(self, check: Callable[[str], Job | None], halted: Callable[[], bool]) -> None:
        """Once `halted` is true nothing more starts, and this returns when what has started has ended."""
        self._check, self._halted = check, halted
        with self._changed:
            self._wake_a_thread()
        while not self._over.wait(_TICK_SECONDS):
            with self._changed:
                if self._has_slow_check() and (self._ready or self._queue.may_have_more()):
                    self._wake_a_thread()
        for thread in self._threads:
            thread.join()
        if self._failure:
            raise self._failure

    def _serve(self) -> None:
        with self._changed:
            while not self._over.is_set():
                stopping = self._failure or self._halted()
                if not stopping and self._ready and (not self._checking or self._has_slow_check()):
                    self._run_check(self._ready.pop())
                elif not stopping and (taken := self._queue.take()):
                    self._run_job(*taken)
                elif self._checking or self._working:
                    self._idle += 1
                    self._changed.wait()
                else:
                    self._over.set()
                    self._changed.notify_all()

    def _run_check(self, name: str) -> None:
        self._checking[name] = time.monotonic()
        job = self._unlocked(partial(self._check, name))
        del self._checking[name]
        self._continue_with(name, job)

    def _run_job(self, name: str, job: Job) -> None:
        self._working += 1
        if self._queue.may_have_more():
            self._wake_a_thread()
        following = self._unlocked(job.work)
        self._working -= 1
        self._queue.release(job)
        self._continue_with(name, following)

    def _unlocked(self, work: Callable[[], Job | None]) -> Job | None:
        self._changed.release()
        TIME_SLICES.begin()
        try:
            return work()
        except BaseException as failure:
            self._failure = self._failure or failure
            self._cancel.request()
            return None
        finally:
            TIME_SLICES.end()
            self._changed.acquire()

    def _continue_with(self, name: str, job: Job | None) -> None:
        if job:
            self._queue.add(self._chains()[name], name, job)
            return
        for dependent in self._dependents[name]:
            self._waiting_for[dependent] -= 1
            if not self._waiting_for[dependent]:
                self._ready.append(dependent)

    def _has_slow_check(self) -> bool:
        return time.monotonic() - next(iter(self._checking.values()), math.inf) > _SLOW_SECONDS

    def _wake_a_thread(self) -> None:
        if self._idle:
            self._idle -= 1
            self._changed.notify()
        elif len(self._threads) < self._most_threads:
            self._threads.append(threading.Thread(target=self._serve))
            self._threads[-1].start()


def _longest_chains(deps: Mapping[str, Sequence[str]], seconds: Callable[[str], float]) -> dict[str, float]:
    """For each name, the seconds from its start to the end of the slowest chain of its dependents."""
    after = dict.fromkeys(deps, 0.0)
    for name in reversed(list(deps)):
        after[name] += seconds(name)
        for dep in deps[name]:
            after[dep] = max(after[dep], after[name])
    return after
