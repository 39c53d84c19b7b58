"""Telling crossrig that a build with `portable: true` has depended on this machine's CPU."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

NOT_PORTABLE = "crossrig not portable: "
"""How the line of a log starts that gives the reason."""
CHECKED = "crossrig has found that this build is not portable: "
"""The same for a check that every build repeats, so that its finding need not be remembered."""
NATIVE_FLAG = re.compile(
    rb"""-m(?:arch|cpu|tune)=\\?["']?native|target[-_]cpu(?:-features)? ?= ?\\?["']?(?:native|host)\b|-x[Hh]ost\b"""
)
_CPU_QUERY = re.compile(rb"/proc/cpuinfo|\blscpu\b|machdep\.cpu|hw\.optional(?!\.arm64\b)|is_\w+_feature_detected")
"""On macOS, CMake itself always asks for hw.optional.arm64, which is only the architecture."""
_COUNTS_CPUS = re.compile(rb"processor|[ _]cores?\b|core_count|CPU\\?\(s")
_COMMENT = re.compile(rb"\s*(?:#(?!!|define|pragma|cgo)|//(?! ?#cgo)|/?\* (?!\))|dnl )")


def is_portable() -> bool:
    return "CROSSRIG_PORTABLE" in os.environ


def native_flag(text: bytes) -> str | None:
    """The first flag, outside a comment, that compiles for the machine that it is used on."""
    may_have_one = b"native" in text or b"ost" in text
    return next((flag for flag, _ in _outside_comments(NATIVE_FLAG, text)), None) if may_have_one else None


def cpu_query(script: bytes) -> str | None:
    """The first way, outside a comment, in which it asks what the CPU is. Counting CPUs changes no output."""
    return next((query for query, line in _outside_comments(_CPU_QUERY, script) if not _COUNTS_CPUS.search(line)), None)


def _outside_comments(pattern: re.Pattern[bytes], text: bytes) -> Iterator[tuple[str, bytes]]:
    """Each match, with its line. It has no quotes, since it ends before the closing one."""
    for found in pattern.finditer(text):
        end = text.find(b"\n", found.end())
        line = text[text.rfind(b"\n", 0, found.start()) + 1 : None if end < 0 else end]
        if not _COMMENT.match(line):
            yield found[0].translate(None, b"\\\"'").decode(), line


def native_flags_in(paths: Iterable[str | Path], subject: str) -> Iterator[str]:
    """Reasons, for those of the files that exist. `subject` is what to call them."""
    for path in paths:
        with suppress(OSError):
            if flag := native_flag(Path(path).read_bytes()):
                yield f"{flag} is in {subject}"


def report_cpu_use(reasons: Iterable[str]) -> None:
    """Only the first is taken from `reasons`, and none unless the task is portable."""
    if is_portable() and (reason := next(iter(reasons), None)):
        print(f"\n{CHECKED}{reason}", flush=True)
