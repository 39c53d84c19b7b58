"""Run tasks, and what they depend on. Arguments after "--" go to the selected tasks' commands.

examples:
  crossrig run //libs/math:build
  crossrig run //... --kind test --affected origin/main --keep-going
  crossrig run :unit --watch -- -k parse
"""

import argparse
import sys
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, get_args

from crossrig.cancel import Cancel
from crossrig.cli import reports
from crossrig.cli.main import INTERRUPTED
from crossrig.cli.selectors import add_selectors, argument, folder_in, selection_of
from crossrig.cli.signals import cancel_on_signals
from crossrig.config.fields import parse_count
from crossrig.errors import UsageError
from crossrig.files.lookahead import Lookahead
from crossrig.graph.selection import Selection
from crossrig.plugins.loading import Plugins
from crossrig.remote.settings import add_remote_cache, remote_cache_of
from crossrig.root import find_root
from crossrig.running.events import Outcome
from crossrig.running.options import Options
from crossrig.running.run import Run
from crossrig.terminal.listener import Logs, Terminal
from crossrig.terminal.report import Report
from crossrig.terminal.style import Style
from crossrig.workspace import Workspace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selectors(parser, required=True)
    add_placing(parser)
    add = parser.add_argument
    add("-k", "--keep-going", action="store_true", help="after a failure, run all that does not depend on it")
    add("--force", action="store_true", help="run the selected tasks even if they are cached")
    add("--resume", action="store_true", help="keep the samples that the last run took of each unchanged benchmark")
    add("--no-skip", action="store_true", help="fail if a task is skipped for want of hardware or a tool")
    add("--logs", choices=get_args(Logs), default="selected", help="whose logs to show (default: selected)")
    reports.add_reports(parser)
    add("-n", "--dry-run", action="store_true", help="only say what would run, and why")
    add("-w", "--watch", action="store_true", help="stay, and rerun what each change affects")
    add("-i", "--interactive", action="store_true", help="give the one selected task the terminal, as for --pdb")
    parser.set_defaults(passed=[])


def add_placing(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-j", "--jobs", type=argument(parse_count), metavar="CPUS", help="CPUs to share out (default: all)")
    add("--executor", default="auto", help="where tasks that have an image run (default: auto)")
    add("--require-pinned", action="store_true", help="refuse a local image or a venv")
    add("--sandbox", action="store_true", help="hide from each task the files that it does not declare")
    add_remote_cache(parser)


def placing_of(arguments: argparse.Namespace, **more: Any) -> Options:
    """From the arguments of `add_placing`."""
    same = {name: getattr(arguments, name) for name in ("executor", "sandbox", "require_pinned")}
    return Options(cpus=arguments.jobs, remote=remote_cache_of(arguments), **same, **more)


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    root = find_root(Path.cwd())
    workspace, selection = _load(arguments, plugins, root, folder_in(root), arguments.ahead)
    if arguments.dry_run:
        from crossrig.cli.explain import dry_run

        for other in ("watch", "interactive", *reports.OPTIONS):
            if getattr(arguments, other):
                print(f"--{other} has no effect in a dry run.", file=sys.stderr)
        return dry_run(workspace, selection, _options(arguments))
    with cancel_on_signals() as cancel:
        if arguments.watch:
            from crossrig.changes.watching import Watcher

            # --affected chooses only the first run. After that, any change to a selected task counts.
            patterns = argparse.Namespace(**vars(arguments) | {"affected": None})
            load = partial(_load, patterns, plugins, workspace.root, folder_in(workspace.root))
            watcher = Watcher(workspace.root, load, cancel, partial(print, flush=True))
            watcher.run(partial(_perform, arguments, cancel), selection.chosen)
        outcomes = _perform(arguments, cancel, workspace, selection)
    if arguments.no_skip and any(outcome.status == "skipped" for outcome in outcomes):
        print("Tasks were skipped, which --no-skip makes a failure.", file=sys.stderr)
    return exit_status(outcomes, cancel, no_skip=arguments.no_skip)


def exit_status(outcomes: Iterable[Outcome], cancel: Cancel, *, no_skip: bool) -> int:
    if cancel.requested:
        return INTERRUPTED
    return int(any(outcome.status == "failed" or (no_skip and outcome.status == "skipped") for outcome in outcomes))


def _load(
    arguments: argparse.Namespace, plugins: Plugins, root: Path, folder: str, ahead: Lookahead | None = None
) -> tuple[Workspace, Selection]:
    workspace = Workspace(root, plugins, ahead)
    selection = selection_of(arguments, workspace, folder).with_arguments(arguments.passed)
    if arguments.interactive and len(selection.chosen) > 1:
        raise UsageError(f"--interactive is for one task. Name one: {', '.join(sorted(selection.chosen)[:8])}")
    return workspace, selection


def _options(arguments: argparse.Namespace) -> Options:
    same = ("force", "keep_going", "interactive", "resume")
    return placing_of(arguments, **{name: getattr(arguments, name) for name in same})


def _perform(
    arguments: argparse.Namespace, cancel: Cancel, workspace: Workspace, selection: Selection
) -> list[Outcome]:
    repeated = [] if arguments.executor == "auto" else ["--executor", arguments.executor]
    repeated += ["--sandbox"] if arguments.sandbox else []
    report = Report(workspace.root, workspace.targets, Style(sys.stdout), repeated, arguments.passed)
    files = reports.Reports(workspace, selection, arguments)
    with closing(Terminal(sys.stdout, report, arguments.logs, lent=arguments.interactive)) as terminal:
        run = Run(workspace, selection, _options(arguments), [terminal, *files.listeners], cancel)
        outcomes = run.perform()
    files.finish(outcomes, run.steps.values())
    return outcomes
