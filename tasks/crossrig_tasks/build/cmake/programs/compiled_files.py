"""The sources and headers that the compiler has read in a CMake build tree."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path


def compiled_files(tree: Path) -> set[str]:
    """As absolute paths."""
    names = _of_ninja(tree) if (tree / "build.ninja").exists() else _of_make(tree)
    return {os.path.normpath(os.path.join(tree, name)) for name in set(names)}


def _of_ninja(tree: Path) -> Iterator[str]:
    for line in subprocess.check_output(["cmake", "--build", str(tree), "--", "-t", "deps"]).splitlines():
        if line.startswith(b"    "):
            yield os.fsdecode(line[4:])


def _of_make(tree: Path) -> Iterator[str]:
    """Only the depfiles that a target still lists, since objects of earlier targets are kept."""
    for listing in tree.rglob("DependInfo.cmake"):
        for name in re.findall(r'"([^"]+\.d)"', os.fsdecode(listing.read_bytes())):
            if (tree / name).exists():
                words = re.findall(r"(?:\\.|[^\s\\])+", os.fsdecode((tree / name).read_bytes()))
                yield from (re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words)
