"""Run tasks, and what they depend on. Arguments after "--" go to the selected tasks' commands.

examples:
  crossrig run //libs/math:build
  crossrig run //... --kind test --target x86 --keep-going
  crossrig run :unit -- -k parse
"""

import argparse
import os
import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import get_args

from crossrig.cancel import Cancel
from crossrig.cli.main import INTERRUPTED
from crossrig.cli.selectors import add_selectors, argument, open_workspace, selection_of
from crossrig.cli.signals import cancel_on_signals
from crossrig.config.fields import parse_count
from crossrig.errors import UsageError
from crossrig.plugins.loading import Plugins
from crossrig.running.events import Listener, Outcome
from crossrig.running.run import Options, Run
from crossrig.running.summary import SummaryWriter
from crossrig.terminal.listener import Logs, Terminal
from crossrig.terminal.report import Report
from crossrig.terminal.style import Style


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selectors(parser, required=True)
    add = parser.add_argument
    add("-j", "--jobs", type=argument(parse_count), metavar="CPUS", help="CPUs to share out (default: all)")
    add("--executor", default="auto", help="where tasks that have an image run (default: auto)")
    add("--require-pinned", action="store_true", help="refuse a local image or a venv")
    add("-k", "--keep-going", action="store_true", help="after a failure, run all that does not depend on it")
    add("--force", action="store_true", help="run the selected tasks even if they are cached")
    add("--no-skip", action="store_true", help="fail if a task is skipped for want of hardware or a tool")
    add("--logs", choices=get_args(Logs), default="selected", help="whose logs to show (default: selected)")
    add("--summary", type=Path, metavar="FILE", help="write each task's outcome to a JSON file")
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    workspace = open_workspace(plugins)
    selection = selection_of(arguments, workspace).with_arguments(arguments.passed)
    options = Options(
        cpus=arguments.jobs,
        executor=arguments.executor,
        force=arguments.force,
        keep_going=arguments.keep_going,
        require_pinned=arguments.require_pinned,
    )
    repeated = [] if options.executor == "auto" else ["--executor", options.executor]
    report = Report(workspace.root, workspace.targets, Style(sys.stdout), repeated, arguments.passed)
    with closing(Terminal(sys.stdout, report, arguments.logs)) as terminal, cancel_on_signals() as cancel:
        listeners: list[Listener] = [terminal]
        if summary := arguments.summary:
            _check_writable(summary)
            listeners.append(SummaryWriter(summary, workspace.git.commit(), had_arguments=bool(arguments.passed)))
        run = Run(workspace, selection, options, listeners, cancel)
        outcomes = run.perform()
    if summary and any(
        os.path.relpath(summary.resolve(), workspace.root) in step.inputs for step in run.steps.values()
    ):
        print(f"{summary} is an input of some tasks, so they are never cached. Have git ignore it.", file=sys.stderr)
    if arguments.no_skip and any(outcome.status == "skipped" for outcome in outcomes):
        print("Tasks were skipped, which --no-skip makes a failure.", file=sys.stderr)
    return exit_status(outcomes, cancel, no_skip=arguments.no_skip)


def exit_status(outcomes: Iterable[Outcome], cancel: Cancel, *, no_skip: bool) -> int:
    if cancel.requested:
        return INTERRUPTED
    return int(any(outcome.status == "failed" or (no_skip and outcome.status == "skipped") for outcome in outcomes))


def _check_writable(summary: Path) -> None:
    if summary.exists() and not summary.is_file():
        raise UsageError(f"--summary needs a file's name, and {summary} is not a file.")
    folder = next(above for above in summary.absolute().parents if above.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UsageError(f"--summary {summary}: {folder} is not a folder that you can write to.")
