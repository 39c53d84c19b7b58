"""Stamps and listings: what shows that a file or a folder has changed, without reading a file.

A stamp is the modification time, change time, size and inode. No ordinary program can set the change time, so an
edit that restores the modification time still shows.
"""

import os
import time
from operator import attrgetter

from crossrig.model.content import Stamp

Listing = tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]
"""The names of a folder's files, folders and links. Sockets, pipes and devices are left out."""
NO_LISTING: Listing = ((), (), ())

stamp_of = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


def is_settled(stamp: Stamp) -> bool:
    """Whether a further change is sure to get another stamp. Whole seconds mean a coarse clock, such as FAT's."""
    tick = 50_000_000 if stamp[1] % 1_000_000_000 else 2_100_000_000
    return time.time_ns() - stamp[1] > tick


def list_folder(folder: str) -> Listing:
    files, folders, links = [], [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                files.append(entry.name)
            elif entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            elif entry.is_symlink():
                links.append(entry.name)
    return tuple(sorted(files)), tuple(sorted(folders)), tuple(sorted(links))
