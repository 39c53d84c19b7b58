"""Packs: many small entries and their files in one blob, so that a run restores them with one request.

Each entry is also stored alone, and names its pack there. So a pack is found from any of its entries, never changes,
and can be ignored.
"""

import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO

import msgspec

from crossrig.cache.blobs import BlobStore
from crossrig.cache.entry import SCHEMA, CacheEntry, decode_entry, encode_entry

MOST_BYTES = 4_000_000
FEWEST_ENTRIES = 8
_LONGEST_WAIT_SECONDS = 2.0


class Pack(msgspec.Struct, frozen=True):
    schema: int
    entries: dict[str, bytes]
    """By key, as each is stored alone."""
    blobs: dict[str, bytes]


def encode_pack(entries: Sequence[CacheEntry], blobs: BlobStore) -> bytes:
    contents = {digest: b"".join(blobs.chunks(digest)) for entry in entries for digest in entry.blobs()}
    return msgspec.msgpack.encode(Pack(SCHEMA, {entry.key: encode_entry(entry) for entry in entries}, contents))


class DownloadedPacks:
    """Entries that have come in packs. Their files wait in a temporary file, since a run may want gigabytes."""

    def __init__(self) -> None:
        self._entries: dict[str, bytes] = {}
        self._places: dict[str, tuple[int, int]] = {}
        """Each blob's size and offset."""
        self._file: IO[bytes] | None = None
        self._adding = threading.Lock()

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def add(self, data: bytes) -> None:
        """Raises ValueError. Its entries and blobs are still to be checked, as any other from a server."""
        if (pack := msgspec.msgpack.decode(data, type=Pack)).schema != SCHEMA:
            raise ValueError("its schema is unknown")
        with self._adding:
            file = self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            for digest, content in pack.blobs.items():
                offset = file.tell()
                self._places[digest] = (file.write(content), offset)
            self._entries |= pack.entries

    def take(self, key: str) -> tuple[CacheEntry, dict[str, bytes]] | None:
        """An entry with its files, once. One that is wrong here can still be fetched alone."""
        if (data := self._entries.pop(key, None)) and self._file:
            with suppress(ValueError, KeyError, RecursionError):
                if (entry := decode_entry(data)).key == key:
                    return entry, {one: os.pread(self._file.fileno(), *self._places[one]) for one in entry.blobs()}
        return None

    def close(self) -> None:
        with self._adding:
            if self._file:
                self._file.close()
            self._entries, self._places, self._file = {}, {}, None


class PendingEntries:
    """Entries that wait for others to be uploaded with. None waits for long, since other machines may need it."""

    def __init__(self, send: Callable[[Sequence[CacheEntry]], None]) -> None:
        self._send = send
        self._entries: list[CacheEntry] = []
        self._bytes = 0
        self._timer: threading.Timer | None = None
        self._mutex = threading.RLock()

    def add(self, entry: CacheEntry, size: int) -> None:
        with self._mutex:
            if self._bytes + size > MOST_BYTES:
                self.flush()
            if not self._entries:
                self._timer = threading.Timer(_LONGEST_WAIT_SECONDS, self.flush)
                self._timer.daemon = True
                self._timer.start()
            self._entries.append(entry)
            self._bytes += size

    def flush(self) -> None:
        with self._mutex:
            if self._timer:
                self._timer.cancel()
            entries, self._entries, self._bytes = self._entries, [], 0
            if entries:
                self._send(entries)
