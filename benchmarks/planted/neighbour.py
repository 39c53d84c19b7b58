"""A noisy neighbour: on every core, a process that works and rests by turns, for random lengths of time."""

import multiprocessing
import os
import random
import time
from contextlib import contextmanager

BUSY_SECONDS, IDLE_SECONDS = 0.15, 0.25
"""The means of two exponential distributions."""
COPIED_BYTES = 8_000_000
"""Its work is copying so much back and forth, which empties the caches too."""


def come_and_go(core, parent):
    os.sched_setaffinity(0, {core})
    os.setsid()  # With autogroup scheduling, it then weighs as much as a whole task.
    one, other, chance = bytearray(COPIED_BYTES), bytearray(COPIED_BYTES), random.Random()
    while os.getppid() == parent:
        until = time.monotonic() + chance.expovariate(1 / BUSY_SECONDS)
        while time.monotonic() < until:
            one[:] = other
            one, other = other, one
        time.sleep(chance.expovariate(1 / IDLE_SECONDS))


@contextmanager
def noisy_neighbour(present=True):
    cores = os.sched_getaffinity(0) if present else ()
    context = multiprocessing.get_context("fork")
    processes = [context.Process(target=come_and_go, args=(core, os.getpid()), daemon=True) for core in cores]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.join()
