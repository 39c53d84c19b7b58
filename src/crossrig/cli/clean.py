"""Remove the outputs and build trees of the selected tasks, in every mode, and those that no task declares any more.

A file that crossrig did not make, or that you have edited, is kept and named. The cache is left as it is.

examples:
  crossrig clean --dry-run
  crossrig clean //libs/math:build
  crossrig clean --stale
"""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import closing

from crossrig.arguments.selectors import add_selectors, selection_of
from crossrig.arguments.signals import cancel_on_signals
from crossrig.cleaning.cleaner import Cleaner
from crossrig.cleaning.removal import Removal
from crossrig.graph.workspace import Workspace, open_workspace
from crossrig.model.errors import UsageError
from crossrig.model.units import format_count, format_size
from crossrig.plugins.loading import Plugins
from crossrig.report.terminal.style import escape_controls

_SELECTORS = ("patterns", "kind", "target", "device", "preset", "filter", "shard", "affected")
_MOST_KEPT = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selectors(parser)
    parser.add_argument("--stale", action="store_true", help="remove only what no task declares any more")
    parser.add_argument("-n", "--dry-run", action="store_true", help="only say what would be removed")
    parser.add_argument("-v", "--verbose", action="store_true", help="name every file")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    workspace = open_workspace(plugins)
    cleaner = Cleaner(workspace, _chosen(arguments, workspace))
    removed, kept = ("would remove", "would keep  ") if arguments.dry_run else ("removed", "kept   ")
    sizes: list[int] = []
    with cancel_on_signals() as cancel, closing(cleaner):
        for removal in cleaner.clean(cancel, lambda text: print(text, file=sys.stderr), dry=arguments.dry_run):
            sizes += removal.files.values()
            for line in _lines(removal, removed, kept, verbose=arguments.verbose):
                print(escape_controls(line), flush=True)
    total = f"{removed.capitalize()} {format_count(len(sizes), 'file')}, {format_size(sum(sizes))}."
    print(total if sizes else "Nothing to remove.")
    return 0


def _chosen(arguments: argparse.Namespace, workspace: Workspace) -> frozenset[str]:
    selects = any(getattr(arguments, name) for name in _SELECTORS)
    if arguments.stale and selects:
        raise UsageError("--stale is for the whole workspace, so it selects no tasks.")
    if arguments.stale or (not selects and all(task.manual for task in workspace.plan.tasks.values())):
        return frozenset()
    return selection_of(arguments, workspace).chosen


def _lines(removal: Removal, removed: str, kept: str, *, verbose: bool) -> Iterator[str]:
    whose = f"{'stale, from' if removal.stale else 'of'} {removal.owner}"
    if verbose or (len(removal.files) == 1 and not removal.folder):
        yield from (f"{removed}  {path} ({whose})" for path in sorted(removal.files))
    elif removal.files:
        place = removal.folder or os.path.commonpath(list(removal.files)) or "."
        yield f"{removed}  {format_count(len(removal.files), 'file')} in {place} ({whose})"
    named = sorted(removal.kept)[: None if verbose else _MOST_KEPT]
    yield from (f"{kept}  {path}: {removal.kept[path]}" for path in named)
    if more := len(removal.kept) - len(named):
        yield f"{kept}  {more} more, which --verbose names"
