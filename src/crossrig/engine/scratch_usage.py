"""When tasks ran in a scratch folder. A file there that changed at any other time is the user's.

Listing a build tree after each run would cost more than a small build does. Times are the file system's change times,
which no ordinary program can set, and which copying, moving and unpacking all renew.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

USAGE = ".used"
"""Added to a folder's path, the name of a file with a line for each run: its start and its end."""


@contextmanager
def recording_usage(folder: Path) -> Iterator[None]:
    with open(f"{folder}{USAGE}", "ab", buffering=0) as log:
        start = _now(log.fileno())
        try:
            yield
        finally:
            with suppress(OSError):  # The task may have filled the disk, and its own error says more.
                log.write(b"%d %d\n" % (start, _now(log.fileno())))


def periods_of_usage(folder: Path) -> list[range]:
    """In nanoseconds, latest first."""
    try:
        lines = re.findall(rb"(?m)^(\d+) (\d+)\n", Path(f"{folder}{USAGE}").read_bytes())
    except FileNotFoundError:
        return []
    return [range(int(start), int(end) + 1) for start, end in reversed(lines)]


def _now(descriptor: int) -> int:
    os.utime(descriptor)
    return os.fstat(descriptor).st_ctime_ns
