"""Reading a file that has a limit on its size."""

import os
from pathlib import Path


def read_at_most(path: Path, limit: int) -> bytes | None:
    """A file's bytes, or None if it holds more. Only a pipe has to be read to find that out."""
    with open(path, "rb") as stream:
        if os.fstat(stream.fileno()).st_size > limit:
            return None
        data = stream.read(limit + 1)
    return data if len(data) <= limit else None
