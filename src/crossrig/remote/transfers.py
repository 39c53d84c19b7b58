"""Entries and blobs, to and from a back end.

An entry is stored as a blob, and `ac/<key>` is an ActionResult of Bazel's that lists it with the entry's own blobs.
So a server that checks and evicts by those lists keeps each entry whole.
"""

import hashlib
import io
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

import msgspec

from crossrig.cache.action_cache import ActionCache
from crossrig.cache.entry import CacheEntry, decode_entry, encode_entry
from crossrig.files.digests import hash_text
from crossrig.model.cancel import Cancel
from crossrig.model.remote_store import RemoteStore, Unavailable
from crossrig.processes.time_slices import TIME_SLICES
from crossrig.remote.packs import MOST_BYTES, DownloadedPacks, encode_pack

_ENTRY, _PACK = "entry", "pack"
_WORTH_A_PACK = 4
"""A pack is downloaded once so many of its entries have been asked for."""
_LARGEST_RECORD = 100_000_000
_SLOWEST_BYTES_A_SECOND = 20_000
_WORTH_ASKING = 1 << 16
"""A smaller blob is sent without asking whether it is there."""


class Rejected(Exception):
    """What the server holds is wrong. The message says how."""


class Digest(msgspec.Struct, rename="camel"):
    hash: str
    size_bytes: int = 0


class _File(msgspec.Struct):
    path: str
    digest: Digest


class _ActionResult(msgspec.Struct, rename="camel"):
    output_files: list[_File] = []


class Transfers:
    def __init__(self, backend: RemoteStore, cache: ActionCache, timeout: float, cancel: Cancel) -> None:
        self._backend = backend
        self._cache = cache
        self._timeout = timeout
        self._cancel = cancel
        self._sizes: dict[str, int] = {}
        self._wanted: Counter[str] = Counter()
        self._downloading: dict[str, threading.Lock] = {}
        self.packed = DownloadedPacks()

    def has(self, key: str) -> bool:
        return self._backend.has(f"ac/{key}")

    def fetch_entry(self, key: str) -> CacheEntry | None:
        try:
            listed = self._fetch_list(key)
            named = {file.path: file.digest.hash for file in listed}
            if _PACK in named:
                self._fetch_pack_if_wanted(named[_PACK])
            entry = decode_entry(self._fetch_small(named.get(_ENTRY, "")))
        except FileNotFoundError:
            return None
        except (ValueError, RecursionError):
            raise Rejected("it is garbled") from None
        sizes = {file.digest.hash: file.digest.size_bytes for file in listed}
        if entry.key != key or not sizes.keys() >= set(entry.blobs()):
            raise Rejected("it is for another key, or its files are not listed")
        self._sizes |= sizes
        return entry

    def fetch_blob(self, digest: str, *, private: bool = False) -> None:
        try:
            size = self._sizes[digest]
            whole = self._cache.add_blob(digest, self._stream(f"cas/{digest}", size) if size else (), private=private)
        except FileNotFoundError:
            raise Rejected("one of its files is gone") from None
        if not whole:
            raise Rejected("one of its files does not have its digest")

    def send_blob(self, digest: str, *, repairing: bool) -> None:
        with open(self._cache.blobs.path(digest), "rb") as content:
            size = os.fstat(content.fileno()).st_size
            if repairing or size < _WORTH_ASKING or not self._backend.has(f"cas/{digest}"):
                self._backend.put(f"cas/{digest}", content, size)

    def send_pack(self, entries: Sequence[CacheEntry]) -> Digest:
        pack = self._send_small(encode_pack(entries, self._cache.blobs))
        self._send_list(_pack_key(pack.hash), [_File(_PACK, pack)])
        return pack

    def withdraw_pack_of(self, key: str) -> None:
        """Before an entry is replaced, or its pack would go on giving out the old one."""
        with suppress(FileNotFoundError, Rejected, ValueError, RecursionError):
            for file in self._fetch_list(key):
                if file.path == _PACK:
                    self._send_list(_pack_key(file.digest.hash), [_File(_ENTRY, self._send_small(b"withdrawn"))])

    def send_entry(self, entry: CacheEntry, pack: Digest | None) -> None:
        """After its blobs, and its pack."""
        sizes = {one: os.path.getsize(self._cache.blobs.path(one)) for one in sorted(set(entry.blobs()))}
        files = [_File(one, Digest(one, size)) for one, size in sizes.items()] + ([_File(_PACK, pack)] if pack else [])
        self._send_list(entry.key, [_File(_ENTRY, self._send_small(encode_entry(entry))), *files])

    def _send_list(self, key: str, files: list[_File]) -> None:
        listed = msgspec.json.encode(_ActionResult(files))
        self._backend.put(f"ac/{key}", io.BytesIO(listed), len(listed))

    def _fetch_list(self, key: str) -> list[_File]:
        # Not strict, since protobuf's JSON spells a size as text.
        return msgspec.json.decode(b"".join(self._stream(f"ac/{key}")), type=_ActionResult, strict=False).output_files

    def _send_small(self, data: bytes) -> Digest:
        digest = Digest(hashlib.sha256(data).hexdigest(), len(data))
        self._backend.put(f"cas/{digest.hash}", io.BytesIO(data), len(data))
        return digest

    def _fetch_small(self, digest: str, most: int = _LARGEST_RECORD) -> bytes:
        data = b"".join(self._stream(f"cas/{bytes.fromhex(digest).hex()}", most)) if digest else b""
        if hashlib.sha256(data).hexdigest() != digest:
            raise Rejected("it does not have its digest")
        return data

    def _fetch_pack_if_wanted(self, digest: str) -> None:
        """Others that want it wait meanwhile, or each would go on to ask for the next of its entries."""
        with self._downloading.setdefault(digest, threading.Lock()):
            self._wanted[digest] += 1
            if self._wanted[digest] == _WORTH_A_PACK:
                with suppress(OSError, Rejected, ValueError):
                    if any(file.path == _PACK for file in self._fetch_list(_pack_key(digest))):
                        self.packed.add(self._fetch_small(digest, 2 * MOST_BYTES))

    def _stream(self, name: str, most: int = _LARGEST_RECORD) -> Iterator[bytes]:
        TIME_SLICES.end()
        began, size = time.monotonic(), 0
        with closing(self._backend.get(name)) as chunks:
            for chunk in chunks:
                self._cancel.check()
                if (size := size + len(chunk)) > most:
                    raise Rejected("one of its files is larger than it should be")
                if time.monotonic() - began > 2 * self._timeout + size / _SLOWEST_BYTES_A_SECOND:
                    raise Unavailable("it has slowed to a trickle")
                yield chunk


def _pack_key(digest: str) -> str:
    """A pack is used only while this key lists it."""
    return hash_text(f"pack {digest}")
