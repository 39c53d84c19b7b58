"""`incremental: true`: run only the test files whose records no longer hold."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import xml.etree.ElementTree as ET
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from crossrig_tasks.build.python.programs.file_records import FileRecorder
from crossrig_tasks.build.python.programs.python_snapshot import CODE, PythonSnapshot
from crossrig_tasks.program_api.incremental.cases import cached_case, mark_as_run, pack_case
from crossrig_tasks.program_api.incremental.places import Places
from crossrig_tasks.program_api.incremental.prelude_variables import prelude_variables
from crossrig_tasks.program_api.incremental.records import Record, Records, load_records, save_records
from crossrig_tasks.program_api.incremental.selection import Selection
from crossrig_tasks.program_api.incremental.snapshot import hash_text
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.tracing.accesses import (
    CONNECT,
    MARK,
    MOVE,
    SERVE,
    UNKNOWN,
    WRITE,
    CannotRecord,
    Recording,
)
from crossrig_tasks.program_api.tracing.recorder import record

_START = (
    "import sys; sys.path[:1] = filter(None, sys.path[:1]); from crossrig_file_sessions.sessions import main; main()"
)
_PASSES = (0, 5)
"""A file may have no tests, or none that the arguments select."""
_ALONE = 'Each file ran by itself. If one needs what another has done, remove "incremental: true".'


class RunWhole(Exception):
    """The suite must run as one session. The message says why."""


class _Session(NamedTuple):
    status: int
    cases: list[ET.Element]


class IncrementalRun:
    """`arguments` are pytest's, but for where its report goes. `variables` are pytest's too."""

    def __init__(self, arguments: Sequence[str], variables: Mapping[str, str], *, installed: bool) -> None:
        self._arguments, self._variables, self._installed = list(arguments), variables, installed
        self._root, scratch = os.environ["CROSSRIG_ROOT"], os.environ["CROSSRIG_SCRATCH"]
        self._folder = Path(tempfile.mkdtemp(prefix=""))
        # Each session's temporary files are in the first. The others only change the order in which things are tried.
        ignored = [str(self._folder), f"{scratch}/pytest", ".hypothesis"]
        self._places = Places(ignored=ignored)
        self._prelude = self._places.within_text(prelude_variables())
        Path(scratch, "pytest").mkdir(exist_ok=True)  # pytest would make it under another name, and rename it.
        script = Path(os.environ["CROSSRIG_PROGRAM"], "plugins/crossrig_file_sessions/outlines.py")
        self._snapshot = PythonSnapshot(self._places, script, Path(scratch))
        self._earlier = load_records()
        if self._earlier.obstacle:
            raise RunWhole(f"{self._earlier.obstacle}. To try again, pass --force")
        self._listing: dict[str, Any] = {}
        self._files: dict[str, list[str]] = {}
        self._selection: Selection | None = None
        self._can_share_start = True
        """Whether the sessions are forked after pytest has been configured."""

    def run(self, report: str) -> int:
        """Returns the exit status. Raises RunWhole."""
        try:
            recording = record(self._command(self._folder), self._variables, self._observe)
        except CannotRecord as error:
            if error.started:
                save_records(Records(obstacle=str(error)))
            raise RunWhole(str(error)) from None
        if not (selection := self._selection):
            raise RunWhole("pytest did not start")
        names, reasons = list(self._files), self._reasons(selection)
        sessions, ran = self._results(recording, reasons) if reasons else ({}, {})
        if pair := selection.interference(ran):
            save_records(Records())
            raise RunWhole(f"{pair[0]} now shares a file with {pair[1]}")
        failed = [name for name, session in sessions.items() if session.status not in _PASSES]
        if failed and len(names) > 1 and not self._earlier.tests:
            self._check_independence(failed)
        save_records(Records(selection.updated(ran)))
        self._snapshot.save()
        suite = ET.Element("testsuite", name="pytest")
        for name in names:
            if name in sessions:
                suite.extend(mark_as_run(case, name, reasons[name]) for case in sessions[name].cases)
            elif name in selection.cached:
                suite.extend(map(cached_case, selection.cached[name].cases))
        if not (failed or len(suite)):
            raise RunWhole("no file has a test to run")  # pytest knows whether that is a failure.
        ET.ElementTree(suite).write(report, "utf-8")
        if failed:
            print(f"Failed: {', '.join(failed)}.", _ALONE if len(names) > 1 else "")
        return sessions[failed[0]].status if failed else 0

    def _observe(self, kind: str, path: str) -> None:
        """The snapshot begins after the listing, which may have written files as it loaded a conftest.py."""
        if self._selection:
            self._snapshot.observe(kind, path)
        elif kind == MARK and path in ("plan", "plan-forked"):
            self._can_share_start &= path == "plan-forked"
            self._read_listing()
            self._selection = self._select()
            print(f"{len(self._selection.cached)} of {len(self._files)} test files are cached.", flush=True)
            self._write_plan(self._folder, self._reasons(self._selection))
        elif kind in (CONNECT, SERVE, UNKNOWN) or (kind in (WRITE, MOVE) and not self._places.is_ignored(path)):
            self._can_share_start = False  # One session might use or remove what was made for them all.

    def _read_listing(self) -> None:
        self._listing = _load(self._folder / "listing.json") or {"obstacle": "pytest did not start"}
        if "obstacle" in self._listing:
            raise RunWhole(self._listing["obstacle"])
        for path in dict.fromkeys(self._listing["files"]):
            # A plugin may collect thousands of small data files, and a session for each would take too long.
            name = path if path.endswith(".py") else f"{os.path.dirname(path)}/*{os.path.splitext(path)[1]}"
            self._files.setdefault(os.path.relpath(name), []).append(path)

    def _reasons(self, selection: Selection) -> dict[str, str]:
        return {name: selection.reasons[name] for name in self._files if name in selection.reasons}

    def _definition(self, name: str) -> str:
        """Its variables, and what pytest's search for files has found for it."""
        paths = [self._places.name(path) for path in (*self._listing["conftests"], *self._files[name])]
        return hash_text(repr(paths) + self._prelude)

    def _select(self) -> Selection:
        dependencies = set().union(*(one.dependencies for one in self._earlier.tests.values()))
        modules = {name for kind, name, _ in dependencies if kind.startswith(CODE)}
        self._snapshot.outline(map(self._places.path, modules))
        return Selection({name: self._definition(name) for name in self._files}, self._earlier.tests, self._snapshot)

    def _results(self, recording: Recording, reasons: Iterable[str]) -> tuple[dict[str, _Session], dict[str, Record]]:
        folder, statuses = self._folder, _statuses(self._folder)
        summaries = {number: _load(folder / f"{number}/imports.json") for number in statuses}
        shared = ["", "start", "plan-forked"] if self._can_share_start else ["", "plan"]
        recorder, sessions, records = FileRecorder(self._snapshot, recording, summaries, shared), {}, {}
        for number, name in enumerate(reasons):
            if number in statuses:
                session = sessions[name] = _Session(
                    statuses[number], _cases(folder / str(number), name, statuses[number])
                )
                problem = "" if session.status in _PASSES else "it did not pass last time"
                records[name] = recorder.record(
                    number, self._definition(name), [*map(pack_case, session.cases)], problem
                )
        return sessions, records

    def _check_independence(self, failed: Sequence[str]) -> None:
        """A suite that passes by hand must pass here. Once it has records, a failure is taken to be the edit's."""
        print("To see whether those failures come from running each file by itself, all now run together.", flush=True)
        pytest = ["pytest"] if self._installed else ["python", "-m", "pytest"]
        quiet: dict[str, Any] = {"env": self._variables, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if subprocess.run([*pytest, "--exitfirst", *self._arguments], **quiet).returncode:
            return
        self._write_plan(folder := Path(tempfile.mkdtemp(prefix="")), dict.fromkeys(failed, ""))
        subprocess.run(self._command(folder), **quiet)
        if not any(status in _PASSES for status in _statuses(folder).values()):  # Or else it is flaky.
            obstacle = f"{failed[0]} passes only together with other files"
            save_records(Records(obstacle=obstacle))
            print(f'crossrig warning: {obstacle}, so "incremental: true" has no effect.')
            raise RunWhole(obstacle)

    def _command(self, folder: Path) -> list[str]:
        """It lists the files, and runs those of the plan in `folder`, where it leaves the results."""
        request = {
            "arguments": self._arguments,
            "installed": self._installed,
            "root": os.path.realpath(self._root),
            "packages": self._own_packages(),
        }
        (folder / "request.json").write_text(json.dumps(request))
        return ["python", "-c", _START, str(folder / "request.json")]

    def _write_plan(self, folder: Path, reasons: Mapping[str, str]) -> None:
        plan = {
            "files": [(self._files[name], f"{name} runs: {reason}.") for name, reason in reasons.items()],
            "workers": int(os.environ["CROSSRIG_CPUS"]) if self._listing["parallel"] else 1,
            "stops_at_failure": self._listing["stops_at_failure"],
            "shares_start": self._can_share_start,
        }
        (folder / "plan.json").write_text(json.dumps(plan))

    def _own_packages(self) -> list[str]:
        names = set[str]()
        for path in input_paths():
            if path.startswith("build/python/") and path.endswith(".whl"):
                with zipfile.ZipFile(os.path.join(self._root, path)) as wheel:
                    names.update(name.partition("/")[0] for name in wheel.namelist())
        return sorted(names)


def _load(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def _statuses(folder: Path) -> dict[int, int]:
    if (statuses := _load(folder / "statuses.json")) is None:
        raise RunWhole("the process that starts each file's session has ended early")
    return {int(number): status for number, status in statuses.items()}


def _cases(folder: Path, name: str, status: int) -> list[ET.Element]:
    """A session that has crashed has no report, so it is given one case."""
    try:
        return list(ET.parse(folder / "report.xml").iter("testcase"))
    except (OSError, ET.ParseError):
        case = ET.Element("testcase", classname="", name=name)
        ET.SubElement(case, "skipped" if status in _PASSES else "error", message=f"pytest ended with status {status}")
        return [case]
