"""Which file and which byte a lock is. The fast path imports this."""

import hashlib
import os

GATE = "gate"
"""The machine's lock that a measurement holds from when it starts to wait for its turn."""


def machine_lock_file() -> str:
    # Not TMPDIR: that differs between users and between CI jobs, and they must all meet at one file.
    return os.environ.get("CROSSRIG_LOCK_FILE") or "/tmp/crossrig.lock"


def offset_of(name: str) -> int:
    return int.from_bytes(hashlib.sha256(os.fsencode(name)).digest()[:7])
