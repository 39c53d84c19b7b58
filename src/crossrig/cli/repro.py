"""Run again what failed in a run summary or a results file, or the task that you name.

The recorded commit is checked out beside your work, which is not touched. Tasks are read from that commit, and run
in the recorded image.

examples:
  crossrig repro summary.json
  crossrig repro benchmark-results-local.json //libs/math:speed
"""

import argparse
import os
import shlex
import sys
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from crossrig import machine
from crossrig.checkouts import check_out
from crossrig.cli.run import exit_status
from crossrig.cli.selectors import folder_in
from crossrig.cli.shell import open_shell
from crossrig.cli.signals import cancel_on_signals
from crossrig.errors import UsageError, suggest
from crossrig.files.removal import remove
from crossrig.graph.selection import Selection, closure, select
from crossrig.plugins.loading import Plugins
from crossrig.plugins.records import Absent
from crossrig.repro.differences import found_by_running, known_beforehand
from crossrig.repro.record import Record, read_record
from crossrig.root import REGISTRY, find_root
from crossrig.running.events import Event, RunFinished
from crossrig.running.options import Options
from crossrig.running.run import Run
from crossrig.terminal.listener import Terminal
from crossrig.terminal.report import Report
from crossrig.terminal.style import Style, printable
from crossrig.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("label", nargs="?", metavar="LABEL", help="(default: the tasks that failed)")
    parser.add_argument("--executor", help="(default: as the recorded run)")
    parser.add_argument("--shell", action="store_true", help="open a prompt where the task would run")
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    record, root = read_record(arguments.file), find_root(Path.cwd())
    if record.commit is None:
        raise UsageError(f"{arguments.file} names no commit: its run was not in a git repository with one.")
    if not arguments.label and not _failed(record):
        example = printable(next(reversed(record.entries), "LABEL"))
        raise UsageError(f"Nothing failed in {arguments.file}. Name the task to run, such as {example}")
    checkouts = machine.cache_folder() / "repro"
    checkouts.mkdir(parents=True, exist_ok=True)
    checkout, keep = Path(tempfile.mkdtemp(prefix=f"{record.commit[:12]}-", dir=checkouts)), False
    try:
        there = check_out(root, record.commit, checkout)
        if not (there / REGISTRY).is_file():
            raise UsageError(f"The commit {record.commit[:12]} has no {REGISTRY} where this workspace has its own.")
        workspace = Workspace(there, plugins)
        selection = _selection(workspace, record, arguments.label, folder_in(root))
        options = Options(
            executor=arguments.executor or _executor(workspace, selection, record),
            force=True,
            keep_going=True,
            recorded={environment.name: environment for environment in record.environments},
        )
        print(f"Checked out {record.commit[:12]} in {there}")
        _list("What cannot be the same here:", known_beforehand(record, selection, os.environ))
        if arguments.shell:
            keep = True  # It may hold the user's experiments.
            status = open_shell(workspace, selection, options, arguments.passed)
        else:
            status = _rerun(workspace, selection.with_arguments(arguments.passed), record, options)
            keep = status == 1 or any(selection.tasks[label].kind == "benchmark" for label in selection.chosen)
    finally:
        if not keep:
            remove(checkout)
    if keep:
        print(f"The checkout stays until you delete it: {checkout}")
    if status == 1 and not arguments.shell:
        executor = ["--executor", arguments.executor] if arguments.executor else []
        command = ["crossrig", "repro", str(arguments.file), min(selection.chosen), *executor, "--shell"]
        print(f"For a prompt where it runs:\n  {shlex.join(command)}")
    return status


def _failed(record: Record) -> list[str]:
    return [label for label, entry in record.entries.items() if entry.status == "failed"]


def _selection(workspace: Workspace, record: Record, label: str | None, folder: str) -> Selection:
    if label:
        return select(workspace, [label], folder=folder)
    tasks = workspace.plan.tasks
    for failed in _failed(record):
        if failed not in tasks:
            why = " It may have been among the uncommitted changes." if record.dirty else ""
            raise UsageError(f'The commit has no task "{printable(failed)}".{why}{suggest(failed, tasks)}')
    return Selection(frozenset(_failed(record)), closure(tasks, _failed(record)))


def _executor(workspace: Workspace, selection: Selection, record: Record) -> str:
    needed = {task.image for task in selection.tasks.values() if task.placement != "host"}
    kinds = {environment.kind for environment in record.environments if environment.name in needed}
    if "image" not in kinds:
        return "host" if "venv" in kinds else "auto"
    if isinstance(found := workspace.plugins.executors["docker"].probe(), Absent):
        raise UsageError(
            f"The run used an image, but {found.reason}\nTo go on without the image, pass --executor host."
        )
    return "docker"


def _rerun(workspace: Workspace, selection: Selection, record: Record, options: Options) -> int:
    endings: list[RunFinished] = []

    def hear(event: Event) -> None:
        if isinstance(event, RunFinished):
            endings.append(event)

    report = Report(workspace.root, workspace.targets, Style(sys.stdout), options=None)
    with closing(Terminal(sys.stdout, report)) as terminal, cancel_on_signals() as cancel:
        outcomes = Run(workspace, selection, options, [terminal, hear], cancel).perform()
    _list("What else was different:", found_by_running(record, endings[0]))
    for outcome in outcomes:
        if outcome.selected and (entry := record.entries.get(outcome.label)):
            keys = ""
            if entry.key and outcome.key:
                keys = f", with {'the same' if entry.key == outcome.key else 'other'} inputs, variables and environment"
            print(f"{outcome.label}: {printable(entry.status)} there, {outcome.status} here{keys}.")
    # A task that was skipped has not been reproduced.
    return exit_status(outcomes, cancel, no_skip=True)


def _list(title: str, differences: Iterable[str]) -> None:
    if lines := [f"  - {printable(line)}" for line in dict.fromkeys(differences)]:
        print(title, *lines, sep="\n", flush=True)
