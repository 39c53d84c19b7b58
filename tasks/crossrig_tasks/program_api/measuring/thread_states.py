"""How much of its time a command waits, and how many of its threads work at once, from samples of their states.

A thread that waits for a core counts as running. So unlike a time, these hardly change with the machine's load.
"""

from __future__ import annotations

import os
import threading
import time

_SHORTEST_PAUSE_SECONDS = 0.002
_PAUSE_OVER_WORK = 20


def can_sample() -> bool:
    return os.path.exists("/proc/thread-self/children")


class ThreadStates:
    """Samples a process and its descendants until `stop`."""

    def __init__(self, process: int) -> None:
        self.blocked_seconds = 0.0
        """When no thread could run."""
        self._process = process
        self._active_seconds = self._thread_seconds = 0.0
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._sample, daemon=True)
        self._thread.start()

    @property
    def parallelism(self) -> float:
        """The mean number of cores that it could use while it was not blocked."""
        return self._thread_seconds / self._active_seconds if self._active_seconds else 1.0

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _sample(self) -> None:
        cores, last, pause = len(os.sched_getaffinity(0)), time.monotonic(), _SHORTEST_PAUSE_SECONDS
        while not self._stopped.wait(pause):
            began, states = time.thread_time(), [state for _, state in thread_states(str(self._process))]
            now = time.monotonic()
            if running := min(states.count(b"R"), cores):
                self._active_seconds += now - last
                self._thread_seconds += (now - last) * running
            elif states and b"Z" not in states[:1]:
                self.blocked_seconds += now - last
            last, pause = now, max(_SHORTEST_PAUSE_SECONDS, (time.thread_time() - began) * _PAUSE_OVER_WORK)


def thread_states(process: str) -> list[tuple[str, bytes]]:
    """For each thread of a process and its descendants, its process's id and its state."""
    found = []
    try:
        for thread in os.listdir(f"/proc/{process}/task"):
            found.append((process, _read(f"/proc/{process}/task/{thread}/stat").rpartition(b") ")[2][:1]))
            for child in _read(f"/proc/{process}/task/{thread}/children").split():
                found += thread_states(child.decode())
    except OSError:  # It has just ended, so it was running.
        found.append((process, b"R"))
    return found


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()
