"""The local cache, with a remote one behind it. Whatever goes wrong there costs one warning, and the run goes on."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from crossrig.cache.action_cache import ActionCache, Damaged
from crossrig.cache.entry import CacheEntry, encode_entry
from crossrig.model.cancel import Cancel
from crossrig.model.errors import Cancelled
from crossrig.model.remote_store import RemoteStore, Unavailable
from crossrig.model.task import Task
from crossrig.remote.packs import FEWEST_ENTRIES, PendingEntries
from crossrig.remote.settings import TRANSFERS, RemoteCacheSettings
from crossrig.remote.transfers import Digest, Rejected, Transfers
from crossrig.remote.validation import reason_to_reject


class RemoteEntryUnusable(Damaged):
    def warning(self, label: str) -> str:
        return str(self)


class TieredCache(ActionCache):
    """A remote hit is only its entry, until something needs its files."""

    def __init__(
        self,
        folder: Path,
        backend: RemoteStore,
        remote: RemoteCacheSettings,
        cancel: Cancel,
        warn: Callable[[str], None],
    ) -> None:
        super().__init__(folder)
        self._transfers = Transfers(backend, self, remote.timeout, cancel)
        self._url = remote.url
        self._writing = not remote.read_only
        self._cancel = cancel
        self._warn = warn
        self._failure: list[str] = []
        self._write_failure: list[str] = []
        self._asked: set[str] = set()
        self._remote_entries: dict[str, CacheEntry] = {}
        self._known_there: set[str] = set()
        self._rejected: set[str] = set()
        self._uploads = ThreadPoolExecutor(TRANSFERS)
        self._blobs = ThreadPoolExecutor(TRANSFERS)
        self._packing = ThreadPoolExecutor(1)
        self._pending = PendingEntries(self._start_upload)

    def lookup(self, key: str) -> CacheEntry | None:
        return super().lookup(key) or self._remote_entries.get(key)

    def should_ask_remote(self, key: str) -> bool:
        return not (self._failure or self.read_only) and key not in self._asked

    def ask_remote(self, task: Task, key: str) -> None:
        if not self.should_ask_remote(key):
            return
        self._asked.add(key)
        try:
            if not self._unpack(task, key) and (entry := self._transfers.fetch_entry(key)):
                if reason := reason_to_reject(entry, task):
                    raise Rejected(reason)
                self._known_there.add(key)
                if not self._unpack(task, key):
                    self._remote_entries[key] = entry
        except (Rejected, Unavailable) as error:
            self._warn(self._drop(task.label, key, error))

    def is_prefetched(self, key: str) -> bool:
        return key in self._transfers.packed

    def is_remote(self, entry: CacheEntry) -> bool:
        return entry.key in self._remote_entries

    def download(self, entry: CacheEntry) -> None:
        if self._remote_entries.get(entry.key) != entry:
            return
        try:
            self._each(partial(self._fetch, entry.private_blobs()), entry.blobs())
        except (Rejected, Unavailable) as error:
            raise RemoteEntryUnusable(self._drop(entry.label, entry.key, error)) from None
        self.add(entry, {}, self._cancel)
        self._remote_entries.pop(entry.key, None)

    def upload(self, task: Task, entry: CacheEntry, *, fresh: bool, final: bool = True) -> None:
        if not self._writing or (entry.key in self._known_there and not fresh) or reason_to_reject(entry, task):
            return
        if fresh and final and self.is_small(entry) and not self._may_replace(entry.key):
            self._pending.add(entry, len(encode_entry(entry)) + sum(self.blobs.size(one) or 0 for one in entry.blobs()))
        else:
            self._uploads.submit(self._upload, entry, fresh, None)

    def close(self) -> None:
        self._pending.flush()
        for pool in (self._packing, self._uploads, self._blobs):
            pool.shutdown()
        self._transfers.packed.close()

    def _unpack(self, task: Task, key: str) -> bool:
        """Move an entry from a pack to the local cache. Returns whether there was a sound one."""
        if not (found := self._transfers.packed.take(key)) or reason_to_reject(entry := found[0], task):
            return False
        private = entry.private_blobs()
        for digest, content in found[1].items():
            if not self.add_blob(digest, [content], private=digest in private):
                return False
        self.add(entry, {}, self._cancel)
        self._known_there.add(key)
        return True

    def _fetch(self, private: Collection[str], digest: str) -> None:
        if self._failure:
            raise Unavailable
        if not self.blobs.is_intact(digest):
            self._transfers.fetch_blob(digest, private=digest in private)

    def _start_upload(self, entries: Sequence[CacheEntry]) -> None:
        self._packing.submit(self._upload_together, entries)

    def _upload_together(self, entries: Sequence[CacheEntry]) -> None:
        pack = None
        if len(entries) >= FEWEST_ENTRIES and self._may_upload():
            with self._uploading():
                pack = self._transfers.send_pack(entries)
        for entry in entries:
            self._uploads.submit(self._upload, entry, True, pack)

    def _upload(self, entry: CacheEntry, fresh: bool, pack: Digest | None) -> None:
        with self._uploading():
            if self._may_upload() and (fresh or not self._transfers.has(entry.key)):
                super().verify(entry)
                self._each(partial(self._send, entry.key in self._rejected), entry.blobs())
                if fresh and self._may_replace(entry.key):
                    self._transfers.withdraw_pack_of(entry.key)
                self._transfers.send_entry(entry, pack)

    def _may_replace(self, key: str) -> bool:
        return key not in self._asked or key in self._known_there or key in self._rejected

    def _may_upload(self) -> bool:
        return not (self._failure or self._write_failure or self._cancel.requested)

    @contextmanager
    def _uploading(self) -> Iterator[None]:
        try:
            with suppress(Damaged, FileNotFoundError, Cancelled):  # It was pruned meanwhile.
                yield
        except (Unavailable, OSError) as error:
            self._write_failure.append(f"The remote cache {self._url} is not written to in this run: {error}.")
            self._warn((self._failure or self._write_failure)[0])

    def _send(self, repairing: bool, digest: str) -> None:
        self._cancel.check()
        if self._failure or self._write_failure:
            raise Unavailable
        self._transfers.send_blob(digest, repairing=repairing)

    def _each(self, transfer: Callable[[str], None], digests: Iterable[str]) -> None:
        distinct = set(digests)
        for _ in self._blobs.map(transfer, distinct) if len(distinct) > 1 else map(transfer, distinct):
            pass

    def _drop(self, label: str, key: str, error: Exception) -> str:
        """Returns the warning. For a server that fails it is always the first, which is then shown once."""
        self._remote_entries.pop(key, None)
        if isinstance(error, Rejected):
            self._rejected.add(key)
            return f"The remote cache's entry for {label} is rejected: {error}. The task runs here."
        self._failure.append(f"The remote cache {self._url} is not used in the rest of this run: {error}.")
        return self._failure[0]
