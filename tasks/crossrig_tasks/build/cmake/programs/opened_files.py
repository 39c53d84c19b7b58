"""Which of some files are opened while a command runs, as Linux's inotify tells."""

from __future__ import annotations

import os
import select
import struct
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager

_IN_OPEN, _IN_Q_OVERFLOW = 0x20, 0x4000
_EVENT = struct.Struct("iIII")


@contextmanager
def opened_among(paths: Collection[str]) -> Iterator[set[str]]:
    """Gives a set that is filled when the block ends. `paths` are absolute, with no symlinks.

    It may hold too many, since any process counts, but never too few: where this cannot be observed, it holds them all.
    """
    opened: set[str] = set()
    with ExitStack() as cleanup:
        try:
            descriptor, folders = _watch({os.path.dirname(path) for path in paths}, cleanup)
        except (ImportError, AttributeError, OSError):  # Not Linux, or past its limits.
            yield set(paths)
            return
        events: list[bytes] = []
        stopped, stop = os.pipe()
        cleanup.callback(os.close, stopped)
        reader = threading.Thread(target=_read, args=(descriptor, stopped, events))
        reader.start()
        try:
            yield opened
            # A file system that reports nothing would look like a command that has read nothing.
            control = next((path for path in paths if os.path.isfile(path)), None)
        finally:
            os.close(stop)
            reader.join()
        opened.update(_paths_in(b"".join(events), folders, paths))
        if control:
            open(control, "rb").close()
            if not select.select([descriptor], [], [], 0)[0]:
                opened.update(paths)


def _watch(folders: Collection[str], cleanup: ExitStack) -> tuple[int, dict[int, list[str]]]:
    import ctypes

    libc = ctypes.CDLL(None)
    if (descriptor := libc.inotify_init1(os.O_CLOEXEC)) < 0:
        raise OSError
    cleanup.callback(os.close, descriptor)
    watched: dict[int, list[str]] = {}
    for folder in filter(os.path.isdir, folders):
        if (number := libc.inotify_add_watch(descriptor, os.fsencode(folder), _IN_OPEN)) < 0:
            raise OSError
        watched.setdefault(number, []).append(folder)
    return descriptor, watched


def _read(descriptor: int, stopped: int, events: list[bytes]) -> None:
    """The kernel's queue is short, so it is emptied as the command runs."""
    while descriptor in select.select([descriptor, stopped], [], [])[0]:
        events.append(os.read(descriptor, 1 << 16))


def _paths_in(events: bytes, folders: dict[int, list[str]], paths: Collection[str]) -> set[str]:
    found, at = set[str](), 0
    while at < len(events):
        number, mask, _, length = _EVENT.unpack_from(events, at)
        if mask & _IN_Q_OVERFLOW:
            return set(paths)
        at += _EVENT.size + length
        name = os.fsdecode(events[at - length : at].rstrip(b"\0"))
        found.update(os.path.join(folder, name) for folder in folders.get(number, ()))
    return found.intersection(paths)
