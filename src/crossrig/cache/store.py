"""The cache on disk: entries by key, and blobs by the SHA-256 of their content.

Nothing is synced. A blob is checked when it is read, and an entry carries its own checksum.
"""

import hashlib
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from crossrig.cache.entry import SCHEMA, Entry, decode_entry, encode_entry
from crossrig.cancel import Cancel
from crossrig.files.index import hash_file
from crossrig.locks import open_locks


class Damaged(Exception):
    """An entry or one of its blobs is not what was stored. The entry has been removed."""


class Store:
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
            with open(path, "rb", buffering=0) as stream:
                data = stream.readall()
        except FileNotFoundError:
            return None
        try:
            entry = decode_entry(data)
        except ValueError:
            entry = None
        if entry is None or entry.key != key:
            _discard(path)
            raise Damaged("its entry is garbled")
        with suppress(OSError):
            os.utime(path)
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
            self.folder.mkdir(exist_ok=True)
            with open(self.ledger, "ab", buffering=0) as ledger:
                ledger.write(b"%d\n" % (len(data) + sum(missing.values())))
            for digest in missing:
                with self._placing(self.blob_path(digest)) as temporary:
                    shutil.copyfile(sources[digest], temporary)
            with self._placing(self.entry_path(entry.key)) as temporary, open(temporary, "wb") as stream:
                stream.write(data)

    def extract(self, entry: Entry, digest: str, destination: str, *, executable: bool = False) -> None:
        """Copy a blob to a path that does not exist yet."""
        check = hashlib.sha256()
        try:
            source = os.open(self.blob_path(digest), os.O_RDONLY)
        except FileNotFoundError:
            pass
        else:
            with open(source, "rb", buffering=0) as blob:
                mode = 0o777 if executable else 0o666
                with open(os.open(destination, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as copy:
                    while chunk := blob.read(1 << 20):
                        check.update(chunk)
                        copy.write(chunk)
            if check.hexdigest() == digest:
                return
            os.unlink(destination)
        self.verify(entry)
        raise Damaged("a stored file changed while it was read")

    def verify(self, entry: Entry) -> None:
        """Read every blob. Those that are wrong are removed, so that storing the entry again repairs them."""
        bad = [digest for digest in entry.blobs() if not self._intact(digest)]
        for digest in bad:
            _discard(self.blob_path(digest))
        if bad:
            _discard(self.entry_path(entry.key))
            raise Damaged("a stored file is missing or corrupt")

    def _intact(self, digest: str) -> bool:
        try:
            return hash_file(self.blob_path(digest)) == digest
        except FileNotFoundError:
            return False

    @contextmanager
    def _placing(self, path: str) -> Iterator[str]:
        """A name to write to, which then becomes `path`. Pruning removes those that a kill leaves."""
        folder = path.rpartition("/")[0]
        if not os.path.isdir(folder):
            os.makedirs(folder, exist_ok=True)
        temporary = f"{path}.{os.getpid()}-{threading.get_ident()}.tmp"
        try:
            yield temporary
            os.replace(temporary, path)
        except BaseException:
            _discard(temporary)
            raise


def _size(path: str) -> int | None:
    try:
        return os.stat(path).st_size
    except FileNotFoundError:
        return None


def _discard(path: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
