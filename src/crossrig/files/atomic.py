"""Writing a file so that a reader sees all of it or none of it."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec


def write_atomically(path: Path | str, data: bytes) -> None:
    """Replace a file in one step, and make its folder if need be."""
    with replacing(path) as temporary, open(temporary, "wb") as stream:
        stream.write(data)


@contextmanager
def replacing(path: Path | str) -> Iterator[str]:
    """A name to write to, which then becomes `path`."""
    folder, name = os.path.split(path)
    if folder and not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{name}.{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        yield temporary
        os.replace(temporary, path)
    except BaseException as error:
        if isinstance(error, OSError) and error.errno and error.filename in (None, temporary):
            error.filename = os.fspath(path)
            del error.filename2  # Set to None, it would still be printed.
        with suppress(OSError):
            os.unlink(temporary)
        raise


def write_json(path: Path, record: object) -> None:
    """`write_atomically` of `encode_json`."""
    write_atomically(path, encode_json(record))


def encode_json(record: object) -> bytes:
    """A msgspec record, or plain data, as indented JSON."""
    # Through `json`, which can spell a file name that is not UTF-8, as a failure's reason may hold.
    return json.dumps(msgspec.to_builtins(record), indent=2).encode() + b"\n"


def make_ignored_folder(folder: Path) -> None:
    """Make a folder that git and default inputs leave out, whatever the workspace's own rules say."""
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n")
