"""Embed each live range of a C file with the trained encoder, and print a line of JSON for each.

The encoder is trained first, unless it is in the cache. Arguments after "--" go to clang.

examples:
  crossrig embed src/parser.c > parser.jsonl
  crossrig embed src/parser.c -- -Iinclude -DNDEBUG
"""

import argparse
import os
import sys
from contextlib import closing
from pathlib import Path

from crossrig import UsageError
from crossrig.cli.run import add_placing, exit_status, placing_of
from crossrig.cli.selectors import folder_in
from crossrig.cli.signals import cancel_on_signals
from crossrig.graph.selection import select
from crossrig.plugins.loading import Plugins
from crossrig.root import find_root
from crossrig.running.run import Run
from crossrig.terminal.listener import Terminal
from crossrig.terminal.report import Report
from crossrig.terminal.style import Style
from crossrig.workspace import Workspace
from crossrig_tasks.training.compile_commands import Unit, from_root, rebased
from crossrig_tasks.training.encoder import EMBEDDING, embeddings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--target", default="x86", help="where the encoder is trained and run (default: x86)")
    add_placing(parser)
    parser.set_defaults(passed=[])


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    root = find_root(Path.cwd())
    folder = folder_in(root)
    source = from_root(root, folder, arguments.file)
    if not os.path.isfile(arguments.file):
        raise UsageError(f"{arguments.file} is not a file.")
    if os.path.isabs(source):
        raise UsageError(f"{arguments.file} is outside the workspace, where a task cannot read it. Copy it in.")
    unit = Unit(source, tuple(rebased(root, folder, arguments.passed)))
    workspace, lines = Workspace(root, plugins, amended={EMBEDDING: unit}), embeddings(arguments.target)
    if lines.label not in workspace.plan.tasks:
        raise UsageError(
            f'There is no encoder for "{arguments.target}". It needs "live_ranges" in registry.yaml, and x86 or cuda.'
        )
    report = Report(root, workspace.targets, Style(sys.stderr), options=None)
    with cancel_on_signals() as cancel, closing(Terminal(sys.stderr, report, "failed")) as terminal:
        run = Run(workspace, select(workspace, [lines.label]), placing_of(arguments), [terminal], cancel)
        status = exit_status(run.perform(), cancel, no_skip=True)
    if not status:
        sys.stdout.write((root / lines.path).read_text("utf-8"))
    return status
