"""Named locks that hold across threads and processes, and that a dead holder gives up.

Each name is one byte of one file, locked with `fcntl`. So a run may hold thousands of locks on one descriptor,
and no lock files pile up. The kernel does not tell threads apart, so they are counted here.

On Linux a lock belongs to the open file, which a run shares with its watchdog. So a killed run's locks last until
its tasks are gone too, and the next run never writes an output beside them.
"""

import fcntl
import functools
import os
import struct
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crossrig.files.lock_layout import GATE, machine_lock_file, offset_of
from crossrig.model.cancel import Cancel

_EXCLUSIVE = -1
_offset = functools.lru_cache(256)(offset_of)
Waiting = Callable[[], object]


class Locks:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._holders: dict[int, int] = {}
        self._mutex = threading.Lock()

    @contextmanager
    def hold(
        self, name: str, cancel: Cancel, *, shared: bool = False, waiting: Waiting | None = None
    ) -> Iterator[None]:
        """Wait for the lock. `waiting` is called once, if it is not free at once."""
        pause = 0.002
        while not self.acquire(name, shared=shared):
            if waiting:
                waiting()
                waiting = None
            cancel.sleep(pause)
            pause = min(pause * 2, 0.2)
        try:
            yield
        finally:
            self.release(name)

    def acquire(self, name: str, *, shared: bool = False) -> bool:
        """Take the lock if it is free now."""
        offset = _offset(name)
        with self._mutex:
            holders = self._holders.get(offset, 0)
            if holders == _EXCLUSIVE or (holders and not shared):
                return False
            if not holders:
                try:
                    _set(self.descriptor, fcntl.F_RDLCK if shared else fcntl.F_WRLCK, offset)
                except (BlockingIOError, PermissionError):
                    return False
            self._holders[offset] = holders + 1 if shared else _EXCLUSIVE
            return True

    def release(self, name: str) -> None:
        offset = _offset(name)
        with self._mutex:
            if self._holders[offset] > 1:
                self._holders[offset] -= 1
            else:
                del self._holders[offset]
                _set(self.descriptor, fcntl.F_UNLCK, offset)


def _set(descriptor: int, state: int, offset: int) -> None:
    if sys.platform == "linux":
        fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", state, os.SEEK_SET, offset, 1, 0))
    else:
        modes = {fcntl.F_RDLCK: fcntl.LOCK_SH | fcntl.LOCK_NB, fcntl.F_WRLCK: fcntl.LOCK_EX | fcntl.LOCK_NB}
        fcntl.lockf(descriptor, modes.get(state, fcntl.LOCK_UN), 1, offset)


# Each file is opened once: on macOS, closing any of its descriptors drops all of the process's locks on it.
_opened: dict[tuple[int, int], Locks] = {}
_opening = threading.Lock()


def open_locks(path: Path) -> Locks:
    with _opening:
        if not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                created = os.open(path, os.O_CREAT | os.O_EXCL)
                os.fchmod(created, 0o666)  # Other users of the machine take these locks too.
                os.close(created)
        status = path.lstat()
        identity = (status.st_dev, status.st_ino)
        if identity not in _opened:
            _opened[identity] = Locks(os.open(path, os.O_RDWR | os.O_NOFOLLOW))
        return _opened[identity]


def private_locks() -> Locks:
    """Locks that hold only among this process's threads."""
    import tempfile

    with tempfile.TemporaryFile() as file:
        return Locks(os.dup(file.fileno()))


def lock_descriptors() -> list[int]:
    with _opening:
        return [locks.descriptor for locks in _opened.values()]


class MachineLocks:
    """The locks that every workspace and user of this machine shares."""

    def __init__(self, cancel: Cancel) -> None:
        self._locks = open_locks(Path(machine_lock_file()))
        self._cancel = cancel

    @contextmanager
    def working(self, waiting: Waiting) -> Iterator[None]:
        """Held by all ordinary work. Passing a gate first keeps new work from starving a measurement."""
        with self._locks.hold(GATE, self._cancel, shared=True, waiting=waiting):
            pass
        with self._locks.hold("machine", self._cancel, shared=True, waiting=waiting):
            yield

    @contextmanager
    def alone(self, waiting: Waiting) -> Iterator[None]:
        with (
            self._locks.hold(GATE, self._cancel, waiting=waiting),
            self._locks.hold("machine", self._cancel, waiting=waiting),
        ):
            yield

    @contextmanager
    def resource(self, name: str, waiting: Waiting) -> Iterator[None]:
        with self._locks.hold(f"resource:{name}", self._cancel, waiting=waiting):
            yield
