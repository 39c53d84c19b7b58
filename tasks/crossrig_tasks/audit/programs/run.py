"""Run a command, and list the files of the workspace that it read and was not given.

The arguments are the list's path from the root, and then the command.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.tracing.accesses import LINK, MOVE, PROBE, READ, STAT, UNKNOWN, WRITE, CannotRecord
from crossrig_tasks.program_api.tracing.recorder import record

_BYTECODE = re.compile(r"/__pycache__/([^./]+)\.[^/]*pyc$")


class _Reads:
    """The files and symlinks beneath the root that were read before the command itself wrote them."""

    def __init__(self, root: str) -> None:
        self.paths: set[str] = set()
        self._root = root
        self._written: set[str] = set()
        self._kept: set[str] = set()
        """Files whose content a write would keep. The recorder gives STAT before `chmod`, `touch` or an append."""

    def observe(self, kind: str, path: str) -> None:
        if not path.startswith(self._root):
            return
        if kind == STAT and os.path.isfile(path):
            self._kept.add(path)
        elif kind == PROBE:
            self._kept.discard(path)
        elif kind == MOVE or (kind == WRITE and path not in self._kept and not os.path.isdir(path)):
            self._written.add(path)
        elif kind in (READ, LINK) and self._written.isdisjoint(_with_folders_above(path)):
            path = _BYTECODE.sub(r"/\1.py", path)  # Python reads it in place of the source.
            if os.path.isfile(path) if kind == READ else os.path.islink(path):
                self.paths.add(path)


def _with_folders_above(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def main() -> int:
    root, (report, *command) = os.path.join(os.path.realpath(os.environ["CROSSRIG_ROOT"]), ""), sys.argv[1:]
    given = [root + path for path in input_paths()]
    declared = {above for path in (*given, *map(os.path.realpath, given)) for above in _with_folders_above(path)}
    reads = _Reads(root)
    try:
        recording = record(command, observer=reads.observe)
    except CannotRecord as reason:
        sys.exit(f"This task cannot be audited: {reason}. Try --sandbox.")
    # Listing a folder with `ls -l` or `find` looks at every link in it, and follows none.
    opened = {path for kind, path, _, _ in recording.accesses if kind == READ}
    opened = {above for path in opened for above in _with_folders_above(path)}
    used = {path for path in reads.paths - declared if not os.path.islink(path) or os.path.realpath(path) in opened}
    environments = (sys.prefix, os.environ.get("VIRTUAL_ENV", sys.prefix))  # The runner's, and the task's.
    own = tuple(os.path.join(os.path.realpath(path), "") for path in environments)
    found = {
        "read": sorted(path[len(root) :] for path in used if not path.startswith(own)),
        "unseen": sorted({access.path for access in recording.accesses if access.kind == UNKNOWN}),
    }
    Path(root, report).parent.mkdir(parents=True, exist_ok=True)
    Path(root, report).write_text(json.dumps(found))
    return recording.status


if __name__ == "__main__":
    sys.exit(main())
