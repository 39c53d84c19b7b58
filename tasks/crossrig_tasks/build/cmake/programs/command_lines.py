"""The files and folders that a build's commands name."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable

_QUOTED = re.compile(r'"((?:\\.|[^"\\])*)"|((?:\\.|[^\s"\\])+)')
_OPTION = re.compile(r"^(@|-[A-Za-z]+(?=[/.]))")
_WRITTEN = ("-o", "-MF", "-MT")
_LARGEST_SCRIPT = 1 << 20


def named_paths(command: str, folder: str) -> set[str]:
    """Whatever might be a path in a command that starts in `folder`, or in its response files, made absolute."""
    found, previous = set[str](), ""
    for quoted, bare in _QUOTED.findall(command):
        word = re.sub(r"\\(.)", r"\1", quoted or bare) if "\\" in (quoted or bare) else quoted or bare
        if previous == "cd":
            folder = os.path.join(folder, word)
        if previous not in _WRITTEN:
            found.update(_paths_in(word, folder))
        previous = word
    return found


@functools.cache
def _paths_in(word: str, folder: str) -> frozenset[str]:
    found = set()
    # A quoted word is one path with spaces in it, or a command for `sh -c`.
    for part in {*re.split("[=,;]", word), *re.split(r"[=,;:\s'\"()<>]", word)}:
        if "/" in part or "." in part:
            found.add(path := os.path.normpath(os.path.join(folder, _OPTION.sub("", part))))
            if part.startswith("@"):
                found |= named_paths(script_text(path).replace(part, ""), folder)
    return frozenset(found)


def with_folders_above(paths: Iterable[str]) -> set[str]:
    """All the paths by which a command could reach these files."""
    found = set()
    for path in paths:
        while path not in found:
            found.add(path)
            path = os.path.dirname(path)
    return found


def forget_response_files() -> None:
    """Call this when they may have been written again."""
    _paths_in.cache_clear()


def script_text(path: str) -> str:
    """Nothing for a folder, a program or a missing file."""
    if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_SCRIPT:
        return ""
    with open(path, "rb") as stream:
        start = stream.read(512)
        return (
            ""
            if b"\0" in start or start.startswith(b"!<arch>")
            else os.fsdecode(start + stream.read()).replace("\0", " ")
        )
