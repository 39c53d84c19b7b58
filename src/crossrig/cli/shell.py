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

from crossrig.arguments.run_options import add_mode
from crossrig.arguments.selectors import current_folder
from crossrig.arguments.terminal_task import only_task, run_with_terminal
from crossrig.engine.options import RunOptions
from crossrig.graph.selection import Selection, select
from crossrig.graph.workspace import Workspace, open_workspace
from crossrig.plugins.loading import Plugins
from crossrig.running.step import Step

_PROMPT = ("sh", "-c", "if command -v bash >/dev/null; then exec bash --norc; else exec sh; fi")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", metavar="LABEL")
    add_mode(parser)
    parser.add_argument("--executor", default="auto", help="as for run (default: auto)")
    parser.add_argument("--require-pinned", action="store_true", help="refuse a local image or a venv")
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    workspace = open_workspace(plugins, arguments.mode)
    selection = select(workspace, [arguments.label], folder=current_folder(workspace.root))
    options = RunOptions(executor=arguments.executor, require_pinned=arguments.require_pinned)
    return open_shell(workspace, selection, options, arguments.passed)


def open_shell(workspace: Workspace, selection: Selection, options: RunOptions, command: Sequence[str]) -> int:
    only_task(selection)
    prompt = {"PS1": "(crossrig) $PWD $ ", "TERM": os.environ.get("TERM", "dumb")}
    return run_with_terminal(workspace, selection, options, command or _PROMPT, {} if command else prompt, _announce)


def _announce(step: Step) -> None:
    assert step.environment
    run = step.task.run
    print(f"{step.task.label} runs in: {step.environment.description}", file=sys.stderr)
    print(f"Its command:\n  {run.strip() if isinstance(run, str) else shlex.join(run)}", file=sys.stderr)
