"""Make a dashboard of a history: one HTML file that opens from disk and needs no network.

It also prints what needs attention: open regressions, failures, and then improvements and what has been mended.

examples:
  crossrig report
  crossrig report --history s3://bucket/benchmarks --branch origin/main --output site/index.html
"""

import argparse
import shlex
from pathlib import Path

from crossrig.api import (
    Commits,
    Plugins,
    check_writable,
    format_count,
    make_ignored_folder,
    relative_to_cwd,
    write_atomically,
)
from crossrig_tasks.benchmark.dashboard.page import commit_url_of, page
from crossrig_tasks.benchmark.history.location import HistoryLocation, add_history, require_extra
from crossrig_tasks.benchmark.results.records import FOLDER
from crossrig_tasks.benchmark.verdicts.output import check_output, print_json

_USUAL = f"{FOLDER}/dashboard.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_history(parser)
    parser.add_argument("--branch", metavar="REF", help="only the commits that lead to this (default: all, by date)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=f"(default: {_USUAL})")
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="also write the list, for CI's summary")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    history = HistoryLocation(plugins, arguments.history)
    store = None if history.unstarted else history.store()
    git, path = Commits(history.root), arguments.output or history.root / _USUAL
    require_extra()
    from crossrig_tasks.benchmark.dashboard import summary
    from crossrig_tasks.benchmark.dashboard.page_data import page_data
    from crossrig_tasks.benchmark.history.analysis import Analysis

    check_writable("--output", path)
    check_output(arguments)
    options = [f"--history={arguments.history}"] if arguments.history else []
    analysis = Analysis(store, git, arguments.branch, options)
    if not arguments.output:
        make_ignored_folder(path.parent)
    accepting = shlex.join([*options, *([f"--branch={arguments.branch}"] if arguments.branch else [])])
    commit_url = history.settings.commit_url or commit_url_of(git.origin())
    write_atomically(path, page(page_data(analysis, commit_url, accepting)).encode())
    if arguments.markdown:
        write_atomically(arguments.markdown, summary.as_markdown(analysis).encode())
    extent = f"{len(analysis.timeline.series)} series over {format_count(len(analysis.timeline.commits), 'commit')}"
    if arguments.json:
        print_json(summary.as_json(analysis))
    else:
        print(f"{summary.as_text(analysis)}{extent}: {relative_to_cwd(path)}")
    return 0
