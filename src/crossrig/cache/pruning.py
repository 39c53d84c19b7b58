"""Keeping the cache within its size limit, least recently used first."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crossrig.cache.entry import decode_entry
from crossrig.cache.store import Store
from crossrig.cancel import Cancel
from crossrig.errors import UsageError
from crossrig.files.atomic import write_atomically
from crossrig.units import parse_size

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


def usage(store: Store) -> Usage:
    entries, blobs = _files(store, "entries"), _files(store, "blobs")
    return Usage(len(entries), sum(status.st_size for status in (*entries.values(), *blobs.values())))


def enforce_limit(store: Store, limit: int, cancel: Cancel) -> None:
    """Prune if the ledger says that the cache has outgrown the limit."""
    with store.locks.hold("contents", cancel):
        try:
            size = sum(map(int, store.ledger.read_bytes().split()))
        except (FileNotFoundError, ValueError):
            size = usage(store).size
        write_atomically(store.ledger, b"%d\n" % size)
    if size > limit:
        prune(store, int(limit * _HEADROOM), cancel)


def prune(store: Store, limit: int, cancel: Cancel) -> Usage:
    """Keep the most recently used entries that fit, and their blobs. Returns what is left."""
    with store.locks.hold("contents", cancel):
        entries, blobs = _files(store, "entries"), _files(store, "blobs")
        kept: set[str] = set()
        count = size = 0
        for path in sorted(entries, key=lambda path: -entries[path].st_mtime_ns):
            try:
                entry = decode_entry(Path(path).read_bytes())
                added = {store.blob_path(digest) for digest in entry.blobs()} - kept
                cost = entries[path].st_size + sum(blobs[blob].st_size for blob in added)
            except (FileNotFoundError, ValueError, KeyError):
                continue
            if size + cost <= limit and path == store.entry_path(entry.key):
                kept |= {path, *added}
                count, size = count + 1, size + cost
        for path in (*entries, *blobs):
            if path not in kept:
                Path(path).unlink(missing_ok=True)
        write_atomically(store.ledger, b"%d\n" % size)
    return Usage(count, size)


def _files(store: Store, part: str) -> dict[str, os.stat_result]:
    found = {}
    for folder, _, names in os.walk(store.folder / part):
        for name in names:
            with suppress(FileNotFoundError):
                found[f"{folder}/{name}"] = os.stat(f"{folder}/{name}")
    return found
