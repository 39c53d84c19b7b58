"""Outputs that hold the path of the checkout that made them, as a run-time library path does.

Restored in another checkout, such a program loads the first one's files, which would spoil a comparison of the two.
"""

import hashlib
import mmap
import os
from collections.abc import Callable
from contextlib import suppress

from crossrig.cache.action_cache import ActionCache
from crossrig.cache.entry import CacheEntry
from crossrig.model.content import Contents, digest_in


def lookup_for_checkout(root: bytes, cache: ActionCache, key: str) -> CacheEntry | None:
    """An entry that leads into no other checkout."""
    entry = cache.lookup(_private_key(key, root)) or cache.lookup(key)
    if not entry or entry.root == root:
        return entry
    cache.download(entry)
    return None if _contain(entry.outputs, entry.root, lambda _, digest: cache.blobs.path(digest)) else entry


def key_for_temporary_checkout(root: bytes, key: str, outputs: Contents) -> str:
    """What leads into a checkout that will be gone is stored only for the next one at that path."""
    has_path = _contain(outputs, root, lambda path, _: os.path.join(os.fsdecode(root), path))
    return _private_key(key, root) if has_path else key


def _private_key(key: str, root: bytes) -> str:
    return hashlib.sha256(key.encode() + root).hexdigest()


def _contain(outputs: Contents, root: bytes, locate: Callable[[str, str], str]) -> bool:
    return any(
        _is_in(root, locate(path, digest)) if (digest := digest_in(content)) else root in content.encode()
        for path, content in outputs.items()
    )


def _is_in(text: bytes, file: str) -> bool:
    # A missing blob is reported when it is restored. An empty one cannot be mapped.
    with (
        suppress(FileNotFoundError, ValueError),
        open(file, "rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.find(text) >= 0
    return False
