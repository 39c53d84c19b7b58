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
from crossrig.arguments.selectors import current_folder
from crossrig.arguments.signals import cancel_on_signals
from crossrig.cli.shell import open_shell
from crossrig.config.root import find_root
from crossrig.engine.options import RunOptions
from crossrig.files.removal import remove_path
from crossrig.graph.checkouts import workspace_at
from crossrig.graph.selection import Selection
from crossrig.graph.workspace import Workspace
from crossrig.model.errors import UsageError
from crossrig.model.events import Event, RunFinished
from crossrig.plugins.loading import Plugins
from crossrig.report.summary import Summary, read_summary
from crossrig.report.terminal.listener import Terminal
from crossrig.report.terminal.style import printable
from crossrig.repro.differences import found_by_running, known_beforehand
from crossrig.repro.recorded_run import failed_labels, recorded_executor, select_recorded
from crossrig.running.run import exit_status, run_tasks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("label", nargs="?", metavar="LABEL", help="(default: the tasks that failed)")
    parser.add_argument("--executor", help="(default: as the recorded run)")
    parser.add_argument("--shell", action="store_true", help="open a prompt where the task would run")
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    summary, root = read_summary(arguments.file), find_root(Path.cwd())
    if summary.commit is None:
        raise UsageError(f"{arguments.file} names no commit: its run was not in a git repository with one.")
    if not arguments.label and not failed_labels(summary):
        example = printable(next(reversed(summary.by_label), "LABEL"))
        raise UsageError(f"Nothing failed in {arguments.file}. Name the task to run, such as {example}")
    checkouts = machine.cache_folder() / "repro"
    checkouts.mkdir(parents=True, exist_ok=True)
    checkout, keep = Path(tempfile.mkdtemp(prefix=f"{summary.commit[:12]}-", dir=checkouts)), False
    try:
        workspace = workspace_at(root, plugins, summary.commit, checkout, mode=summary.mode)
        selection = select_recorded(workspace, summary, arguments.label, current_folder(root))
        options = RunOptions(
            executor=arguments.executor or recorded_executor(workspace, selection, summary),
            force=True,
            keep_going=True,
            recorded={environment.name: environment for environment in summary.environments},
        )
        print(f"Checked out {summary.commit[:12]} in {workspace.root}")
        _list("What cannot be the same here:", known_beforehand(summary, selection, os.environ))
        if arguments.shell:
            keep = True  # It may hold the user's experiments.
            status = open_shell(workspace, selection, options, arguments.passed)
        else:
            status = _rerun(workspace, selection.with_arguments(arguments.passed), summary, options)
            keep = status == 1 or any(selection.tasks[label].kind == "benchmark" for label in selection.chosen)
    finally:
        if not keep:
            remove_path(checkout)
    if keep:
        print(f"The checkout stays until you delete it: {checkout}")
    if status == 1 and not arguments.shell:
        executor = ["--executor", arguments.executor] if arguments.executor else []
        command = ["crossrig", "repro", str(arguments.file), min(selection.chosen), *executor, "--shell"]
        print(f"For a prompt where it runs:\n  {shlex.join(command)}")
    return status


def _rerun(workspace: Workspace, selection: Selection, summary: Summary, options: RunOptions) -> int:
    endings: list[RunFinished] = []

    def hear(event: Event) -> None:
        if isinstance(event, RunFinished):
            endings.append(event)

    with closing(Terminal(sys.stdout, workspace)) as terminal, cancel_on_signals() as cancel:
        outcomes = run_tasks(workspace, selection, options, [terminal, hear], cancel)
    _list("What else was different:", found_by_running(summary, endings[0]))
    for outcome in outcomes:
        if outcome.selected and (entry := summary.by_label.get(outcome.label)):
            keys = ""
            if entry.key and outcome.key:
                keys = f", with {'the same' if entry.key == outcome.key else 'other'} inputs, variables and environment"
            print(f"{outcome.label}: {printable(entry.status)} there, {outcome.status} here{keys}.")
    # A task that was skipped has not been reproduced.
    return exit_status(outcomes, cancel, no_skip=True)


def _list(title: str, differences: Iterable[str]) -> None:
    if lines := [f"  - {printable(line)}" for line in dict.fromkeys(differences)]:
        print(title, *lines, sep="\n", flush=True)
