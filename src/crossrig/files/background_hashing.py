"""Hashing a new checkout's files on another core, while its tasks are being planned."""

import marshal
import mmap
import os
import stat
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from crossrig.files.index import FileIndex

_FEWEST_FILES = 1000
_LARGEST_FILE = 1 << 20
"""Bytes. A larger one may be of no use to the run, which would have to wait for it."""


@contextmanager
def hashing_in_background(index: FileIndex, paths: Sequence[str]) -> Iterator[None]:
    """Afterwards the index knows those that a child process got to during the block."""
    if len(paths) < _FEWEST_FILES or threading.active_count() > 1:
        yield
        return
    stop, (reader, writer) = mmap.mmap(-1, 1), os.pipe()
    if not (child := os.fork()):
        try:
            os.close(reader)
            with open(writer, "wb") as pipe:
                pipe.write(marshal.dumps(_hash(index.prefix, paths, stop)))
        finally:
            os._exit(0)
    os.close(writer)
    try:
        yield
    finally:
        stop[0] = True
        with open(reader, "rb") as pipe, suppress(EOFError, ValueError):  # The child was killed.
            index.add_packed(marshal.loads(pipe.read()))
        with suppress(ChildProcessError):
            os.waitpid(child, 0)


def _hash(prefix: str, paths: Sequence[str], stop: mmap.mmap) -> dict[str, bytes]:
    index = FileIndex(Path(prefix), None)
    for path in paths:
        if stop[0]:
            break
        try:
            if stat.S_ISREG((status := os.lstat(prefix + path)).st_mode) and status.st_size <= _LARGEST_FILE:
                index.regular_state(path, status)
        except OSError:
            continue
    return index.packed()
