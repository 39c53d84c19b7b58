"""Running a command, and finding what it used. In a duet it first moves to one core, and waits for the other side."""

from __future__ import annotations

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import IO, NamedTuple, NoReturn

from crossrig_tasks.program_api.measuring.thread_states import ThreadStates, can_sample
from crossrig_tasks.program_api.subprocesses import missing

USAGE = "CROSSRIG_USAGE"
"""Names a file to write the usage to."""
DUET = "CROSSRIG_DUET"
"""Names a file that appears once both sides are ready. It holds a number, which chooses the core."""
READY = ".ready"
"""Added to that name, a file that each side makes."""
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Usage(NamedTuple):
    wall_ns: int = 0
    cpu_ns: int = 0
    """With all the processes that it waited for."""
    peak_memory_bytes: int | None = None
    inherited_bytes: int = 0
    """A process starts with its parent's peak, so no lower one can be seen."""
    blockings: int = 0
    """How often its threads gave up their cores to wait."""
    blocked_ns: int | None = None
    """How long none of its threads could run. None in a duet, or where that cannot be seen."""
    parallelism: float = 1.0
    concurrent: bool = False
    """For a count of instructions: whether it started a thread, or made a pipe."""
    resolution: int = 0
    """For a count of instructions: by how many it may differ in another checkout."""


def run_measured(command: Sequence[str], stdout: IO[str] | None = None) -> Usage:
    """If the command fails, this program ends in the same way."""
    if DUET in os.environ:
        _join_duet(os.environ[DUET])
    is_sampled = USAGE in os.environ and DUET not in os.environ and can_sample()
    began = time.perf_counter_ns()
    try:
        process = subprocess.Popen(command, stdout=stdout)
    except FileNotFoundError:
        missing(command[0])
    except OSError as error:
        sys.exit(f'"{command[0]}" cannot be started: {error.strerror}.')
    states = ThreadStates(process.pid) if is_sampled else None
    _, status, used = os.wait4(process.pid, 0)
    usage = Usage(
        time.perf_counter_ns() - began,
        round((used.ru_utime + used.ru_stime) * 1e9),
        used.ru_maxrss * _MAXRSS_BYTES,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_BYTES,
        used.ru_nvcsw,
    )
    process.returncode = os.waitstatus_to_exitcode(status)
    if states:
        states.stop()
        usage = usage._replace(blocked_ns=round(states.blocked_seconds * 1e9), parallelism=states.parallelism)
    if process.returncode:
        end_as(process.returncode)
    return usage


def write_usage(usage: Usage) -> None:
    if USAGE in os.environ:
        with open(os.environ[USAGE], "w") as file:
            json.dump(usage._asdict(), file)


def end_as(status: int) -> NoReturn:
    if status < 0:
        os.kill(os.getpid(), -status)  # So that the runner names the signal.
    sys.exit(status if status >= 0 else 128 - status)


def _join_duet(start: str) -> None:
    with open(start + READY, "w"):
        pass
    while not os.path.exists(start):
        time.sleep(0.001)
    cores = sorted(os.sched_getaffinity(0))
    with open(start) as file:
        os.sched_setaffinity(0, {cores[int(file.read()) % len(cores)]})
