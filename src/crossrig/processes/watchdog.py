"""Ending every process that a run started, even if the runner is killed outright.

Run as a script, this outlives the runner: it sleeps until its standard input closes, kills the process groups
that are still listed in the run's temporary folder, and removes that. It holds the run's locks until then.
It imports only the standard library.
"""

import os
import signal
import sys
import time
from collections.abc import Callable, Container, Set
from contextlib import suppress

MARK = "CROSSRIG_PROCESS"
"""Each command's processes inherit this variable, which finds those that have left its process group."""


GROUPS = "groups"
"""A file of 4-byte group ids, with 0 in the free places. The runner maps it, so that a change costs no system call.

A negative number is a process that is only waited for: a container's first, whose id may mean another process here.
"""
_FEW = 48
_PATIENCE_SECONDS = 5


def signal_group(group: int, number: int) -> bool:
    """Returns whether it has any process."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def list_processes() -> set[str]:
    """Empty where there is no /proc, as on macOS: there, only process groups are tracked."""
    return set(os.listdir("/proc")) if sys.platform == "linux" else set()


def started_since(process: int, others: Container[int] = ()) -> set[str]:
    """Ids that include all that have started since this one, if it is too recent for them to have wrapped around.

    Those in the sessions of `others` are left out. No process can join a session, so they are not this one's.
    """
    with suppress(OSError, ValueError):
        if 0 <= (last := int(_read("sys", "kernel/ns_last_pid"))) - process < _FEW:
            return {str(number) for number in range(process + 1, last + 1) if _is_outside(number, others)}
    return list_processes()


def _is_outside(process: int, sessions: Container[int]) -> bool:
    try:
        return os.getsid(process) not in sessions
    except OSError:
        return False


def _exists(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


def kill_marked(
    mark: str, candidates: Callable[[], Set[str]] = list_processes, sessions: Set[int] = frozenset()
) -> None:
    """Kill the processes whose mark starts with this or that are in these sessions, and wait until they are gone."""
    wanted = f"{MARK}={mark}".encode()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        found = False
        for name in filter(str.isdigit, candidates()):
            with suppress(OSError, ValueError):
                state, _, _, session = _read(name, "stat").rpartition(b") ")[2].split()[:4]
                if state != b"Z" and (int(session) in sessions or wanted in _read(name, "environ")):
                    os.kill(int(name), signal.SIGKILL)
                    found = True
        if not found:
            return
        time.sleep(0.005)


def _read(process: str, part: str) -> bytes:
    descriptor = os.open(f"/proc/{process}/{part}", os.O_RDONLY)
    try:
        return b"".join(iter(lambda: os.read(descriptor, 1 << 16), b""))
    finally:
        os.close(descriptor)


def _watch(mark: str, folder: str) -> None:
    sys.stdin.buffer.read()
    if os.path.exists(folder):
        import shutil

        ids: set[int] = set()
        with suppress(FileNotFoundError), open(f"{folder}/{GROUPS}", "rb") as listed:
            ids = set(memoryview(listed.read()).cast("i"))
        groups = {number for number in ids if number > 0}
        for group in groups:
            signal_group(group, signal.SIGKILL)
        kill_marked(mark, sessions=groups)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline and any(_exists(-number) for number in ids if number < 0):
            time.sleep(0.01)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _watch(*sys.argv[1:])
