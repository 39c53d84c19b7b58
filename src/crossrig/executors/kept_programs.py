"""Task programs in folders that outlast a run, so that Python compiles each module once and not for every task."""

import hashlib
import marshal
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from crossrig.files.atomic import write_atomically
from crossrig.files.digests import read_chunks
from crossrig.files.removal import remove_path

_FOLDER = ".crossrig/programs"
_SECONDS_KEPT = 30 * 24 * 3600


def kept_program(root: Path, program: Mapping[str, bytes]) -> str:
    """The folder that holds these files. Any that is missing or damaged is written again."""
    folder = f"{root}/{_FOLDER}/{hashlib.sha256(marshal.dumps(dict(program), 2)).hexdigest()[:16]}"
    if not os.path.isdir(folder):
        _remove_unused(root / _FOLDER)
    for name, source in program.items():
        with suppress(FileNotFoundError):
            if b"".join(read_chunks(f"{folder}/{name}")) == source:
                continue
        write_atomically(f"{folder}/{name}", source)
    os.utime(folder)
    return folder


def _remove_unused(top: Path) -> None:
    with suppress(OSError):
        for folder in top.iterdir():
            if folder.stat().st_mtime < time.time() - _SECONDS_KEPT:
                remove_path(folder)
