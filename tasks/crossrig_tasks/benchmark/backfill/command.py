"""Measure the past commits of a range, along its first parents, and publish each as it is done.

It takes both ends first, and then halves the gaps, so a run that is stopped has covered the whole range. Commits that
the history has already are skipped, so the same command goes on where it stopped.
Your checkout is not touched.

examples:
  crossrig backfill v1.0..main //libs/math:speed
  crossrig backfill v1.0..main //... --tags --budget 2h
"""

import argparse
import math
import sys
import time
from collections.abc import Collection
from contextlib import closing
from typing import TYPE_CHECKING

import msgspec

from crossrig.api import (
    Cancel,
    Commits,
    Event,
    Plugins,
    Table,
    Task,
    Terminal,
    UsageError,
    Workspace,
    add_run_options,
    add_selectors,
    argument_type,
    cancel_on_signals,
    current_folder,
    format_count,
    open_workspace,
    parse_duration,
    printable,
    remove_path,
    run_options_of,
    run_tasks,
    temporary_checkout_folder,
)
from crossrig_tasks.benchmark.ab.sides import chosen_benchmarks, counterparts, id_of, side_at
from crossrig_tasks.benchmark.backfill.order import coarse_first
from crossrig_tasks.benchmark.formats.result_format import result_formats
from crossrig_tasks.benchmark.history.location import HistoryLocation, add_history
from crossrig_tasks.benchmark.measure.counting import counting_tasks
from crossrig_tasks.benchmark.measure.measurement import selection_with
from crossrig_tasks.benchmark.results.load import read_results
from crossrig_tasks.benchmark.results.merging import results_files
from crossrig_tasks.benchmark.results.records import FOLDER, Results
from crossrig_tasks.benchmark.results.series import covers

if TYPE_CHECKING:
    from crossrig_tasks.benchmark.history.store import HistoryStore


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("range", metavar="RANGE", help="FIRST..LAST, with both ends; LAST may be left out for HEAD")
    add_selectors(parser, required=True)
    add("--tags", action="store_true", help="only the commits that have a tag")
    add("--budget", type=argument_type(parse_duration), metavar="TIME", help="start no commit after this long")
    add_history(parser)
    add_run_options(parser)
    parser.set_defaults(metric=())


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    if arguments.affected:
        raise UsageError("backfill takes no --affected. Name the benchmarks with a pattern.")
    own = open_workspace(plugins)
    git, labels = Commits(own.root), chosen_benchmarks(arguments, own, current_folder(own.root))
    commits, store = _commits(git, arguments), HistoryLocation(plugins, arguments.history).store(create=True)
    deadline, published, had, left = time.monotonic() + (arguments.budget or math.inf), 0, 0, 0
    with cancel_on_signals() as cancel, temporary_checkout_folder(own.root) as folder:
        for turn, commit in enumerate((commits[at] for at in coarse_first(len(commits))), 1):
            if not (wanted := _not_yet_measured(store, commit, own, labels)):
                had += 1
                continue
            if time.monotonic() > deadline:
                left += 1
                continue
            heading = printable(f"[{turn}/{len(commits)}] {git.describe(commit)}")
            print(heading, file=sys.stderr)
            try:
                past = side_at("", own, commit, folder, may_predate=True)
                files = _measure(past.workspace, own, wanted, arguments, cancel)
            except UsageError as problem:
                print(f"{heading} is skipped. {problem}")
                continue
            for results in files:
                store.publish(msgspec.structs.replace(results, commit=commit, dirty=False), git)
            published += 1
    rest = f" The history had {had} already." if had else ""
    rest += f" The budget left {left} for the next run." if left else ""
    print(f"Published {published} of {format_count(len(commits), 'commit')}.{rest}")
    return 0 if published or had or left else 1


def _commits(git: Commits, arguments: argparse.Namespace) -> list[str]:
    """The oldest first."""
    start, dots, end = arguments.range.partition("..")
    if not (start and dots) or end.startswith("."):
        raise UsageError(f'RANGE must be like "v1.0..main", but is "{arguments.range}".')
    first, last = git.require(start, "RANGE"), git.require(end or "HEAD", "RANGE")
    if git.merge_base(first, last) != first:
        raise UsageError(f'"{start}" must be an ancestor of "{end or "HEAD"}".')
    commits, tagged = [first, *reversed(git.first_parents(last, after=first))], git.tagged()
    if not (commits := [commit for commit in commits if commit in tagged or not arguments.tags]):
        raise UsageError(f"No commit of {arguments.range} has a tag.")
    return commits


def _not_yet_measured(store: "HistoryStore", commit: str, own: Workspace, labels: Collection[str]) -> list[str]:
    """One that failed there counts as measured."""
    files = [one.results for one in store.read(store.names(commit).get(commit, ())) if not one.results.dirty]

    def is_measured(task: Task) -> bool:
        # An emulator that stands in for a device has a name of its own.
        device = task.device.name if task.device else "local"
        entries = (
            one for results in files if results.device == device or results.emulated for one in results.benchmarks
        )
        return any(one.status in ("ran", "failed") and covers(id_of(task), one.id) for one in entries)

    return [label for label in labels if not is_measured(own.plan.tasks[label])]


def _measure(
    past: Workspace, own: Workspace, labels: Collection[str], arguments: argparse.Namespace, cancel: Cancel
) -> list[Results]:
    if not (theirs := list(filter(None, counterparts(labels, own, past).values()))):
        raise UsageError("It has none of these benchmarks.")
    counting = [label for timed, label in counting_tasks(past).items() if timed in theirs]
    remove_path(past.root / FOLDER)
    options = run_options_of(arguments, keep_going=True, own_paths=True, temporary=True)
    with closing(Terminal(sys.stderr, past, "failed")) as terminal:

        def show(event: Event) -> None:
            """A table's notes name files of the temporary checkout."""
            terminal(msgspec.structs.replace(event, notes=()) if isinstance(event, Table) else event)

        run_tasks(past, selection_with(past, [*theirs, *counting], ()), options, [show], cancel)
    cancel.check()
    files = (read_results(path, result_formats(past.plugins)) for path in results_files(past.root / FOLDER))
    if not (found := [results for results in files if not results.experimental]):
        raise UsageError("It gave no results that can be published.")
    return found
