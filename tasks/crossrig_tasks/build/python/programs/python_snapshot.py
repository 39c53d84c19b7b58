"""The states of what an import depends on: some functions of a module, a name in a folder, a folder's distributions."""

from __future__ import annotations

import bisect
import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from crossrig_tasks.program_api.incremental.digest_cache import DigestCache
from crossrig_tasks.program_api.incremental.places import Places
from crossrig_tasks.program_api.incremental.snapshot import MISSING, Snapshot, hash_text
from crossrig_tasks.program_api.tracing.accesses import READ

CODE, MODULE, DISTRIBUTIONS = "code", "module", "distributions"
"""Kinds of dependency. After `CODE` come the indexes of the functions that count, as in "code 0 3@".

Those with "@" count as changed if they move, since their line numbers were seen.
"""


class PythonSnapshot(Snapshot):
    """`script` makes outlines of modules. They are kept in `scratch`, by the digest of their source."""

    def __init__(self, places: Places, script: Path, scratch: Path) -> None:
        self._digests = DigestCache(scratch / "test-digests.marshal")
        super().__init__(places, self._digests.digest)
        self._script, self._cache = script, scratch / "outlines.json"
        self._outlines: dict[str, Any] = {}
        self._listings: dict[str, dict[str, list[str]]] = {}
        try:
            self._kept: dict[str, Any] = dict(json.loads(self._cache.read_bytes()))
        except (OSError, ValueError, TypeError):
            self._kept = {}

    def outline(self, paths: Iterable[str]) -> None:
        """Call this before asking about a module's code, with many at once."""
        sources = {path: self.state(READ, path).partition(" ")[2] for path in paths if path not in self._outlines}
        if unknown := [path for path, source in sources.items() if source and source not in self._kept]:
            command = ["python", "-I", "-S", str(self._script)]
            done = subprocess.run(command, input=json.dumps(unknown).encode(), stdout=subprocess.PIPE)
            self._kept |= {one["source"]: one for one in ([] if done.returncode else json.loads(done.stdout)) if one}
        # A file that has been written since the snapshot has no outline.
        self._outlines |= {path: self._kept.get(source) for path, source in sources.items()}

    def save(self) -> None:
        """What the next run need not work out again."""
        self._digests.save()
        self._cache.write_text(json.dumps({one["source"]: one for one in self._outlines.values() if one}))

    def kind_for(self, path: str, used: Iterable[int] | None, seen: Iterable[int] | None) -> str:
        """The dependency on a module. It takes a line of each function that was used, and of each that was seen."""
        if used is None or not (outline := self._outlines[path]):
            return READ
        ran = _functions_at(outline["functions"], used)
        placed = ran if seen is None else _functions_at(outline["functions"], seen)
        return " ".join([CODE, *(f"{index}@" if index in placed else str(index) for index in sorted(ran | placed))])

    def state(self, kind: str, path: str) -> str:
        if kind == MODULE:
            folder, name = os.path.split(path)
            return " ".join(self._listing(folder).get(name, [MISSING]))
        if kind == DISTRIBUTIONS:
            names = (name for group in self._listing(path).values() for name in group)
            return hash_text(" ".join(name for name in names if name.lower().endswith((".dist-info", ".egg-info"))))
        if not kind.startswith(CODE):
            return super().state(kind, path)
        if not (outline := self._outlines.get(path)):
            return super().state(READ, path)
        functions = outline["functions"]
        # If a function has gone, so has its signature from the rest.
        chosen = ((int(word.rstrip("@")), word.endswith("@")) for word in kind.split()[1:])
        parts = [functions[index][0 if placed else 2 :] for index, placed in chosen if index < len(functions)]
        return hash_text(repr([outline["rest"], parts]))

    def _listing(self, folder: str) -> dict[str, list[str]]:
        """Its entries, by the name of the module that each could be."""
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for name in sorted(os.listdir(folder)) if os.path.isdir(folder) and os.access(folder, os.R_OK) else ():
                listing.setdefault(name.partition(".")[0], []).append(name)
        return self._listings[folder]


def _functions_at(functions: Sequence[list[Any]], lines: Iterable[int]) -> set[int]:
    """An outline's are in the order of their lines, and do not overlap."""
    before = ((bisect.bisect(functions, [line + 1]) - 1, line) for line in lines)
    return {index for index, line in before if index >= 0 and line <= functions[index][1]}
