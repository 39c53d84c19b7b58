"""Outputs that hold the path of the checkout that made them, as a run-time library path does.

Restored in another checkout, such a program loads the first one's files, which would spoil a comparison of the two.
"""

import hashlib
import mmap
import os
from collections.abc import Callable
from contextlib import suppress

from crossrig.cache.entry import Entry, Outputs, blob_of
from crossrig.cache.store import Store


def lookup_for(root: bytes, store: Store, key: str) -> Entry | None:
    """An entry that leads into no other checkout."""
    entry = store.lookup(_private(key, root)) or store.lookup(key)
    if not entry or entry.root == root:
        return entry
    store.gather(entry)
    return None if _hold(entry.outputs, entry.root, lambda _, digest: store.blob_path(digest)) else entry


def key_in_temporary(root: bytes, key: str, outputs: Outputs) -> str:
    """What leads into a checkout that will be gone is stored only for the next one at that path."""
    rooted = _hold(outputs, root, lambda path, _: os.path.join(os.fsdecode(root), path))
    return _private(key, root) if rooted else key


def _private(key: str, root: bytes) -> str:
    return hashlib.sha256(key.encode() + root).hexdigest()


def _hold(outputs: Outputs, root: bytes, locate: Callable[[str, str], str]) -> bool:
    return any(
        _is_in(root, locate(path, digest)) if (digest := blob_of(state)) else root in state.encode()
        for path, state in outputs.items()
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
