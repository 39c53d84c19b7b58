"""Have gcovr merge all the records, and write the reports."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from crossrig_tasks.coverage.programs.copies import Originals, digest_of
from crossrig_tasks.coverage.programs.records import (
    RECORDS,
    FileRecord,
    read_compressed,
    task_settings,
    write_compressed,
)
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.subprocesses import call

ROOT = Path(os.environ.get("CROSSRIG_ROOT", ""))
_MOST_NAMED = 3
_PROBES = re.compile(r"/(meson-private|CMakeFiles)/|/conftest\.c\w*$")
"""What a build system compiles to try the compiler."""
_OPTIONS = (
    "--gcov-use-existing-files",
    "--merge-lines",
    "--merge-mode-functions=merge-use-line-min",  # An #if may put a function at another line for each target.
    "--gcov-suspicious-hits-threshold=0",
    "--gcov-ignore-parse-errors=negative_hits.warn_once_per_file",
    "--html-title=Coverage",
)


def for_gcovr(file: FileRecord, source: str) -> FileRecord:
    """It takes only the JSON of GCC 14 and later. Without block numbers, branches are told apart by their order."""
    lines = [
        {
            **line,
            "block_ids": [],
            "calls": [],
            "branches": [
                branch | {"source_block_id": 0, "destination_block_id": at}
                for at, branch in enumerate(line["branches"])
            ],
        }
        for line in file["lines"]
    ]
    functions = [
        {"start_column": 0, "end_column": 0, "end_line": one["start_line"], "blocks": 1}
        | {"blocks_executed": int(one["execution_count"] > 0)}
        | one
        for one in file["functions"]
    ]
    return {"file": str(ROOT / source), "lines": lines, "functions": functions}


class Records:
    def __init__(self, sources: Mapping[str, bool], readable: Collection[str]) -> None:
        self.not_sources: set[str] = set()
        self.without_notes: set[str] = set()
        self._readable = readable
        self._sources = {path: is_wanted for path, is_wanted in sources.items() if path in readable}
        self._originals = Originals(self._sources)

    def units(self, folders: Iterable[str]) -> Iterator[list[FileRecord]]:
        for path in filter(self._readable.__contains__, (f"{folder}/{RECORDS}" for folder in folders)):
            document = read_compressed(ROOT / path)
            self.without_notes.update(document["without_notes"])
            for unit in document["units"]:
                found = ((file, self._source_of(file)) for file in unit if file["lines"])
                if files := [for_gcovr(file, source) for file, source in found if source and self._sources[source]]:
                    yield files

    def _source_of(self, file: FileRecord) -> str | None:
        if (path := str(file["file"])) in self._sources:
            return path
        digest = digest_of(path) if path in self._readable else file.get("digest")
        if not (original := self._originals.find(path, digest)) and not _PROBES.search(path):
            self.not_sources.add(path)
        return original


def _some(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(sorted(names)[:_MOST_NAMED]) + more


def _notices(records: Records, without_data: Collection[str]) -> Iterator[str]:
    if without_data:
        yield f"No coverage data came from {_some(without_data)}. A plain command must compile and link with $CFLAGS."
    if records.without_notes:
        yield f"Not counted, as their .gcno files are not among any task's outputs: {_some(records.without_notes)}."
    if records.not_sources:
        names = {os.path.basename(path) for path in records.not_sources}
        yield f"Not counted, as they are generated, downloaded or no task's input: {_some(names)}."


def _run_gcovr(folder: Path) -> dict[str, Any]:
    (settings := folder / "gcovr.cfg").touch()  # One at the root would not be keyed.
    Path("html").mkdir()
    files = {"lcov": "lcov.info", "cobertura": "cobertura.xml", "json-summary": "summary.json"}
    outputs = [f"--{kind}={name}" for kind, name in (files | {"html-details": "html/index.html"}).items()]
    call(["python", "-m", "gcovr", f"--config={settings}", f"--root={ROOT}", *_OPTIONS, *outputs, str(folder)])
    # The reports are cached for other checkouts, and read outside the container.
    lcov, cobertura = Path(files["lcov"]), Path(files["cobertura"])
    lcov.write_bytes(lcov.read_bytes().replace(os.fsencode(f"\nSF:{ROOT}/"), b"\nSF:"))
    cobertura.write_bytes(re.sub(b"<source>.*?</source>", b"<source>.</source>", cobertura.read_bytes()))
    summary: dict[str, Any] = json.loads(Path(files["json-summary"]).read_bytes())
    return summary


def main() -> None:
    settings, readable = task_settings(), set(input_paths())
    tests = {label: folder for label, folder in settings["tests"].items() if f"{folder}/root" in readable}
    without_data = [
        label
        for label, folder in tests.items()
        if readable.isdisjoint([f"{folder}/counters.tar", f"{folder}/{RECORDS}"])
    ]
    records, folder = Records(settings["sources"], readable), Path(os.environ["TMPDIR"], "units")
    folder.mkdir()
    for at, files in enumerate(records.units(settings["records"])):
        document = {"format_version": "2", "current_working_directory": str(ROOT), "files": files}
        write_compressed(folder / f"{at:07}.gcov.json.gz", document)
    notices = [*_notices(records, without_data)]
    has_data = len(without_data) < len(tests) and any(folder.iterdir())
    if not (has_data and (summary := _run_gcovr(folder))["line_covered"]):
        sys.exit("\n".join(["There is no coverage data: no test executed a line that is measured.", *notices]))
    Path("summary.json").write_text(json.dumps(summary | {"root": ".", "notices": notices}, indent=2))


if __name__ == "__main__":
    main()
