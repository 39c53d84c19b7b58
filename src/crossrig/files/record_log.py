"""A table in one file, to which each change is appended. That costs a fraction of replacing a file for each."""

import fcntl
import marshal
import os
import struct
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from crossrig.files.atomic import write_atomically
from crossrig.files.state_file import SCHEMA

_HEADER = struct.Struct("<QI")
"""The length and the checksum of the record that follows."""
_SLACK_BYTES = 1 << 20


class RecordLog:
    """Threads and processes may share it. It is only advice: damage loses the records that follow it."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / f"{name}-{SCHEMA}-{marshal.version}.log"
        self._mutex = threading.Lock()
        self._descriptor: int | None = None
        self._read = 0
        self._values: dict[str, bytes] = {}
        self._live_bytes = 0

    def get(self, key: str) -> Any | None:
        with suppress(OSError), self._up_to_date():
            return marshal.loads(self._values[key]) if key in self._values else None
        return None

    def items(self) -> dict[str, Any]:
        with suppress(OSError), self._up_to_date():
            return {key: marshal.loads(value) for key, value in self._values.items()}
        return {}

    def put(self, key: str, value: Any | None) -> None:
        """None removes the record."""
        encoded = b"" if value is None else marshal.dumps(value)
        with suppress(OSError), self._up_to_date() as descriptor:  # A read-only checkout, or a full disk.
            if os.write(descriptor, record := _record(key, encoded)) < len(record):
                return
            self._read += len(record)
            self._set(key, encoded)
            if self._read > 2 * self._live_bytes + _SLACK_BYTES:
                write_atomically(self._path, b"".join(map(_record, self._values, self._values.values())))

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor, self._read, self._values, self._live_bytes = None, 0, {}, 0

    @contextmanager
    def _up_to_date(self) -> Iterator[int]:
        """Lock the file, and read what others have added."""
        with self._mutex:
            while True:
                if self._descriptor is None:
                    self._descriptor = os.open(self._path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o666)
                fcntl.flock(self._descriptor, fcntl.LOCK_EX)
                if (status := os.fstat(self._descriptor)).st_nlink:
                    break
                self.close()  # It has been compacted into a new file.
            try:
                if status.st_size > self._read:
                    self._read_on(self._descriptor, status.st_size)
                yield self._descriptor
            finally:
                fcntl.flock(self._descriptor, fcntl.LOCK_UN)

    def _read_on(self, descriptor: int, size: int) -> None:
        data, at = os.pread(descriptor, size - self._read, self._read), 0
        while at + _HEADER.size <= len(data):
            length, checksum = _HEADER.unpack_from(data, at)
            body = data[at + _HEADER.size : at + _HEADER.size + length]
            if not body or zlib.crc32(body) != checksum:
                break
            self._set(*marshal.loads(body))
            at += _HEADER.size + length
        self._read += at
        if at < len(data):  # A run was killed as it wrote.
            os.ftruncate(descriptor, self._read)

    def _set(self, key: str, encoded: bytes) -> None:
        if earlier := self._values.pop(key, None):
            self._live_bytes -= len(key) + len(earlier)
        if encoded:
            self._live_bytes += len(key) + len(encoded)
            self._values[key] = encoded


def _record(key: str, encoded: bytes) -> bytes:
    body = marshal.dumps((key, encoded))
    return _HEADER.pack(len(body), zlib.crc32(body)) + body
