"""Run gcov on the notes that this environment's tasks wrote, with the counters of every test."""

from __future__ import annotations

import os
import sys
import tarfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from crossrig_tasks.coverage.programs.gcov import read_counters
from crossrig_tasks.coverage.programs.records import RECORDS, FileRecord, task_settings, write_compressed
from crossrig_tasks.program_api.inputs import input_paths

ROOT = Path(os.environ.get("CROSSRIG_ROOT", ""))
_HEADER = 12


class Member(NamedTuple):
    """A .gcno or .gcda file in the archive of a task."""

    folder: str
    archive: Path
    offset: int
    size: int

    def read(self) -> bytes:
        with open(self.archive, "rb") as stream:
            stream.seek(self.offset)
            return stream.read(self.size)


Unit = tuple[str, bytes]
"""One compilation: its object's path without a suffix, and the stamp that its notes and counters share."""


def members(folders: Sequence[str], name: str, readable: set[str]) -> Iterator[tuple[Unit, Member]]:
    """A skipped task's folder is not `readable`, though an earlier run may have filled it."""
    for folder in folders:
        if f"{folder}/{name}" in readable:
            with tarfile.open(path := ROOT / folder / name) as archive:
                for entry in archive:
                    if entry.isfile() and entry.size >= _HEADER and (stream := archive.extractfile(entry)):
                        unit = os.path.normpath(f"/{os.path.splitext(entry.name)[0]}"), stream.read(_HEADER)[8:]
                        yield unit, Member(folder, path, entry.offset_data, entry.size)


def add_counts(total: list[FileRecord], more: list[FileRecord]) -> None:
    """Both are of one unit, so they list the same things in the same order."""
    for file, other in zip(total, more):  # noqa: B905
        for at, line in enumerate(file["lines"]):
            line["count"] += other["lines"][at]["count"]
            for index, branch in enumerate(line["branches"]):
                branch["count"] += other["lines"][at]["branches"][index]["count"]
        for at, function in enumerate(file["functions"]):
            function["execution_count"] += other["functions"][at]["execution_count"]


class Reader:
    def __init__(self) -> None:
        settings, self._readable = task_settings(), set(input_paths())
        folders = [folder for folder in settings["all"] if f"{folder}/root" in self._readable]
        self._packages: dict[str, str] = settings["own"]
        self._compilers = tuple(settings["compilers"])
        self._roots = {folder: os.fsdecode((ROOT / folder / "root").read_bytes()) for folder in folders}
        self._digests = {
            os.path.relpath(path, self._roots[folder]): digest
            for folder in folders
            for digest, _, path in (
                row.partition("  ") for row in os.fsdecode((ROOT / folder / "sums").read_bytes()).splitlines()
            )
        }
        self._notes: dict[Unit, Member] = {}
        self._counters: dict[Unit, list[Member]] = {}
        for unit, member in members(folders, "notes.tar", self._readable):
            self._notes.setdefault(unit, member)
        for unit, member in members(folders, "counters.tar", self._readable):
            self._counters.setdefault(unit, []).append(member)
        for unit, member in members(folders, "found.tar", self._readable):
            if unit in self._counters:
                self._notes.setdefault(unit, member)

    def own_units(self) -> list[Unit]:
        return [unit for unit, member in self._notes.items() if member.folder in self._packages]

    def without_notes(self) -> list[str]:
        return sorted({os.path.basename(path) for path, _ in self._counters.keys() - self._notes.keys()})

    def read(self, unit: Unit) -> list[FileRecord]:
        """One that no test ran has counts of 0."""
        member, runs = self._notes[unit], (one.read() for one in self._counters.get(unit, ()))
        notes = member.read()
        try:
            working, files = read_counters(notes, next(runs, None), self._compilers)
            for counters in runs:
                add_counts(files, read_counters(notes, counters, self._compilers)[1])
        except ValueError as error:
            sys.exit(f"The coverage of {unit[0]} cannot be read. {error}")
        for file in files:
            file["file"] = self._locate(file["file"], working, unit[0], member.folder)
            file["digest"] = self._digests.get(file["file"])
        return [file for file in files if file["lines"] and (file["digest"] or not file["file"].startswith("../"))]

    def _locate(self, name: str, working: str | None, stem: str, folder: str) -> str:
        """Relative to the root. Clang does not say where it ran, and -ffile-prefix-map hides where GCC did."""
        root = self._roots[folder]
        guesses = [*map(str, Path(stem).parents), os.path.join(root, self._packages[folder]), root]
        starts = [working] if working and os.path.isabs(working) else guesses
        paths = [os.path.relpath(os.path.join(start, name), root) for start in starts]
        return next((path for path in paths if path in self._readable or path in self._digests), paths[0])


def main() -> None:
    reader, output = Reader(), Path(sys.argv[1])
    with ThreadPoolExecutor(int(os.environ["CROSSRIG_CPUS"])) as pool:
        units = list(pool.map(reader.read, reader.own_units()))
    output.mkdir()
    write_compressed(output / RECORDS, {"units": units, "without_notes": reader.without_notes()})
    print(f"Read the coverage of {len(units)} object files.")


if __name__ == "__main__":
    main()
