"""Run tasks, and what they depend on. Arguments after "--" go to the selected tasks' commands.

examples:
  crossrig run //libs/math:build
  crossrig run //... --kind test --affected origin/main --keep-going
  crossrig run :unit --watch -- -k parse
  crossrig run :build --mode debug --test parser --debug
"""

import argparse
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import get_args

from crossrig.arguments.run_options import add_mode, add_run_options, add_wrappers, run_options_of
from crossrig.arguments.selectors import add_selectors, current_folder, selection_of
from crossrig.arguments.signals import cancel_on_signals
from crossrig.arguments.values import check_writable
from crossrig.cli.fast_path import FastPath
from crossrig.cli.fast_path_recorder import FastPathRecorder
from crossrig.config.root import find_root
from crossrig.engine.options import RunOptions
from crossrig.files.snapshot import Snapshot
from crossrig.graph.selection import Selection
from crossrig.graph.task_options import with_options
from crossrig.graph.workspace import Workspace
from crossrig.model.cancel import Cancel
from crossrig.model.errors import UsageError
from crossrig.model.events import Listener, Outcome, Status
from crossrig.model.task_options import TaskOptions
from crossrig.plugins.loading import Plugins
from crossrig.report.files import JUNIT, ReportFiles
from crossrig.report.terminal.listener import Logs, Terminal
from crossrig.report.terminal.messages import Rerun
from crossrig.running.run import exit_status, run_for_results

_REPORTS = ("summary", "junit", "trace")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selectors(parser, required=True)
    add_run_options(parser)
    add_mode(parser)
    add = parser.add_argument
    add("-k", "--keep-going", action="store_true", help="after a failure, run all that does not depend on it")
    add("--force", action="store_true", help="run the selected tasks even if they are cached")
    add("--resume", action="store_true", help="keep the samples that the last run took of each unchanged benchmark")
    add("--no-skip", action="store_true", help="fail if a task is skipped for want of hardware or a tool")
    add("--logs", choices=get_args(Logs), default="selected", help="whose logs to show (default: selected)")
    add("--summary", type=Path, metavar="FILE", help="write each task's outcome as JSON")
    add("--junit", type=Path, metavar="FILE", help=f"the tests' merged report (default: {JUNIT})")
    add("--trace", type=Path, metavar="FILE", help="write a Chrome trace, with the critical path")
    add("-n", "--dry-run", action="store_true", help="only say what would run, and why")
    add("-w", "--watch", action="store_true", help="stay, and rerun what each change affects")
    add("-i", "--interactive", action="store_true", help="give the one selected task the terminal, as for --pdb")
    add("--test", metavar="NAME", help="run only the test of this name")
    add_wrappers(parser, "a test's programs")
    add("--audit", action="store_true", help="run the selected tasks, and list the files that they read undeclared")
    add("--fix", action="store_true", help="let the selected format and lint checks change files")
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    _refuse_conflicts(arguments)
    arguments.interactive |= arguments.debug
    root = find_root(Path.cwd())
    fast_path: FastPath | None = getattr(arguments, "fast_path", None)
    workspace, selection = _load(
        arguments, plugins, root, current_folder(root), fast_path.snapshot if fast_path else None
    )
    if arguments.dry_run:
        from crossrig.cli.explain import dry_run

        for other in ("watch", "interactive", *_REPORTS):
            if getattr(arguments, other):
                print(f"--{other} has no effect in a dry run.", file=sys.stderr)
        return dry_run(workspace, selection, _options(arguments))
    with cancel_on_signals() as cancel:
        if arguments.watch:
            from crossrig.changes.watch import Watcher

            # --affected chooses only the first run. After that, any change to a selected task counts.
            patterns = argparse.Namespace(**vars(arguments) | {"affected": None})
            load = partial(_load, patterns, plugins, workspace.root, current_folder(workspace.root))
            watcher = Watcher(workspace.root, load, cancel, partial(print, flush=True))
            watcher.run(partial(_run, arguments, cancel), selection.chosen)
        outcomes = _run(arguments, cancel, workspace, selection, fast_path)
    if arguments.test and all(outcome.status == Status.SKIPPED for outcome in outcomes if outcome.selected):
        print(f'No test "{arguments.test}" has run.', file=sys.stderr)
        return 1
    if arguments.no_skip and any(outcome.status == Status.SKIPPED for outcome in outcomes):
        print("Tasks were skipped, which --no-skip makes a failure.", file=sys.stderr)
    return exit_status(outcomes, cancel, no_skip=arguments.no_skip)


def _refuse_conflicts(arguments: argparse.Namespace) -> None:
    for other in ("sandbox", "test", "under", "debug"):
        if arguments.fix and getattr(arguments, other):
            raise UsageError(f"--fix cannot be given with --{other}.")
    if arguments.audit and (arguments.sandbox or arguments.debug or arguments.watch or arguments.executor == "dask"):
        raise UsageError("--audit cannot be given with --sandbox, --debug, --watch or --executor dask.")
    if arguments.fix and arguments.executor == "dask":
        raise UsageError("--fix changes this checkout's files, so it cannot run on a cluster.")


def _load(
    arguments: argparse.Namespace, plugins: Plugins, root: Path, folder: str, snapshot: Snapshot | None = None
) -> tuple[Workspace, Selection]:
    workspace = Workspace(root, plugins, snapshot, mode=arguments.mode, for_a_run=True)
    options = TaskOptions(arguments.test, arguments.under, arguments.debug, arguments.fix)
    selection = with_options(workspace, selection_of(arguments, workspace, folder), options)
    selection = selection.with_arguments(arguments.passed)
    if arguments.audit:
        from crossrig.audit.tasks import with_audit

        selection = with_audit(workspace, selection)
    if arguments.interactive and len(selection.chosen) > 1:
        flag = "--debug" if arguments.debug else "--interactive"
        raise UsageError(f"{flag} is for one task. Name one: {', '.join(sorted(selection.chosen)[:8])}")
    return workspace, selection


def _options(arguments: argparse.Namespace) -> RunOptions:
    same = ("force", "keep_going", "interactive", "resume")
    return run_options_of(arguments, **{name: getattr(arguments, name) for name in same})


def _run(
    arguments: argparse.Namespace,
    cancel: Cancel,
    workspace: Workspace,
    selection: Selection,
    fast_path: FastPath | None = None,
) -> list[Outcome]:
    repeated = [] if arguments.executor == "auto" else ["--executor", arguments.executor]
    repeated += ["--sandbox"] if arguments.sandbox else []
    repeated += [
        word
        for name in ("mode", "test", "under")
        if (value := getattr(arguments, name))
        for word in (f"--{name}", value)
    ]
    paths = {name: path for name in _REPORTS if (path := getattr(arguments, name))}
    for name, path in paths.items():
        check_writable(f"--{name}", path)
    files = ReportFiles(
        workspace, selection, paths, had_arguments=bool(arguments.passed or arguments.test or arguments.under)
    )
    rerun = Rerun(repeated, arguments.passed)
    show = partial(Terminal, workspace=workspace, logs=arguments.logs, rerun=rerun, interactive=arguments.interactive)
    # The fast path writes no report that was asked for, and does not ask git what has changed.
    recorders = (
        [FastPathRecorder(fast_path, workspace, show)] if fast_path and not paths and arguments.affected is None else []
    )
    with closing(show(sys.stdout)) as terminal:
        listeners: list[Listener] = [terminal, *files.listeners, *recorders]
        results = run_for_results(workspace, selection, _options(arguments), listeners, cancel)
    files.finish(results)
    for recorder in recorders:
        recorder.save()
    if arguments.audit and not cancel.requested:
        from crossrig.audit.findings import report_findings

        report_findings(workspace, results)
    return [result.outcome for result in results]
