"""Make a dashboard of a history: one HTML file that opens from disk and needs no network.

examples:
  crossrig report
  crossrig report --history s3://bucket/benchmarks --branch origin/main --output site/index.html
"""

import argparse
from pathlib import Path

from crossrig.api import (
    Commits,
    Plugins,
    UsageError,
    check_writable,
    format_count,
    make_ignored_folder,
    relative_to_cwd,
    write_atomically,
)
from crossrig_tasks.benchmark.history.location import HistoryLocation, add_history
from crossrig_tasks.benchmark.results.records import FOLDER

_USUAL = f"{FOLDER}/dashboard.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_history(parser)
    parser.add_argument("--branch", metavar="REF", help="only the commits that lead to this (default: all, by date)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"(default: {_USUAL})")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    history = HistoryLocation(plugins, arguments.history)
    store, repository, path = history.store(), Commits(history.root), arguments.output or history.root / _USUAL
    from crossrig_tasks.benchmark.dashboard.chart_data import commits_of, never_timed, series_in
    from crossrig_tasks.benchmark.dashboard.page import commit_url_of, page

    check_writable("--output", path)
    order = repository.ancestry(repository.require(arguments.branch, "--branch"))[::-1] if arguments.branch else None
    names = store.names()
    published = store.read(name for commit in order or names for name in names.get(commit, ()))
    commits = commits_of(published, order)
    if not (series := series_in(published, commits)):
        raise UsageError(f"{history.location} has no results{f' of {arguments.branch}' if order else ''} to draw.")
    if not arguments.output:
        make_ignored_folder(path.parent)
    commit_url = history.settings.commit_url or commit_url_of(repository.origin())
    write_atomically(path, page(commits, series, never_timed(published, commits), commit_url).encode())
    print(f"{len(series)} series over {format_count(len(commits), 'commit')}: {relative_to_cwd(path)}")
    return 0
