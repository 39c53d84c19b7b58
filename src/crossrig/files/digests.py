"""SHA-256 digests of files and text, and copies that are checked against one."""

from __future__ import annotations

import hashlib
import os

from crossrig.model.content import Content, file_content

TYPE_CHECKING = False  # The fast path restores files before `typing` is imported.
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from pathlib import Path

_CHUNK = 1 << 20


def hash_file(path: str | Path, size: int = -1) -> str:
    """A file's SHA-256. With the size that it is expected to have, a small file takes one read."""
    digest = hashlib.sha256()
    descriptor = os.open(path, os.O_RDONLY)
    try:
        small = 0 < size < _CHUNK
        while chunk := os.read(descriptor, size + 1 if small else _CHUNK):
            digest.update(chunk)
            if small and len(chunk) == size:
                break
            small = False
    finally:
        os.close(descriptor)
    return digest.hexdigest()


def hash_text(text: str) -> str:
    """The SHA-256 of its UTF-8."""
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def read_content(path: Path) -> Content:
    return file_content(hash_file(path), path.stat().st_mode)


def read_chunks(path: str | Path) -> Iterator[bytes]:
    """With a bare descriptor: a file object costs several more system calls, each of which gives up the GIL."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        while chunk := os.read(descriptor, _CHUNK // 16):
            yield chunk
    finally:
        os.close(descriptor)


def write_checked(path: str, chunks: Iterable[bytes], digest: str, mode: int = 0o666) -> bool:
    """Make a new file. If the chunks do not have this digest, none is left, and the answer is False."""
    check, whole = hashlib.sha256(), False
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        for chunk in chunks:
            check.update(chunk)
            while chunk:
                chunk = chunk[os.write(descriptor, chunk) :]
        whole = check.hexdigest() == digest
    except OSError as error:
        error.filename = error.filename or path  # A failed write names none.
        raise
    finally:
        os.close(descriptor)
        if not whole:
            os.unlink(path)
    return whole
