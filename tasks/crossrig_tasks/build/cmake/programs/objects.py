"""What each object file was made from, including what compilers leave out of their depfiles."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

_ASSEMBLER_READS = re.compile(rb'(?:^|[\s";:]|\\[nt])\.(?:incbin\b|include\s+\\?")', re.IGNORECASE)
_COMPUTED_PROBE = re.compile(rb'(?<!define )__has_(?:include|include_next|embed)\s*\(\s*[^<"\s]')
_HEADER = re.compile(r"(.+)\.(h\w{0,2}|inc|inl|def|cuh)")
_FOUND_BY_OPTION = {"__run_co_compile": (".clang-tidy", "CPPLINT.cfg"), "-fprofile-use": (".gcda", ".profdata")}
"""With this in its command, a compilation looks for files that nothing names."""


class Objects:
    """All paths are absolute, and those that are read have no symlinks."""

    def __init__(self, commands: Mapping[str, str], reads: Mapping[str, Collection[str]]) -> None:
        self.commands = commands
        self.reads = reads
        self.all_reads = set[str]().union(*reads.values())

    def reading(self, paths: set[str]) -> set[str]:
        return {path for path, names in self.reads.items() if not paths.isdisjoint(names)} if paths else set()

    def older_than_their_sources(self, tree: Path) -> set[str]:
        """By the time of the last change, which cannot be set back as a package manager sets back a header's date."""
        made = {path: _time(path, "st_mtime_ns") for path in self.reads}
        changed = {path: _time(path, "st_ctime_ns") for path in self.all_reads if not path.startswith(f"{tree}/")}
        oldest = min(made.values(), default=0)
        recent = {path for path, time in changed.items() if time > oldest}
        return {
            path
            for path in self.reading(recent)
            if max(map(changed.__getitem__, recent.intersection(self.reads[path]))) > made[path]
        }

    def embedding(self) -> set[str]:
        """Those that have the assembler read a file, which may be any, and which the compiler does not report."""
        return self._containing(lambda text: _has(text, b".inc", b".INC") and _ASSEMBLER_READS.search(text))

    def finding(self, changed: Collection[str]) -> set[str]:
        """Those that an option may have made read one of these files."""
        options = [option for option, endings in _FOUND_BY_OPTION.items() if any(p.endswith(endings) for p in changed)]
        return {path for option in options for path in self.reads if option in self.commands[path]}

    def looking_for(self, paths: Collection[str]) -> set[str]:
        """Those whose preprocessor may find something else, now that these files have come or gone."""
        names = {re.sub(r"\.gch$", "", os.path.basename(path)) for path in paths}
        hidden = {path for path in self.all_reads if os.path.basename(path) in names and {path} != _like(path, paths)}
        probing = self._containing(lambda text: _has(text, b"__has_include", b"__has_embed"))
        suspects = probing & self._mentioning(names, r'\\?\s*[">)\n]') if probing else set()
        # A macro can put a name together, as in __has_include(HEADER(local)).
        if probing and (stems := {found[1] for found in map(_HEADER.fullmatch, names) if found}):
            suspects |= self._containing(_COMPUTED_PROBE.search) & self._mentioning(stems, r"\b")
        return self.reading(hidden) | suspects

    def _mentioning(self, words: Collection[str], ending: str) -> set[str]:
        pattern = re.compile(os.fsencode(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, words))}){ending}"))
        plain = list(map(os.fsencode, words))
        in_command = {path for path in self.reads if pattern.search(os.fsencode(f"{self.commands[path]}\n"))}
        return in_command | self._containing(lambda text: _has(text, *plain) and pattern.search(text))

    def _containing(self, matches: Callable[[bytes], object]) -> set[str]:
        return self.reading({path for path in self.all_reads if matches(_source_text(path))})


def _like(path: str, paths: Collection[str]) -> set[str]:
    """A file that has come back does not hide itself."""
    name = os.path.basename(path)
    return {other for other in paths if os.path.basename(other) in (name, f"{name}.gch")}


def _has(text: bytes, *words: bytes) -> bool:
    """Many times faster than a pattern, over all the system's headers."""
    return any(word in text for word in words)


def _source_text(path: str) -> bytes:
    """Nothing for a missing file, or a program such as the compiler."""
    try:
        with open(path, "rb") as source:
            start = source.read(16)
            return b"" if b"\0" in start else start + source.read()
    except OSError:
        return b""


def _time(path: str, field: str) -> float:
    try:
        time: int = getattr(os.stat(path), field)
    except OSError:
        return float("inf")
    return time
