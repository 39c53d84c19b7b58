"""Divide the size of a file or a folder among its files, their sections and their symbols."""

from __future__ import annotations

import json
import os
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from crossrig_tasks.benchmark.profile.programs.symbols import (
    ElfObject,
    demangled,
    objects_in,
    require_binutils,
    source_files,
)
from crossrig_tasks.program_api.elf import is_elf
from crossrig_tasks.program_api.profiles import SERIES, Frame, StackSample, report_profile

_ARCHIVE = b"!<arch>\n"


def parts_of(path: Path, file: Frame) -> Iterator[StackSample]:
    """They may not add up to the whole file."""
    with open(path, "rb") as stream:
        is_archive = stream.read(len(_ARCHIVE)) == _ARCHIVE
    if is_archive or is_elf(path):
        require_binutils()
        objects = objects_in(str(path))
        symbols = [symbol for one in objects for symbol in one.symbols]
        names = demangled({one.name for one in symbols})
        sources = {} if is_archive else source_files(str(path), {one.address for one in symbols if one.is_function})
        for one in objects:
            yield from _sections_and_symbols(one, file, names, sources)
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as members:
            for member in members.infolist():
                yield StackSample([file, Frame(member.filename, file.name, file.scope)], member.compress_size)


def _sections_and_symbols(
    elf: ElfObject, file: Frame, names: dict[str, str], sources: dict[int, str]
) -> Iterator[StackSample]:
    frames = {number: Frame(section.name, file.name, file.scope) for number, section in elf.sections.items()}
    left = Counter({number: section.size for number, section in elf.sections.items()})
    for symbol in elf.symbols:
        if size := min(symbol.size, left[symbol.section]):
            section = frames[symbol.section]
            own = Frame(names[symbol.name], sources.get(symbol.address, file.name), file.scope, f"in {section.name}")
            left[symbol.section] -= size
            yield StackSample([file, section, own], size)
    yield from (StackSample([file, frames[number]], size) for number, size in left.items() if size)


def sizes_in(top: Path) -> Iterator[StackSample]:
    files = sorted(one for one in top.rglob("*") if one.is_file() and not one.is_symlink()) if top.is_dir() else [top]
    for path in files:
        # A single file may have another name on the other side.
        name = str(path.relative_to(top)) if top.is_dir() else ""
        parts = list(parts_of(path, file := Frame(name or top.name, scope=name)))
        rest = [file, Frame("(headers and padding)", file.name, name)] if parts else [file]
        yield from (*parts, StackSample(rest, path.stat().st_size - sum(one.weight for one in parts)))


if __name__ == "__main__":
    paths = json.loads(sys.argv[1])
    report_profile(sizes_in(Path(os.environ["CROSSRIG_ROOT"], paths[os.environ[SERIES]])), "bytes", exact=True)
