"""Reading one object file's counters with the gcov that fits its compiler."""

from __future__ import annotations

import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crossrig_tasks.coverage.programs.records import FileRecord, line_record

_NO_FOLDER = b"\1\0\0\0.\0\0\0"
"""What Clang writes where GCC names its working folder."""
_OLDEST_WITH_JSON = 9


def gcc_version(notes: bytes) -> tuple[int, int] | None:
    """From the header of a .gcno file, where 12.2 is "B22*". None for Clang, which gives itself out as some GCC."""
    tens, units, minor, _ = notes[4:8] if notes[:4] == b"gcno" else notes[7:3:-1]
    if tens < ord("A") or notes[12:20] == _NO_FOLDER:
        return None
    return (tens - ord("A")) * 10 + units - ord("0"), minor - ord("0")


def read_counters(
    notes: bytes, counters: bytes | None, folders: tuple[str, ...]
) -> tuple[str | None, list[FileRecord]]:
    """The compiler's working folder, if it is known, and the files as it named them. gcov may be in `folders`."""
    version = gcc_version(notes)
    with tempfile.TemporaryDirectory() as temporary:
        Path(temporary, "unit.gcno").write_bytes(notes)
        if counters:
            Path(temporary, "unit.gcda").write_bytes(counters)
        # In these formats it reads no source, which would be at the path of the checkout that compiled it.
        options = ["--json-format", "--stdout"] if version else ["--intermediate-format"]
        command = [*_find_gcov(version, folders), *options, "--branch-probabilities", "unit.gcno"]
        done = subprocess.run(command, cwd=temporary, capture_output=True)
        if done.returncode or re.search(rb"corrupted|mismatch|[Ii]nvalid", done.stderr):
            raise ValueError(f"{command[0]} failed: {os.fsdecode(done.stderr).strip()}")
        if not version:
            texts = (os.fsdecode(path.read_bytes()) for path in Path(temporary).glob("*.gcov"))
            return None, [file for text in texts for file in parse_intermediate(text)]
    document = json.loads(os.fsdecode(done.stdout) or "{}")
    return document.get("current_working_directory"), document.get("files", [])


def parse_intermediate(text: str) -> Iterator[FileRecord]:
    """llvm-cov has no JSON. This format says whether a branch was taken, and not how often."""
    for section in re.split(r"(?m)^file:", text)[1:]:
        name, *rows = section.splitlines()
        functions: list[dict[str, Any]] = []
        counts: dict[int, int] = {}
        branches: dict[int, list[int]] = {}
        for kind, _, rest in (row.partition(":") for row in rows):
            fields = rest.split(",", 2)
            if kind == "function":
                names = {"name": fields[2], "demangled_name": None}
                functions.append({"start_line": int(fields[0]), "execution_count": int(fields[1]), **names})
            elif kind == "lcount":
                counts[int(fields[0])] = int(fields[1])
            elif kind == "branch":
                branches.setdefault(int(fields[0]), []).append(int(fields[1] == "taken"))
        starts = {function["start_line"]: function["name"] for function in functions}
        lines, current = [], None
        for number, count in counts.items():
            current = starts.get(number, current)
            lines.append(line_record(number, count, branches.get(number, []), current))
        yield {"file": name, "lines": lines, "functions": functions}


@functools.cache
def _find_gcov(version: tuple[int, int] | None, folders: tuple[str, ...]) -> list[str]:
    """A gcov reads the files of any architecture, but only those of its own version of GCC."""
    if version and version[0] < _OLDEST_WITH_JSON:
        sys.exit(f"Coverage needs GCC {_OLDEST_WITH_JSON} or newer, and this code was compiled by GCC {version[0]}.")
    wanted = rf"\) {version[0]}\.{version[1]}\." if version else "LLVM"
    for command in _candidates(folders, llvm=not version):
        try:
            banner = subprocess.run([*command, "--version"], capture_output=True).stdout
        except OSError:
            continue
        if re.search(wanted, os.fsdecode(banner)):
            return command
    missing = f"the gcov of GCC {version[0]}.{version[1]}" if version else "llvm-cov, from the package llvm"
    sys.exit(f"This code's coverage needs {missing}, which is not on PATH. Install it, or name it in $GCOV.")


def _candidates(folders: tuple[str, ...], *, llvm: bool) -> Iterator[list[str]]:
    if named := shlex.split(os.environ.get("GCOV", "")):
        yield named
    for folder in (*folders, *os.get_exec_path()):
        for path in sorted(Path(folder).glob("*cov*"), key=lambda path: (len(path.name), path.name)):
            if re.fullmatch(r"(.+-)?gcov(-[\d.]+)?", path.name):  # Apple's is LLVM's.
                yield [str(path)]
            elif llvm and re.fullmatch(r"llvm-cov(-[\d.]+)?", path.name):
                yield [str(path), "gcov"]
