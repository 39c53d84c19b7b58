"""Whether a built file holds a path that it could use when it runs."""

from __future__ import annotations

import mmap
import os
import struct
from collections.abc import Collection, Iterator
from pathlib import Path

_FOR_DEBUGGERS = (b".debug", b".zdebug", b".gnu.debuglto", b".gdb_index", b".stab", b".strtab", b".GCC.command.line")
_SHF_ALLOC, _DT_RUNPATH = 2, 29


def holds_path(file: Path, path: str, overridden: Collection[str] = ()) -> bool:
    """In an ELF file, debug information does not count, and nor do the folders of its RUNPATH that are `overridden`."""
    if not file.stat().st_size:
        return False
    with open(file, "rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        try:
            unused = sorted(_unused_parts(content, overridden)) if content[:4] == b"\x7fELF" else []
        except (struct.error, LookupError, OverflowError, ValueError):
            unused = []
        start = 0
        for offset, size in [*unused, (len(content), 0)]:
            if content.find(os.fsencode(path), start, offset) >= 0:
                return True
            start = max(start, offset + size)
    return False


def _unused_parts(content: mmap.mmap, overridden: Collection[str]) -> Iterator[tuple[int, int]]:
    """The offset and size of each."""
    order, is_wide = "<" if content[5] == 1 else ">", content[4] == 2
    header, section, tag = ("40xQ10xHHH", "I4xQ8xQQ", "qQ") if is_wide else ("32xI10xHHH", "I4xI4xII", "iI")
    table, width, count, names_index = struct.unpack_from(order + header, content)
    sections = [struct.unpack_from(order + section, content, table + at * width) for at in range(count)]
    places = {}
    for name_offset, flags, offset, size in sections:
        name = _string_at(content, sections[names_index][2] + name_offset)
        places[name] = offset, size
        if name.startswith(_FOR_DEBUGGERS) and not flags & _SHF_ALLOC and offset + size <= len(content):
            yield offset, size
    offset, size = places.get(b".dynamic", (0, 0))
    if runpath := dict(struct.iter_unpack(order + tag, content[offset : offset + size])).get(_DT_RUNPATH):
        start = places[b".dynstr"][0] + runpath
        for folder in _string_at(content, start).split(b":"):
            if os.fsdecode(folder) in overridden:
                yield start, len(folder)
            start += len(folder) + 1


def _string_at(content: mmap.mmap, offset: int) -> bytes:
    return content[offset : content.find(b"\0", offset)]
