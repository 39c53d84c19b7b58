"""Finding the source that a file is a copy of, as an installed header or a module in a wheel is."""

from __future__ import annotations

import functools
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path


class Originals:
    def __init__(self, sources: Iterable[str]) -> None:
        """`sources` are relative to the root."""
        self._by_name: dict[str, list[str]] = {}
        for path in sorted(sources):
            self._by_name.setdefault(os.path.basename(path), []).append(path)

    def find(self, copy: str, digest: str | None) -> str | None:
        """Of the sources with its name and content, the one whose path is most like its own."""

        def likeness(path: str) -> tuple[int, int]:
            return len(os.path.commonprefix([path[::-1], copy[::-1]])), len(os.path.commonprefix([path, copy]))

        namesakes = self._by_name.get(os.path.basename(copy), ()) if digest else ()
        return max((path for path in namesakes if digest_of(path) == digest), key=likeness, default=None)


@functools.cache
def digest_of(path: str) -> str | None:
    """The SHA-256 of a file of the workspace."""
    file = Path(os.environ["CROSSRIG_ROOT"], path)
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
