"""The files that `run` is asked to write: the summary, the JUnit report and the trace."""

import argparse
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from crossrig.errors import UsageError
from crossrig.files.atomic import make_ignored_folder
from crossrig.graph.selection import Selection
from crossrig.running.events import Listener, Outcome
from crossrig.running.step import Step
from crossrig.units import format_duration
from crossrig.workspace import Workspace

JUNIT = "build/results/junit.xml"
OPTIONS = ("summary", "junit", "trace")
_MOST_LINKS = 8


def add_reports(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--summary", type=Path, metavar="FILE", help="write each task's outcome as JSON")
    parser.add_argument("--junit", type=Path, metavar="FILE", help=f"the tests' merged report (default: {JUNIT})")
    parser.add_argument("--trace", type=Path, metavar="FILE", help="write a Chrome trace, with the critical path")


class Reports:
    def __init__(self, workspace: Workspace, selection: Selection, arguments: argparse.Namespace) -> None:
        self._root = workspace.root
        self._paths: dict[str, Path] = {name: path for name in OPTIONS if (path := getattr(arguments, name))}
        for name, path in self._paths.items():
            check_writable(f"--{name}", path)
        self._trace = None
        if arguments.trace:
            from crossrig.running.trace import TraceWriter

            self._trace = TraceWriter(arguments.trace, selection.tasks)
        self.listeners: list[Listener] = [self._trace] if self._trace else []
        if arguments.summary:
            from crossrig.running.summary import SummaryWriter

            commit = workspace.git.commit()
            self.listeners.append(SummaryWriter(arguments.summary, commit, had_arguments=bool(arguments.passed)))

    def finish(self, outcomes: Iterable[Outcome], steps: Iterable[Step]) -> None:
        self._write_junit(outcomes)
        if self._trace and (chain := self._trace.critical_path):
            shown = chain if len(chain) <= _MOST_LINKS else [*chain[:3], f"{len(chain) - 6} more", *chain[-3:]]
            print(f"Critical path, {format_duration(self._trace.critical_seconds)}: {' -> '.join(shown)}")
        for path in self._paths.values():
            relative = os.path.relpath(path.resolve(), self._root)
            if any(step.inputs.listed and relative in step.inputs.files for step in steps):
                print(
                    f"{path} is an input of some tasks, so they are never cached. Have git ignore it.", file=sys.stderr
                )

    def _write_junit(self, outcomes: Iterable[Outcome]) -> None:
        tests = [found for found in outcomes if found.kind == "test" and (found.selected or found.status != "cached")]
        if "junit" in self._paths or any(outcome.selected for outcome in tests):
            from crossrig.protocol.junit import write_merged

            if "junit" not in self._paths:
                make_ignored_folder((self._root / JUNIT).parent)
            write_merged(self._paths.get("junit", self._root / JUNIT), self._root, tests)


def check_writable(option: str, path: Path) -> None:
    if path.exists() and not path.is_file():
        raise UsageError(f"{option} needs a file's name, and {path} is not a file.")
    folder = next(above for above in path.absolute().parents if above.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UsageError(f"{option} {path}: {folder} is not a folder that you can write to.")
