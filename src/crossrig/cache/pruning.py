"""Keeping the cache within its size limit, least recently used first."""

import os
from pathlib import Path
from typing import NamedTuple

from crossrig.cache.action_cache import ActionCache
from crossrig.cache.blobs import files_beneath
from crossrig.cache.entry import decode_entry
from crossrig.files.atomic import write_atomically
from crossrig.model.cancel import Cancel
from crossrig.model.errors import UsageError
from crossrig.model.units import parse_size

DEFAULT_LIMIT = "20GB"
_HEADROOM = 0.9
"""A run prunes to this share of the limit, so that the next one need not prune again."""


class Usage(NamedTuple):
    entries: int
    size: int


def size_limit() -> int:
    text = os.environ.get("CROSSRIG_CACHE_MAX_SIZE") or DEFAULT_LIMIT
    try:
        return parse_size(text)
    except ValueError as expected:
        raise UsageError(f'CROSSRIG_CACHE_MAX_SIZE must be {expected}, but is "{text}".') from None


def usage(cache: ActionCache) -> Usage:
    entries, blobs = files_beneath(cache.folder / "entries"), files_beneath(cache.blobs.folder)
    return Usage(len(entries), sum(status.st_size for status in (*entries.values(), *blobs.values())))


def enforce_limit(cache: ActionCache, limit: int, cancel: Cancel) -> None:
    """Prune if the size log says that the cache has outgrown the limit."""
    with cache.locks.hold("contents", cancel):
        try:
            size = sum(map(int, cache.size_log.read_bytes().split()))
        except (FileNotFoundError, ValueError):
            size = usage(cache).size
        write_atomically(cache.size_log, b"%d\n" % size)
    if size > limit:
        prune(cache, int(limit * _HEADROOM), cancel)


def prune(cache: ActionCache, limit: int, cancel: Cancel) -> Usage:
    """Keep the most recently used entries that fit, and their blobs. Returns what is left."""
    with cache.locks.hold("contents", cancel):
        entries, blobs = files_beneath(cache.folder / "entries"), files_beneath(cache.blobs.folder)
        kept: set[str] = set()
        count = size = 0
        for path in sorted(entries, key=lambda path: -entries[path].st_mtime_ns):
            try:
                entry = decode_entry(Path(path).read_bytes())
                added = {cache.blobs.path(digest) for digest in entry.blobs()} - kept
                cost = entries[path].st_size + sum(blobs[blob].st_size for blob in added)
            except (FileNotFoundError, ValueError, KeyError):
                continue
            if size + cost <= limit and path == cache.entry_path(entry.key):
                kept |= {path, *added}
                count, size = count + 1, size + cost
        for path in (*entries, *blobs):
            if path not in kept:
                Path(path).unlink(missing_ok=True)
        write_atomically(cache.size_log, b"%d\n" % size)
    return Usage(count, size)
