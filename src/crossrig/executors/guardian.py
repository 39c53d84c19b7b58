"""Ending every process that a run started, even if the runner is killed outright.

Run as a script, this outlives the runner: it reads `+group` and `-group` lines from a pipe, and when the pipe
closes it kills what is left and removes the run's temporary folder. It imports only the standard library.
"""

import os
import signal
import sys
import time
from collections.abc import Set
from contextlib import suppress

MARK = "CROSSRIG_PROCESS"
"""Each command's processes inherit this variable, which finds those that have left its process group."""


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


def kill_marked(mark: str, strangers: Set[str] = frozenset(), sessions: Set[int] = frozenset()) -> None:
    """Kill the processes whose mark starts with this or that are in these sessions, and wait until they are gone."""
    wanted = f"{MARK}={mark}".encode()
    deadline = time.monotonic() + 5
    while time.monotonic() < deadline:
        found = False
        for name in filter(str.isdigit, list_processes() - strangers):
            with suppress(OSError, ValueError):
                state, _, _, session = _read(name, "stat").rpartition(b") ")[2].split()[:4]
                if state != b"Z" and (int(session) in sessions or wanted in _read(name, "environ")):
                    os.kill(int(name), signal.SIGKILL)
                    found = True
        if not found:
            return
        time.sleep(0.005)


def _read(process: str, part: str) -> bytes:
    with open(f"/proc/{process}/{part}", "rb", buffering=0) as stream:
        return stream.readall()


def _guard(mark: str, folder: str) -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for group in groups:
        signal_group(group, signal.SIGKILL)
    if os.path.exists(folder):
        import shutil

        kill_marked(mark, sessions=groups)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _guard(*sys.argv[1:])
