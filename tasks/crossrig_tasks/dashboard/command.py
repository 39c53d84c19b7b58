"""Make a dashboard of a history: one HTML file that opens from disk and needs no network.

examples:
  crossrig report
  crossrig report --history s3://bucket/benchmarks --branch origin/main --output site/index.html
"""

import argparse
from pathlib import Path

from crossrig import UsageError
from crossrig.cli.reports import check_writable
from crossrig.commits import Commits
from crossrig.files.atomic import make_ignored_folder, write_atomically
from crossrig.plugins.loading import Plugins
from crossrig.terminal.report import near
from crossrig.units import count
from crossrig_tasks.history.setting import Setting, add_history
from crossrig_tasks.results.records import FOLDER

_USUAL = f"{FOLDER}/dashboard.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_history(parser)
    parser.add_argument("--branch", metavar="REF", help="only the commits that lead to this (default: all, by date)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"(default: {_USUAL})")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    setting = Setting(plugins, arguments.history)
    store, repository, path = setting.store(), Commits(setting.root), arguments.output or setting.root / _USUAL
    from crossrig_tasks.dashboard.page import commit_url_of, page
    from crossrig_tasks.dashboard.series import commits_of, never_timed, series_in

    check_writable("--output", path)
    order = repository.ancestry(repository.require(arguments.branch, "--branch"))[::-1] if arguments.branch else None
    names = store.names()
    history = store.read(name for commit in order or names for name in names.get(commit, ()))
    commits = commits_of(history, order)
    if not (series := series_in(history, commits)):
        raise UsageError(f"{setting.location} has no results{f' of {arguments.branch}' if order else ''} to draw.")
    if not arguments.output:
        make_ignored_folder(path.parent)
    commit_url = setting.history.commit_url or commit_url_of(repository.origin())
    write_atomically(path, page(commits, series, never_timed(history, commits), commit_url).encode())
    print(f"{len(series)} series over {count(len(commits), 'commit')}: {near(path)}")
    return 0
