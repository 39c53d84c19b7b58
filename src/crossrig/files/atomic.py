"""Writing a file so that a reader sees all of it or none of it."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(data)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name to write to, which then becomes `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise


def write_json(path: Path, record: object) -> None:
    write_atomically(path, encode_json(record))


def encode_json(record: object) -> bytes:
    # Through `json`, which can spell a file name that is not UTF-8, as a failure's reason may hold.
    return json.dumps(msgspec.to_builtins(record), indent=2).encode() + b"\n"


def make_ignored_folder(folder: Path) -> None:
    """Make a folder that git and default inputs leave out, whatever the workspace's own rules say."""
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n")
