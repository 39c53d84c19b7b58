"""Object files that outlast the files around them, for as long as those come back the same."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from crossrig_tasks.build.cmake.programs.objects import Objects


class KeptObjects(NamedTuple):
    commands: dict[str, str]
    reads: dict[str, list[str]]
    dates: dict[str, int]
    """Of the objects, and of the files in `digests`."""
    digests: dict[str, str]
    """Of the files in the tree that the objects were made from."""

    @classmethod
    def of(cls, objects: Objects, tree: Path, settings: Iterable[str]) -> KeptObjects:
        """`settings` are more files in the tree whose dates decide whether to compile."""
        reads = {path: sorted(names) for path, names in objects.reads.items() if os.path.exists(path)}
        generated = {path for path in (*objects.all_reads, *settings) if path.startswith(f"{tree}/")} - reads.keys()
        dates = {path: _date(path) for path in (*reads, *generated)}
        digests = {path: _digest(path) for path in generated}
        return cls({path: objects.commands[path] for path in reads}, reads, dates, digests)

    def objects(self) -> Objects:
        """Without those that have been removed, or compiled again from who knows what."""
        return Objects(
            self.commands, {path: self.reads[path] for path in self.reads if _date(path) == self.dates[path]}
        )

    def compare(self, *, awaited: Collection[str] = ()) -> set[str]:
        """Give each file that is back unchanged its old date. Returns the objects that were made from the others."""
        differing = set()
        for path in self.digests.keys() - set(awaited):
            if self.digests[path] and _digest(path) == self.digests[path]:
                os.utime(path, ns=(self.dates[path], self.dates[path]))
            else:
                differing.add(path)
        return self.objects().reading(differing)


def _date(path: str) -> int:
    return os.stat(path).st_mtime_ns if os.path.exists(path) else 0


def _digest(path: str) -> str:
    import hashlib

    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if os.path.isfile(path) else ""
