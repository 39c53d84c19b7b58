"""State that only saves time: a file of it that is missing, damaged or from another version is worked out again."""

from __future__ import annotations

import marshal
import zlib

TYPE_CHECKING = False  # The fast path reads one before `typing` is imported.
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

SCHEMA = 4


def read_state_file(path: Path | str) -> Any | None:
    try:
        with open(path, "rb") as stream:
            header, body = stream.readline(), stream.read()
    except OSError:
        return None
    return marshal.loads(body) if header == _header(body) else None


def write_state_file(path: Path | str, value: Any) -> None:
    from contextlib import suppress

    from crossrig.files.atomic import write_atomically

    body = marshal.dumps(value)
    with suppress(OSError):  # A read-only checkout or a full disk only makes the next run slower.
        write_atomically(path, _header(body) + body)


def _header(body: bytes) -> bytes:
    return f"schema {SCHEMA} marshal {marshal.version} crc32 {zlib.crc32(body)}\n".encode()
