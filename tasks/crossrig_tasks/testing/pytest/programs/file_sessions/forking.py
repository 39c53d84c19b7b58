"""Forking a process in which pytest has been configured, so that the child is as one that had done that for itself."""

from __future__ import annotations

import os
import posix  # A conftest.py may replace functions of `os`.
import random
import signal
import stat
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

_VARIABLES = {"TMPDIR": "t", "TEST_TMPDIR": "u"}


def _open_descriptors() -> dict[int, os.stat_result]:
    found = {}
    for number in map(int, posix.listdir("/proc/self/fd")):
        with suppress(OSError):  # The listing's own.
            found[number] = posix.fstat(number)
    return found


def has_other_threads() -> bool:
    """Ask after a fork, before which OpenBLAS ends its own."""
    return len(posix.listdir("/proc/self/task")) > 1


class Forker:
    """Make it before pytest starts. `output` is this process's stdout and stderr from then on."""

    def __init__(self, output: Path) -> None:
        self._inherited = [os.stat(os.devnull), *_open_descriptors().values()]
        descriptor = os.open(output, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        self._output = os.fstat(descriptor)
        os.dup2(descriptor, 1)
        os.dup2(descriptor, 2)
        os.close(descriptor)
        self._folders = {name: os.environ.get(name) for name in _VARIABLES}
        tempfile.tempdir = os.environ["TMPDIR"]  # Or it would write a file there, to test it.

    def can_fork(self) -> bool:
        """Whether the process has nothing that its children would lack, or would share with each other."""
        with suppress(ChildProcessError):
            posix.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            return False
        with open("/proc/self/maps", "rb") as maps:
            has_shared_memory = b" rw-s " in maps.read()
        return (
            not has_shared_memory
            and threading.active_count() == 1
            and signal.getsignal(signal.SIGCHLD) == signal.SIG_DFL
            and not any(signal.getitimer(timer)[0] for timer in (signal.ITIMER_REAL, signal.ITIMER_PROF))
            and all(self._is_inherited(one) or self._is_copied(one) for one in _open_descriptors().values())
        )

    def fork(self, folder: Path) -> int:
        """As `os.fork`. The child's output and temporary files go to `folder`."""
        sys.stdout.flush()
        sys.stderr.flush()
        state = random.getstate()
        if child := posix.fork():
            return child
        random.setstate(state)  # A fork seeds it anew.
        self.move_to(folder)
        return 0

    def move_to(self, folder: Path) -> None:
        folder.mkdir()
        copies: dict[int, int] = {}
        for number, status in _open_descriptors().items():
            if self._is_copied(status) and not self._is_inherited(status):
                if status.st_ino not in copies:
                    copies[status.st_ino] = self._copy(number, status, folder)
                posix.dup2(copies[status.st_ino], number, posix.get_inheritable(number))
        for copy in copies.values():
            posix.close(copy)
        for variable, name in _VARIABLES.items():
            (folder / name).mkdir()
            if os.environ.get(variable) == self._folders[variable]:  # Unless a conftest.py has chosen another.
                os.environ[variable] = str(folder / name)
        if tempfile.tempdir == self._folders["TMPDIR"]:
            tempfile.tempdir = str(folder / "t")

    def _is_inherited(self, status: os.stat_result) -> bool:
        return any(os.path.samestat(status, one) for one in self._inherited)

    def _is_copied(self, status: os.stat_result) -> bool:
        """The output, and the files without a name in which pytest captures it."""
        return stat.S_ISREG(status.st_mode) and (not status.st_nlink or os.path.samestat(status, self._output))

    def _copy(self, number: int, status: os.stat_result, folder: Path) -> int:
        path = folder / ("output" if status.st_nlink else "captured")
        copy = posix.open(path, os.O_RDWR | os.O_CREAT | (os.O_APPEND if status.st_nlink else 0), 0o600)
        posix.write(copy, posix.pread(number, status.st_size, 0))
        posix.lseek(copy, posix.lseek(number, 0, os.SEEK_CUR), os.SEEK_SET)
        if not status.st_nlink:
            posix.unlink(path)
        return copy
