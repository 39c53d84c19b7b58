"""Telling crossrig that a build with `portable: true` has depended on this machine's CPU."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

NOT_PORTABLE = "crossrig not portable: "
"""How the line of a log starts that gives the reason."""
NATIVE_FLAG = re.compile(rb"-m(?:arch|cpu|tune)=native|target[-_]cpu(?:-features)? ?= ?(?:native|host)\b|-xHost\b")
_COMMENT = re.compile(rb"\s*(?:#|//|/?\* |dnl )")


def is_portable() -> bool:
    return "CROSSRIG_PORTABLE" in os.environ


def native_flag(text: bytes) -> str | None:
    """The first flag, outside a comment, that compiles for the machine that it is used on."""
    for found in NATIVE_FLAG.finditer(text) if b"native" in text or b"ost" in text else ():
        if not _COMMENT.match(text, text.rfind(b"\n", 0, found.start()) + 1):
            return found[0].decode()
    return None


def native_flags_in(paths: Iterable[str | Path], subject: str) -> Iterator[str]:
    """Reasons, for those of the files that exist. `subject` is what to call them."""
    for path in paths:
        with suppress(OSError):
            if flag := native_flag(Path(path).read_bytes()):
                yield f"{flag} is in {subject}"


def report_cpu_use(reasons: Iterable[str]) -> None:
    """Only the first is taken from `reasons`, and none unless the task is portable."""
    if is_portable() and (reason := next(iter(reasons), None)):
        print(f"\n{NOT_PORTABLE}{reason}", flush=True)
