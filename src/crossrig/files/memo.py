"""State that only saves time: a memo that is missing, damaged or from another version is worked out again."""

import marshal
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from crossrig.files.atomic import write_atomically

SCHEMA = 2


def read_memo(path: Path) -> Any | None:
    try:
        header, _, body = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return marshal.loads(body) if header == _header(body) else None


def write_memo(path: Path, value: Any) -> None:
    body = marshal.dumps(value)
    with suppress(OSError):  # A read-only checkout or a full disk only makes the next run slower.
        write_atomically(path, _header(body) + b"\n" + body)


def _header(body: bytes) -> bytes:
    return f"schema {SCHEMA} marshal {marshal.version} crc32 {zlib.crc32(body)}".encode()
