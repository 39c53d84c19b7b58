"""Stamps, and the form in which the index stores them.

A stamp is the modification time, change time, size and inode. No ordinary program can set the change time, so an
edit that restores the modification time still shows.
"""

import marshal
import os
from operator import attrgetter

from crossrig.model.content import FileState, Stamp

Listing = tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]
"""The names of a folder's files, folders and links. Sockets, pipes and devices are left out."""
Packed = tuple[int, str, bytes, str]
"""One folder's files: a version, then their paths, stamps and contents. Most runs unpack few folders."""
Tables = tuple[
    dict[str, Packed],
    dict[str, tuple[Stamp, Listing]],
    dict[str, tuple[str, Listing, frozenset[str]]],
    dict[str, object],
]

stamp_of = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


def pack(version: int, files: dict[str, FileState]) -> Packed:
    stamps, contents = zip(*files.values(), strict=True)
    return version, "\0".join(files), marshal.dumps(list(stamps)), " ".join(contents)


def unpack(packed: Packed) -> dict[str, FileState]:
    _, paths, stamps, contents = packed
    return dict(zip(paths.split("\0"), zip(marshal.loads(stamps), contents.split(), strict=True), strict=True))


def stamps_unchanged(prefix: str, packed: Packed) -> bool:
    paths = (prefix + packed[1].replace("\0", "\0" + prefix)).split("\0")
    try:
        return bool(list(map(stamp_of, map(os.lstat, paths))) == marshal.loads(packed[2]))
    except OSError:
        return False
