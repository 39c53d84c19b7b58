"""`incremental: true`: run only the test files whose records no longer hold."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import xml.etree.ElementTree as ET
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from crossrig_tasks.build.python.programs.file_records import FileRecorder
from crossrig_tasks.build.python.programs.python_snapshot import CODE, PythonSnapshot
from crossrig_tasks.program_api.incremental.cases import cached_case, mark_as_run, pack_case
from crossrig_tasks.program_api.incremental.places import Places
from crossrig_tasks.program_api.incremental.records import Record, Records, load_records, save_records
from crossrig_tasks.program_api.incremental.selection import Selection
from crossrig_tasks.program_api.incremental.snapshot import hash_text
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.tracing.accesses import CannotRecord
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
        # Each session has temporary folders of its own. The two others only change the order in which things are tried.
        ignored = [os.environ["TMPDIR"], f"{scratch}/pytest", ".hypothesis"]
        self._places = Places(ignored=ignored)
        script = Path(os.environ["CROSSRIG_PROGRAM"], "plugins/crossrig_file_sessions/outlines.py")
        self._snapshot = PythonSnapshot(self._places, script, Path(scratch))
        self._earlier = load_records()
        if self._earlier.obstacle:
            raise RunWhole(f"{self._earlier.obstacle}. To try again, pass --force")
        self._listing = self._list()
        self._files: dict[str, list[str]] = {}
        for path in dict.fromkeys(self._listing["files"]):
            # A plugin may collect thousands of small data files, and a session for each would take too long.
            name = path if path.endswith(".py") else f"{os.path.dirname(path)}/*{os.path.splitext(path)[1]}"
            self._files.setdefault(os.path.relpath(name), []).append(path)

    def run(self, report: str) -> int:
        """Returns the exit status. Raises RunWhole."""
        names, selection = list(self._files), self._select()
        print(f"{len(selection.cached)} of {len(names)} test files are cached.", flush=True)
        reasons = {name: selection.reasons[name] for name in names if name in selection.reasons}
        sessions, ran = self._record(reasons) if reasons else ({}, {})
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

    def _list(self) -> dict[str, Any]:
        folder, command = self._request()
        subprocess.run(command, env=self._variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        listing: dict[str, Any] = _load(folder / "listing.json") or {"obstacle": "pytest did not start"}
        if "obstacle" in listing:
            raise RunWhole(listing["obstacle"])
        return listing

    def _definition(self, name: str) -> str:
        """What pytest's search for files has found for it."""
        return hash_text(repr([self._places.name(path) for path in (*self._listing["conftests"], *self._files[name])]))

    def _select(self) -> Selection:
        dependencies = set().union(*(one.dependencies for one in self._earlier.tests.values()))
        modules = {name for kind, name, _ in dependencies if kind.startswith(CODE)}
        self._snapshot.outline(map(self._places.path, modules))
        return Selection({name: self._definition(name) for name in self._files}, self._earlier.tests, self._snapshot)

    def _record(self, reasons: Mapping[str, str]) -> tuple[dict[str, _Session], dict[str, Record]]:
        folder, command = self._request(reasons)
        try:
            recording = record(command, self._variables, self._snapshot.observe)
        except CannotRecord as error:
            if error.started:
                save_records(Records(obstacle=str(error)))
            raise RunWhole(str(error)) from None
        statuses = _statuses(folder)
        summaries = {number: _load(folder / f"{number}/imports.json") for number in statuses}
        recorder, sessions, records = FileRecorder(self._snapshot, recording, summaries), {}, {}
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
        folder, command = self._request(dict.fromkeys(failed, ""))
        subprocess.run(command, **quiet)
        if not any(status in _PASSES for status in _statuses(folder).values()):  # Or else it is flaky.
            obstacle = f"{failed[0]} passes only together with other files"
            save_records(Records(obstacle=obstacle))
            print(f'crossrig warning: {obstacle}, so "incremental: true" has no effect.')
            raise RunWhole(obstacle)

    def _request(self, reasons: Mapping[str, str] | None = None) -> tuple[Path, list[str]]:
        """A folder for the results, and the command that runs these files, or with none lists them all."""
        request: dict[str, Any] = {"arguments": self._arguments, "installed": self._installed}
        if reasons:
            request |= {
                "files": [(self._files[name], f"{name} runs: {reason}.") for name, reason in reasons.items()],
                "workers": int(os.environ["CROSSRIG_CPUS"]) if self._listing["parallel"] else 1,
                "stops_at_failure": self._listing["stops_at_failure"],
                "root": os.path.realpath(self._root),
                "packages": self._own_packages(),
            }
        folder = Path(tempfile.mkdtemp(prefix=""))
        (folder / "request.json").write_text(json.dumps(request))
        return folder, ["python", "-c", _START, str(folder / "request.json")]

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
