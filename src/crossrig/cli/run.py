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
from crossrig.files.atomic import make_ignored_folder
from crossrig.plugins.loading import Plugins
from crossrig.running.events import Listener, Outcome
from crossrig.running.run import Options, Run
from crossrig.running.summary import SummaryWriter
from crossrig.terminal.listener import Logs, Terminal
from crossrig.terminal.report import Report
from crossrig.terminal.style import Style

JUNIT = "build/results/junit.xml"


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
    add("--junit", type=Path, metavar="FILE", help=f"the tests' merged report (default: {JUNIT})")
    add("-i", "--interactive", action="store_true", help="give the one selected task the terminal, as for --pdb")
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    workspace = open_workspace(plugins)
    selection = selection_of(arguments, workspace).with_arguments(arguments.passed)
    if arguments.interactive and len(selection.chosen) > 1:
        raise UsageError(f"--interactive is for one task. Name one: {', '.join(sorted(selection.chosen)[:8])}")
    for option in ("summary", "junit"):
        if path := getattr(arguments, option):
            _check_writable(f"--{option}", path)
    options = Options(
        cpus=arguments.jobs,
        executor=arguments.executor,
        force=arguments.force,
        keep_going=arguments.keep_going,
        require_pinned=arguments.require_pinned,
        interactive=arguments.interactive,
    )
    repeated = [] if options.executor == "auto" else ["--executor", options.executor]
    report = Report(workspace.root, workspace.targets, Style(sys.stdout), repeated, arguments.passed)
    with (
        closing(Terminal(sys.stdout, report, arguments.logs, lent=arguments.interactive)) as terminal,
        cancel_on_signals() as cancel,
    ):
        listeners: list[Listener] = [terminal]
        if summary := arguments.summary:
            listeners.append(SummaryWriter(summary, workspace.git.commit(), had_arguments=bool(arguments.passed)))
        run = Run(workspace, selection, options, listeners, cancel)
        outcomes = run.perform()
        _write_junit(workspace.root, arguments.junit, outcomes)
    for path in filter(None, (summary, arguments.junit)):
        relative = os.path.relpath(path.resolve(), workspace.root)
        if any(relative in step.inputs for step in run.steps.values()):
            print(f"{path} is an input of some tasks, so they are never cached. Have git ignore it.", file=sys.stderr)
    if arguments.no_skip and any(outcome.status == "skipped" for outcome in outcomes):
        print("Tasks were skipped, which --no-skip makes a failure.", file=sys.stderr)
    return exit_status(outcomes, cancel, no_skip=arguments.no_skip)


def exit_status(outcomes: Iterable[Outcome], cancel: Cancel, *, no_skip: bool) -> int:
    if cancel.requested:
        return INTERRUPTED
    return int(any(outcome.status == "failed" or (no_skip and outcome.status == "skipped") for outcome in outcomes))


def _write_junit(root: Path, path: Path | None, outcomes: Iterable[Outcome]) -> None:
    tests = [found for found in outcomes if found.kind == "test" and (found.selected or found.status != "cached")]
    if path or any(outcome.selected for outcome in tests):
        from crossrig.protocol.junit import write_merged

        if path is None:
            path = root / JUNIT
            make_ignored_folder(path.parent)
        write_merged(path, root, tests)


def _check_writable(option: str, path: Path) -> None:
    if path.exists() and not path.is_file():
        raise UsageError(f"{option} needs a file's name, and {path} is not a file.")
    folder = next(above for above in path.absolute().parents if above.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UsageError(f"{option} {path}: {folder} is not a folder that you can write to.")
