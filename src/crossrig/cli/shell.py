"""Open a prompt where a task runs: in its image, with its mounts, variables and folder.

What it depends on is run or restored first. After "--", a command runs there in place of the prompt.

examples:
  crossrig shell //libs/math:cross@board
  crossrig shell :build -- cc --version
"""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import closing

from crossrig.cli.main import INTERRUPTED
from crossrig.cli.selectors import folder_in, open_workspace
from crossrig.cli.signals import cancel_on_signals
from crossrig.errors import UsageError
from crossrig.graph.selection import Selection, select
from crossrig.plugins.loading import Plugins
from crossrig.running.batch import Batch
from crossrig.running.events import Event
from crossrig.running.options import Options
from crossrig.running.run import Run
from crossrig.terminal.listener import Terminal
from crossrig.terminal.report import Report
from crossrig.terminal.style import Style
from crossrig.workspace import Workspace

_PROMPT = ("sh", "-c", "if command -v bash >/dev/null; then exec bash --norc; else exec sh; fi")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", metavar="LABEL")
    parser.add_argument("--executor", default="auto", help="as for run (default: auto)")
    parser.add_argument("--require-pinned", action="store_true", help="refuse a local image or a venv")
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    workspace = open_workspace(plugins)
    selection = select(workspace, [arguments.label], folder=folder_in(workspace.root))
    options = Options(executor=arguments.executor, require_pinned=arguments.require_pinned)
    return open_shell(workspace, selection, options, arguments.passed)


def open_shell(workspace: Workspace, selection: Selection, options: Options, command: Sequence[str]) -> int:
    if len(selection.chosen) > 1:
        raise UsageError(f"That is several tasks. Name one: {', '.join(sorted(selection.chosen)[:8])}")
    report = Report(workspace.root, workspace.targets, Style(sys.stderr))
    statuses: list[int] = []

    def hear(event: Event) -> None:
        if not statuses:
            terminal(event)

    def enter(batch: Batch) -> None:
        (step,) = batch.steps
        if step.outcome or not step.environment:
            return
        statuses.append(1)
        terminal.close()
        run = step.task.run
        print(f"{step.task.label} runs in: {step.environment.description}", file=sys.stderr)
        print(f"Its command:\n  {run.strip() if isinstance(run, str) else shlex.join(run)}", file=sys.stderr)
        prompt = {"PS1": "(crossrig) $PWD $ ", "TERM": os.environ.get("TERM", "dumb")}
        exit_ = batch.interact(step, command or _PROMPT, {} if command else prompt)
        if exit_.code is None:
            print(f"It {exit_.problem}.", file=sys.stderr)
        statuses[0] = 1 if exit_.code is None else exit_.code

    with closing(Terminal(sys.stderr, report, "failed")) as terminal, cancel_on_signals() as cancel:
        Run(workspace, selection, options, [hear], cancel).perform(take_over=enter)
    return statuses[0] if statuses else INTERRUPTED if cancel.requested else 1
