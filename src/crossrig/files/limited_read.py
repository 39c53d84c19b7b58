"""Reading a file that has a limit on its size."""

import os
from pathlib import Path


def read_at_most(path: Path, limit: int) -> bytes | None:
    """A file's bytes, or None if it holds more. Only a pipe has to be read to find that out."""
    with open(path, "rb") as stream:
        if (size := os.fstat(stream.fileno()).st_size) > limit:
            return None
        if len(data := stream.read(size + 1)) > size:  # Python allocates all that is asked for.
            data += stream.read(limit + 1 - len(data))
    return data if len(data) <= limit else None
