"""The cache on disk: entries by key, and blobs by the SHA-256 of their content.

Nothing is synced. A blob is checked when it is read, and an entry carries its own checksum.
"""

import hashlib
import os
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from crossrig.cache.entry import SCHEMA, Entry, decode_entry, encode_entry
from crossrig.cancel import Cancel
from crossrig.files.index import hash_file
from crossrig.graph.task import Task
from crossrig.locks import open_locks

_SMALL = 1 << 16


class Damaged(Exception):
    """An entry or one of its blobs is not what was stored. The entry has been removed."""


class Withdrawn(Damaged):
    """An entry of another machine's proved unusable. The message is the whole warning."""


class Store:
    """`discover`, `gather`, `offer` and `close` have work to do only when there is a remote cache behind it."""

    def __init__(self, cache_folder: Path) -> None:
        self.folder = cache_folder / f"v{SCHEMA}"
        self.locks = open_locks(cache_folder / "lock")
        self.ledger = self.folder / "sizes"
        """One line of bytes added per entry, so that a run learns the cache's size without a scan."""
        self._prefix = f"{self.folder}/"

    def entry_path(self, key: str) -> str:
        return f"{self._prefix}entries/{key[:2]}/{key}"

    def blob_path(self, digest: str) -> str:
        return f"{self._prefix}blobs/{digest[:2]}/{digest}"

    def lookup(self, key: str) -> Entry | None:
        """The entry, which now counts as just used."""
        path = self.entry_path(key)
        try:
            descriptor = os.open(path, os.O_RDONLY)
        except FileNotFoundError:
            return None
        try:
            data = os.read(descriptor, _SMALL)
            if len(data) == _SMALL:
                data += b"".join(iter(lambda: os.read(descriptor, 1 << 20), b""))
            with suppress(OSError):
                os.utime(descriptor)
        finally:
            os.close(descriptor)
        try:
            entry = decode_entry(data)
        except ValueError:
            entry = None
        if entry is None or entry.key != key:
            _discard(path)
            raise Damaged("its entry is garbled")
        return entry

    def add(self, entry: Entry, sources: Mapping[str, str], cancel: Cancel) -> None:
        """`sources` gives a file for each of the entry's blobs. The entry appears last, or not at all."""
        with self.locks.hold("contents", cancel, shared=True):
            missing = {}
            for digest, source in sources.items():
                size = os.stat(source).st_size
                if _size(self.blob_path(digest)) != size:
                    missing[digest] = size
            data = encode_entry(entry)
            # Counted first: after a kill, too high a count costs one scan, and too low a count is never found.
            _write(str(self.ledger), b"%d\n" % (len(data) + sum(missing.values())), os.O_APPEND)
            for digest, size in missing.items():
                with self._placing(self.blob_path(digest)) as temporary:
                    _write(temporary, _read(sources[digest]) if size < _SMALL else b"")
                    if size >= _SMALL:
                        shutil.copyfile(sources[digest], temporary)
            with self._placing(self.entry_path(entry.key)) as temporary:
                _write(temporary, data)

    def receive(self, digest: str, chunks: Iterable[bytes]) -> bool:
        """Store a blob from elsewhere, unless it does not have that digest."""
        check, size = hashlib.sha256(), 0
        with suppress(Damaged), self._placing(self.blob_path(digest)) as temporary:
            _write(temporary, b"")
            with open(temporary, "ab") as copy:
                for chunk in chunks:
                    check.update(chunk)
                    size += copy.write(chunk)
            if check.hexdigest() != digest:
                raise Damaged
            _write(str(self.ledger), b"%d\n" % size, os.O_APPEND)
        return check.hexdigest() == digest

    def may_discover(self, key: str) -> bool:
        return False

    def discover(self, task: Task, key: str) -> None:
        """Look elsewhere, so that `lookup` may then find it."""

    def is_afar(self, entry: Entry) -> bool:
        return False

    def gather(self, entry: Entry) -> None:
        """Have its blobs here."""

    def offer(self, task: Task, entry: Entry, *, fresh: bool) -> None:
        """Share an entry that was just made, or was found here."""

    def close(self) -> None:
        """Wait until all that was offered has gone."""

    def is_small(self, entry: Entry) -> bool:
        """Whether restoring it takes less time than handing it to another thread."""
        return len(entry.outputs) < 8 and all((_size(self.blob_path(digest)) or 0) < _SMALL for digest in entry.blobs())

    def extract(self, entry: Entry, digest: str, destination: str, *, executable: bool = False) -> None:
        """Copy a blob to a path that does not exist yet."""
        check = hashlib.sha256()
        try:
            source = os.open(self.blob_path(digest), os.O_RDONLY)
        except FileNotFoundError:
            pass
        else:
            try:
                copy = os.open(destination, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if executable else 0o666)
                try:
                    while chunk := os.read(source, 4 * _SMALL):
                        check.update(chunk)
                        _write_all(copy, chunk)
                finally:
                    os.close(copy)
            finally:
                os.close(source)
            if check.hexdigest() == digest:
                return
            os.unlink(destination)
        self.verify(entry)
        raise Damaged("a stored file changed while it was read")

    def verify(self, entry: Entry) -> None:
        """Read every blob. Those that are wrong are removed, so that storing the entry again repairs them."""
        self.gather(entry)
        bad = [digest for digest in entry.blobs() if not self.holds(digest)]
        for digest in bad:
            _discard(self.blob_path(digest))
        if bad:
            _discard(self.entry_path(entry.key))
            raise Damaged("a stored file is missing or corrupt")

    def holds(self, digest: str) -> bool:
        try:
            return hash_file(self.blob_path(digest)) == digest
        except FileNotFoundError:
            return False

    @contextmanager
    def _placing(self, path: str) -> Iterator[str]:
        """A name to write to, which then becomes `path`. Pruning removes those that a kill leaves."""
        temporary = f"{path}.{os.getpid()}-{threading.get_ident()}.tmp"
        try:
            yield temporary
            os.replace(temporary, path)
        except BaseException:
            _discard(temporary)
            raise


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, _SMALL)
    finally:
        os.close(descriptor)


def _write(path: str, data: bytes, flag: int = os.O_TRUNC) -> None:
    """With bare descriptors: a file object costs several more system calls, each of which gives up the GIL."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | flag, 0o666)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | flag, 0o666)
    try:
        _write_all(descriptor, data)
    finally:
        os.close(descriptor)


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def _size(path: str) -> int | None:
    try:
        return os.stat(path).st_size
    except FileNotFoundError:
        return None


def _discard(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
