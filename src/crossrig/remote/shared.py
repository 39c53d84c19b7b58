"""The local store, with a remote one behind it. Whatever goes wrong there costs one warning, and the run goes on."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from crossrig.cache.entry import Entry
from crossrig.cache.store import Damaged, Store, Withdrawn
from crossrig.cancel import Cancel
from crossrig.errors import Cancelled
from crossrig.graph.task import Task
from crossrig.remote.interface import Backend, Unavailable
from crossrig.remote.settings import TRANSFERS, RemoteCache
from crossrig.remote.transfers import Rejected, Transfers
from crossrig.remote.vetting import objection


class SharedStore(Store):
    """A remote hit is only its entry, until something needs its files."""

    def __init__(
        self, folder: Path, backend: Backend, remote: RemoteCache, cancel: Cancel, warn: Callable[[str], None]
    ) -> None:
        super().__init__(folder)
        self._transfers = Transfers(backend, self, remote.patience, cancel)
        self._url = remote.url
        self._writing = not remote.read_only
        self._cancel = cancel
        self._warn = warn
        self._failure: list[str] = []
        self._refusal: list[str] = []
        self._asked: set[str] = set()
        self._afar: dict[str, Entry] = {}
        self._whole: set[str] = set()
        self._rejected: set[str] = set()
        self._uploads = ThreadPoolExecutor(TRANSFERS)
        self._blobs = ThreadPoolExecutor(TRANSFERS)

    def lookup(self, key: str) -> Entry | None:
        return super().lookup(key) or self._afar.get(key)

    def may_discover(self, key: str) -> bool:
        return not self._failure and key not in self._asked

    def discover(self, task: Task, key: str) -> None:
        if not self.may_discover(key):
            return
        self._asked.add(key)
        try:
            if entry := self._transfers.fetch_entry(key):
                if reason := objection(entry, task):
                    raise Rejected(reason)
                self._whole.add(key)
                self._afar[key] = entry
        except (Rejected, Unavailable) as fault:
            self._warn(self._withdraw(task.label, key, fault))

    def is_afar(self, entry: Entry) -> bool:
        return entry.key in self._afar

    def gather(self, entry: Entry) -> None:
        if self._afar.get(entry.key) != entry:
            return
        try:
            self._each(self._fetch, entry.blobs())
        except (Rejected, Unavailable) as fault:
            raise Withdrawn(self._withdraw(entry.label, entry.key, fault)) from None
        self.add(entry, {}, self._cancel)
        self._afar.pop(entry.key, None)

    def offer(self, task: Task, entry: Entry, *, fresh: bool) -> None:
        if self._writing and (fresh or entry.key not in self._whole):
            self._uploads.submit(self._upload, task, entry, fresh)

    def close(self) -> None:
        self._uploads.shutdown()
        self._blobs.shutdown()

    def _fetch(self, digest: str) -> None:
        if self._failure:
            raise Unavailable
        if not self.holds(digest):
            self._transfers.fetch_blob(digest)

    def _upload(self, task: Task, entry: Entry, fresh: bool) -> None:
        if self._failure or self._refusal or self._cancel.requested or objection(entry, task):
            return
        try:
            with suppress(Damaged, FileNotFoundError, Cancelled):  # It was pruned meanwhile.
                if fresh or not self._transfers.has(entry.key):
                    super().verify(entry)
                    self._each(partial(self._send, entry.key in self._rejected), entry.blobs())
                    self._transfers.send_entry(entry)
        except (Unavailable, OSError) as fault:
            self._refusal.append(f"The remote cache {self._url} is not written to in this run: {fault}.")
            self._warn((self._failure or self._refusal)[0])

    def _send(self, repairing: bool, digest: str) -> None:
        self._cancel.check()
        if self._failure or self._refusal:
            raise Unavailable
        self._transfers.send_blob(digest, repairing=repairing)

    def _each(self, transfer: Callable[[str], None], digests: Iterable[str]) -> None:
        distinct = set(digests)
        for _ in self._blobs.map(transfer, distinct) if len(distinct) > 1 else map(transfer, distinct):
            pass

    def _withdraw(self, label: str, key: str, fault: Exception) -> str:
        """Returns the warning. For a server that fails it is always the first, which is then shown once."""
        self._afar.pop(key, None)
        if isinstance(fault, Rejected):
            self._rejected.add(key)
            return f"The remote cache's entry for {label} is rejected: {fault}. The task runs here."
        self._failure.append(f"The remote cache {self._url} is not used in the rest of this run: {fault}.")
        return self._failure[0]
