"""Finding the source that a file is a copy of, as an installed header or a module in a wheel is."""

from __future__ import annotations

import functools
import hashlib
import itertools
import operator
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
            ours, theirs = path.split("/"), copy.split("/")
            return _shared_start(ours[::-1], theirs[::-1]), _shared_start(ours, theirs)

        namesakes = self._by_name.get(os.path.basename(copy), ()) if digest else ()
        return max((path for path in namesakes if digest_of(path) == digest), key=likeness, default=None)


def _shared_start(names: list[str], others: list[str]) -> int:
    return sum(itertools.takewhile(bool, map(operator.eq, names, others)))


@functools.cache
def digest_of(path: str) -> str | None:
    """The SHA-256 of a file of the workspace."""
    file = Path(os.environ["CROSSRIG_ROOT"], path)
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
