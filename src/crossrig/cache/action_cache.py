"""The cache on disk: an entry for each key, which names its files in the blob store."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from crossrig.cache.blobs import SMALL, BlobStore
from crossrig.cache.entry import SCHEMA, CacheEntry, decode_entry, encode_entry
from crossrig.files.atomic import write_atomically
from crossrig.files.digests import read_chunks
from crossrig.files.locks import open_locks, private_locks
from crossrig.files.removal import remove_path
from crossrig.model.cancel import Cancel
from crossrig.model.task import Task

_PRIVATE = 0o600


class Damaged(Exception):
    """An entry or one of its blobs is not what was stored. The entry has been removed."""

    def warning(self, label: str) -> str:
        return f"The cache is damaged for {label}: {self}. It runs again."


class ActionCache:
    """The methods from `should_ask_remote` on have work to do only in a `TieredCache`."""

    def __init__(self, cache_folder: Path) -> None:
        self.folder = cache_folder / f"v{SCHEMA}"
        self.blobs = BlobStore(self.folder / "blobs")
        self.read_only = os.path.exists(cache_folder) and not os.access(cache_folder, os.W_OK)
        self.locks = private_locks() if self.read_only else open_locks(cache_folder / "lock")
        self.size_log = self.folder / "sizes"
        """A line with the bytes that each entry added, so that a run learns the cache's size without a scan."""
        self._entries = f"{self.folder}/entries"

    def entry_path(self, key: str) -> str:
        return f"{self._entries}/{key[:2]}/{key}"

    def lookup(self, key: str) -> CacheEntry | None:
        """The entry, which now counts as just used. Raises Damaged."""
        path = self.entry_path(key)
        try:
            data = b"".join(read_chunks(path))
        except FileNotFoundError:
            return None
        try:
            if (entry := decode_entry(data)).key == key:
                os.utime(path)
                return entry
        except OSError:  # The cache is read-only, or the entry has just been pruned.
            return entry
        except ValueError:
            pass
        self._discard([path])
        raise Damaged("its entry is garbled")

    def mark_used(self, key: str) -> bool:
        """Whether it has such an entry, and may write to it."""
        try:
            os.utime(self.entry_path(key))
        except OSError:
            return False
        return True

    def add(self, entry: CacheEntry, sources: Mapping[str, str], cancel: Cancel) -> None:
        """`sources` gives a file for each of the entry's blobs. The entry appears last, or not at all."""
        with self.locks.hold("contents", cancel, shared=True):
            sizes = {digest: os.stat(source).st_size for digest, source in sources.items()}
            missing = {digest: size for digest, size in sizes.items() if self.blobs.size(digest) != size}
            data = encode_entry(entry)
            # Counted first: after a kill, too high a count costs one scan, and too low a count is never found.
            self._count(len(data) + sum(missing.values()))
            private = entry.private_blobs()
            for digest, size in missing.items():
                self.blobs.add_file(digest, sources[digest], size, _PRIVATE if digest in private else 0o666)
            write_atomically(self.entry_path(entry.key), data)

    def add_blob(self, digest: str, chunks: Iterable[bytes], *, private: bool = False) -> bool:
        """Store a blob from another machine, unless it does not have that digest."""
        if added := self.blobs.add(digest, chunks, _PRIVATE if private else 0o666):
            self._count(self.blobs.size(digest) or 0)
        return added

    def is_small(self, entry: CacheEntry) -> bool:
        """Whether restoring it takes less time than handing it to another thread."""
        return len(entry.outputs) < 8 and all((self.blobs.size(digest) or 0) < SMALL for digest in entry.blobs())

    def verify(self, entry: CacheEntry) -> None:
        """Read every blob. Those that are wrong are removed, so that storing the entry again repairs them."""
        self.download(entry)
        if bad := [digest for digest in entry.blobs() if not self.blobs.is_intact(digest)]:
            self._discard([*map(self.blobs.path, bad), self.entry_path(entry.key)])
            raise Damaged("a stored file is missing or corrupt")

    def should_ask_remote(self, key: str) -> bool:
        return False

    def ask_remote(self, task: Task, key: str) -> None:
        """Look in the remote cache, so that `lookup` may then find it."""

    def is_prefetched(self, key: str) -> bool:
        """Whether `ask_remote` is likely to need no server."""
        return False

    def is_remote(self, entry: CacheEntry) -> bool:
        return False

    def download(self, entry: CacheEntry) -> None:
        """Have its blobs here."""

    def upload(self, task: Task, entry: CacheEntry, *, fresh: bool, final: bool = True) -> None:
        """Start to share an entry that was just made, or was found here. One that is not `final` is often replaced."""

    def close(self) -> None:
        """Wait for the uploads."""

    def _discard(self, paths: Iterable[str]) -> None:
        for path in () if self.read_only else paths:
            remove_path(path)

    def _count(self, size: int) -> None:
        if not os.path.isdir(self.folder):
            self.folder.mkdir(exist_ok=True)
        with open(self.size_log, "ab", buffering=0) as log:
            log.write(b"%d\n" % size)
