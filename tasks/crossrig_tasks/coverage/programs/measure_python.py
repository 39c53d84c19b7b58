"""Run a Python test's command under coverage.py, and record what it executed by the paths of the sources."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from crossrig_tasks.coverage.programs.copies import Originals
from crossrig_tasks.coverage.programs.records import RECORDS, FileRecord, line_record, write_compressed
from crossrig_tasks.program_api.inputs import input_paths

ROOT = Path(os.environ.get("CROSSRIG_ROOT", ""))


def installed_sources(wheels: Sequence[Sequence[str]], readable: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each module's path in site-packages, with its source. `wheels` has each one's folder, and its project's."""
    originals = Originals(path for path in readable if path.endswith(".py"))
    for folder, project in wheels:
        for path in (path for path in readable if path.startswith(f"{folder}/") and path.endswith(".whl")):
            with zipfile.ZipFile(ROOT / path) as wheel:
                for name in (name for name in wheel.namelist() if name.endswith(".py")):
                    digest = hashlib.sha256(wheel.read(name)).hexdigest()
                    if source := originals.find(os.path.join(project, name), digest):
                        yield re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", name), source


def importable(modules: Sequence[str], folder: str) -> list[str]:
    """Those that `coverage run --source=.` would count there though nothing imports them."""
    packages = {folder, *(os.path.dirname(path) for path in modules if os.path.basename(path) == "__init__.py")}
    beneath = (path for path in modules if not folder or path.startswith(f"{folder}/"))
    return [path for path in beneath if os.path.dirname(path) in packages]


def _patterns(prefix: str, paths: Sequence[str]) -> list[str]:
    """One for each folder. The top of site-packages has other projects' modules too."""
    wide = {f"{os.path.dirname(path)}/\0.py" if "/" in path else path for path in paths}
    return sorted(re.sub(r"[][*?]", "?", prefix + path).replace("\0", "*") for path in wide)


def _record(path: str, file: Mapping[str, Any]) -> FileRecord:
    branches: dict[int, list[int]] = {}
    for start, end in sorted([*file["executed_branches"], *file["missing_branches"]]):
        branches.setdefault(start, []).append(int([start, end] in file["executed_branches"]))
    missing = set(file["missing_lines"])
    lines = [line_record(line, int(line not in missing), branches.get(line, [])) for line in file["statements"]]
    return {"file": path, "lines": lines, "functions": []}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", required=True)
    parser.add_argument("--data", required=True)
    parser.add_argument("--wheel", nargs=2, action="append", default=[])
    end = sys.argv.index("--")
    arguments, command = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]

    program, work = Path(os.environ["CROSSRIG_PROGRAM"]), Path(os.environ["TMPDIR"], "crossrig-coverage-python")
    library, folder = ROOT / arguments.library, "/".join(Path.cwd().relative_to(ROOT.resolve()).parts)
    readable = [path for path in input_paths() if not path.startswith(f"{arguments.library}/")]
    modules = [path for path in readable if path.endswith(".py")]
    installed = dict(installed_sources(arguments.wheel, readable))
    has_wheel = any(project == folder for _, project in arguments.wheel)
    settings = {
        "folder": os.getcwd(),
        "root": str(ROOT),
        "include": [*_patterns(f"{ROOT}/", modules), *_patterns("\0/site-packages/", [*installed])],
        "modules": modules,
        "installed": installed,
        "counted": [*installed.values(), *([] if has_wheel else importable(modules, folder))],
    }
    work.mkdir()
    (work / "settings.json").write_text(json.dumps(settings))

    path = os.pathsep.join(map(str, filter(None, [program / "startup", library, os.environ.get("PYTHONPATH")])))
    variables = {"PYTHONPATH": path, "CROSSRIG_COVERAGE": str(work)}
    if status := subprocess.run(command, env=os.environ | variables).returncode:
        sys.exit(status if status > 0 else 128 - status)

    # Only the test's own Python is sure to parse its sources.
    in_venv = Path(os.environ["CROSSRIG_SCRATCH"], "venv/bin/python")
    analysis = [str(in_venv) if in_venv.exists() else "python", str(program / "analyze_python.py"), str(work)]
    if subprocess.run(analysis, env=os.environ | {"PYTHONPATH": str(library)}).returncode:
        sys.exit("The tests passed, but coverage.py could not report on them.")
    if files := json.loads((work / "analysis.json").read_bytes()):
        units = [[_record(path, file)] for path, file in sorted(files.items())]
        write_compressed(ROOT / arguments.data / RECORDS, {"units": units, "without_notes": []})


if __name__ == "__main__":
    main()
