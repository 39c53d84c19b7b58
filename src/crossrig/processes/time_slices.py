"""Letting one thread at a time run Python code, for a slice of a few milliseconds.

Python hands its interpreter to another thread at every system call. A small task makes hundreds, and two threads that
prepare tasks at once then spend more on waking each other than on the tasks. This lock keeps the others asleep
meanwhile. It guards no data, so a thread that has waited for a whole slice just takes it over.
"""

import threading
import time
from contextlib import suppress

_SLICE_SECONDS = 0.005


class _TimeSlices:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: int | None = None
        self._ends = 0.0

    def begin(self) -> None:
        if not self._lock.acquire(blocking=False) and (left := self._ends - time.monotonic()) > 0:
            self._lock.acquire(timeout=left)
        self._holder, self._ends = threading.get_ident(), time.monotonic() + _SLICE_SECONDS

    def end(self) -> bool:
        """Call this before a wait. Returns whether this thread had the slice."""
        if had := self._holder == threading.get_ident():
            self._holder = None
            with suppress(RuntimeError):  # It was taken over just as its holder let go.
                self._lock.release()
        return had


TIME_SLICES = _TimeSlices()
"""There is one for the process, as there is one interpreter."""
