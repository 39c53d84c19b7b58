"""Files stored by the SHA-256 of their content. The cache has such a store, and so does each worker of a cluster."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from crossrig.files.atomic import replacing
from crossrig.files.digests import hash_file, read_chunks, write_checked

SMALL = 1 << 16
"""Bytes. A smaller file is handled in one piece."""


class _WrongDigest(Exception):
    pass


class BlobStore:
    """Nothing is synced, so whoever reads a blob checks it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, digest: str) -> str:
        return f"{self.folder}/{digest[:2]}/{digest}"

    def size(self, digest: str) -> int | None:
        try:
            return os.stat(self.path(digest)).st_size
        except FileNotFoundError:
            return None

    def is_intact(self, digest: str) -> bool:
        try:
            return hash_file(self.path(digest)) == digest
        except (FileNotFoundError, PermissionError):
            return False

    def chunks(self, digest: str) -> Iterator[bytes]:
        """Nothing, if there is no such blob, or it is private to another user."""
        with suppress(FileNotFoundError, PermissionError):
            yield from read_chunks(self.path(digest))

    def add(self, digest: str, chunks: Iterable[bytes], mode: int = 0o666) -> bool:
        """False, with nothing stored, if they do not have that digest."""
        with suppress(_WrongDigest), replacing(self.path(digest)) as temporary:
            if not write_checked(temporary, chunks, digest, mode):
                raise _WrongDigest
            return True
        return False

    def add_file(self, digest: str, source: str, size: int, mode: int = 0o666) -> None:
        """For a file that has just been hashed."""
        if size < SMALL:
            self.add(digest, read_chunks(source), mode)
            return
        with replacing(self.path(digest)) as temporary:
            os.close(os.open(temporary, os.O_CREAT, mode))
            shutil.copyfile(source, temporary)


def files_beneath(top: Path) -> dict[str, os.stat_result]:
    """By path, with the temporary files that a killed run has left."""
    found = {}
    for folder, _, names in os.walk(top):
        for name in names:
            with suppress(FileNotFoundError):
                found[f"{folder}/{name}"] = os.stat(f"{folder}/{name}")
    return found
