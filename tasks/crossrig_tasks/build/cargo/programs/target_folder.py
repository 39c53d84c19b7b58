"""Cargo's target folder, kept as right as a new one.

Cargo goes by dates, and by what build scripts and macros say that they read. This goes by what has changed.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

_SAVING_NS = 2_000_000_000
"""An editor that writes a file and then renames it is done within this time."""


class _File(NamedTuple):
    modified: int
    changed: int
    digest: str


class TargetFolder:
    def __init__(self, scratch: Path) -> None:
        self.path = scratch / "target"
        self._record, self._journal, self._lock = (scratch / name for name in ("inputs.json", "units.jsonl", "lock"))
        self._units: list[list[Any]] = []
        """For each package that has been compiled: its id, the flags that say where, and whether it runs in a build."""

    @contextmanager
    def using(self, inputs: Sequence[str], variables: Mapping[str, str], *, afresh: bool) -> Iterator[None]:
        """`inputs` are absolute paths. Others may use it meanwhile, as a test's shards do, but not clean it."""
        with open(self._lock, "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            earlier = self._load()
            files = _states(inputs, earlier)
            if afresh or files != earlier:
                fcntl.flock(lock, fcntl.LOCK_EX)
                earlier = self._load()
                if afresh or not earlier or not self._clean(earlier, files, variables):
                    self._empty()
                self._record.write_text(json.dumps(files))
                fcntl.flock(lock, fcntl.LOCK_SH)
            try:
                yield
            finally:
                self._record.touch()

    def note(self, artifact: Mapping[str, Any], place: Sequence[str]) -> None:
        """Take in one of Cargo's messages at once, as the build may be interrupted."""
        kinds, is_local = artifact["target"]["kind"], is_path_package(artifact)
        runs = "proc-macro" in kinds or (is_local and "custom-build" in kinds)
        if (is_local or runs) and (unit := [is_local and artifact["package_id"], [*place], runs]) not in self._units:
            self._units.append(unit)
            with open(self._journal, "a") as journal:
                journal.write(json.dumps(unit) + "\n")

    def _load(self) -> dict[str, _File]:
        self._units = []
        with suppress(OSError, ValueError):
            self._units = [json.loads(line) for line in self._journal.read_bytes().splitlines()]
            return {path: _File(*file) for path, file in json.loads(self._record.read_bytes()).items()}
        return {}

    def _clean(self, earlier: Mapping[str, _File], files: Mapping[str, _File], variables: Mapping[str, str]) -> bool:
        """Remove what Cargo might wrongly keep. False if that could be anything."""
        touched = {path for path, _ in earlier.items() ^ files.items()}
        edited = touched & earlier.keys() & files.keys()
        changed = touched - {path for path in edited if earlier[path].digest == files[path].digest}
        if any(map(_concerns_downloads, changed)):
            return False
        built = self._record.stat().st_mtime_ns
        backdated = any(
            files[path].modified <= max(built, files[path].changed - _SAVING_NS)
            for path in edited
            if path in changed or path.endswith(".rs")  # A build by hand may have seen another version.
        )
        unseen = any(path not in edited or not path.endswith(".rs") for path in changed)
        if not backdated and not (unseen and any(runs for *_, runs in self._units)):
            return True
        for place in {tuple(place) for _, place, _ in self._units}:
            packages = {f"--package={package}" for package, where, _ in self._units if package and (*where,) == place}
            if subprocess.run(["cargo", "clean", *place, *packages], env=variables, capture_output=True).returncode:
                return False
        return True

    def _empty(self) -> None:
        self._record.unlink(missing_ok=True)
        shutil.rmtree(self.path, ignore_errors=True)
        self._journal.write_text("")
        self._units = []


def is_path_package(message: Mapping[str, Any]) -> bool:
    """Whether a message is about the user's own code, and not about a download."""
    return "path+file:" in message["package_id"]


def _concerns_downloads(path: str) -> bool:
    """Any crate may link what a dependency has installed. And Cargo assumes that a vendored crate never changes."""
    prefixes = tuple(f"{one}/" for one in os.environ.get("CROSSRIG_PREFIXES", "").split(os.pathsep) if one)
    return path.startswith(prefixes) or path.endswith("/.cargo-checksum.json")


def _states(paths: Sequence[str], earlier: Mapping[str, _File]) -> dict[str, _File]:
    found = {}
    for path in paths:
        with suppress(OSError):
            status, old = os.stat(path), earlier.get(path)
            dates = (status.st_mtime_ns, status.st_ctime_ns)
            found[path] = old if old and old[:2] == dates else _File(*dates, _digest(path))
    return found


def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()
