"""Files' digests from one run to the next, so that a large program is read only when it has changed."""

from __future__ import annotations

import marshal
import os
import time
from contextlib import suppress
from pathlib import Path

from crossrig_tasks.program_api.incremental.snapshot import hash_file

_SECOND = 1_000_000_000


class DigestCache:
    """Give its `digest` to a `Snapshot`."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._used: dict[str, tuple[tuple[int, ...], str]] = {}
        try:
            self._known = dict(marshal.loads(file.read_bytes()))
        except (OSError, ValueError, TypeError, EOFError):
            self._known = {}

    def digest(self, path: str) -> str:
        now, status = time.time_ns(), os.stat(path)
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        known = self._known.get(path)
        digest: str = known[1] if known and known[0] == stamp else hash_file(path)
        # Two changes within one tick of the file system's clock would share a stamp.
        if now - status.st_ctime_ns > (_SECOND // 20 if status.st_ctime_ns % _SECOND else 2 * _SECOND):
            self._used[path] = (stamp, digest)
        return digest

    def save(self) -> None:
        if self._used != self._known:
            with suppress(OSError):
                part = self._file.with_suffix(f".{os.urandom(4).hex()}")
                part.write_bytes(marshal.dumps(self._used))
                part.replace(self._file)
