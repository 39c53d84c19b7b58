"""Combine the data of a test's processes, and list each source's statements and branches.

It runs under the user's Python, and imports nothing of ours.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

import coverage


def _combine(work: Path, settings: dict[str, Any], into: Any) -> None:
    def source_of(path: str) -> str:
        installed = settings["installed"].get(path.rpartition("/site-packages/")[2])
        return os.path.join(settings["root"], installed) if installed else path

    for path in sorted(work.glob("data.*")):
        if not path.name.endswith("-journal"):
            part = coverage.CoverageData(str(path))
            part.read()
            into.update(part, map_path=source_of)
            part.close(force=True)


def _within_sources(paths: set[str], names: list[str]) -> set[str]:
    """Each of `names` is a folder or a module. One may be a path that only the project's own tools make."""
    starts = [f"{os.path.abspath(name)}/" for name in names if os.path.isdir(name)]
    modules = [f"/{name.replace('.', '/')}{end}" for name in names if not os.path.isdir(name) for end in ("/", ".py")]
    return {path for path in paths if any(part in path for part in (*starts, *modules))} or paths


def analyze(work: Path) -> dict[str, Any]:
    settings = json.loads((work / "settings.json").read_bytes())
    root, reporting = settings["root"], coverage.Coverage(str(work / "combined"), branch=True)
    for name, value in {"run:relative_files": False, "run:parallel": False, "paths": {}}.items():
        reporting.set_option(name, value)
    data = reporting.get_data()
    option: Any = reporting.get_option
    names = [name for key in ("source", "source_pkgs", "source_dirs") for name in option(f"run:{key}") or ()]
    _combine(work, settings, data)
    if not (executed := data.measured_files() & {os.path.join(root, path) for path in settings["modules"]}):
        return {}
    paths = _within_sources(executed | {os.path.join(root, path) for path in settings["counted"]}, names)
    try:
        reporting.json_report(
            sorted(paths),
            outfile=str(work / "report.json"),
            omit=[*option("run:omit"), *(option("report:omit") or ())],
            ignore_errors=True,
        )
    except coverage.exceptions.NoDataError:
        return {}
    files = json.loads((work / "report.json").read_bytes())["files"]
    # `executed_lines` has docstrings too.
    return {
        os.path.relpath(name, root): file | {"statements": reporting.analysis2(os.path.abspath(name))[1]}
        for name, file in files.items()
    }


if __name__ == "__main__":
    Path(sys.argv[1], "analysis.json").write_text(json.dumps(analyze(Path(sys.argv[1]))))
