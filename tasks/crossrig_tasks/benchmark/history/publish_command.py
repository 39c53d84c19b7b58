"""Add results to a history. Publishing a file again changes nothing.

examples:
  crossrig publish --history s3://bucket/benchmarks
  crossrig publish old/google-benchmark.json --commit v1.2 --device ci-box --history ../history
"""

import argparse
from pathlib import Path

import msgspec

from crossrig.api import NAME_PATTERN, Commits, Plugins, UsageError, argument_type, matching
from crossrig_tasks.benchmark.formats.result_format import result_formats
from crossrig_tasks.benchmark.history.location import HistoryLocation, add_history
from crossrig_tasks.benchmark.results.load import read_results
from crossrig_tasks.benchmark.results.merging import files_in
from crossrig_tasks.benchmark.results.records import FOLDER, Results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help=f"files, or folders of them (default: {FOLDER})")
    add_history(parser)
    add("--allow-dirty", action="store_true", help="also take results of a tree with uncommitted changes")
    add("--commit", metavar="REF", help="for files that name none")
    add("--device", type=argument_type(matching(NAME_PATTERN, "a name")), help="for files that name none")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    history = HistoryLocation(plugins, arguments.history)
    commits = Commits(history.root)
    given = arguments.paths or files_in(history.root / FOLDER)
    paths = [path for one in given for path in (files_in(one) if one.is_dir() else [one])]
    files = {path: read_results(path, result_formats(plugins)) for path in paths}
    # Every file is checked before any is published.
    wanted = {path: _ready(path, one, arguments, commits) for path, one in files.items() if not one.experimental}
    store = history.store(create=True)
    from crossrig_tasks.benchmark.history.store import Published

    for path, results in files.items():
        if path not in wanted:
            print(f"Left out {path}: {results.device} is experimental.")
            continue
        commit = wanted[path].commit or ""
        subject, time, depth = commits.info(commit) or ("", None, 0)
        new = store.add(Published(subject=subject, commit_time=time, commit_depth=depth, results=wanted[path]))
        print(f"{'Published' if new else 'Already there:'} {path}, of {commit[:12]} on {wanted[path].device}.")
    return 0


def _ready(path: Path, results: Results, arguments: argparse.Namespace, commits: Commits) -> Results:
    if arguments.commit:
        commit = commits.require(arguments.commit, "--commit")
        if results.commit not in (None, commit):
            raise UsageError(f"{path} is of the commit {results.commit}, and not of {arguments.commit}.")
        results = msgspec.structs.replace(results, commit=commit, dirty=results.dirty and bool(results.commit))
    if results.device == "unknown" and arguments.device:
        results = msgspec.structs.replace(results, device=arguments.device)
    if not results.commit:
        raise UsageError(f"{path} names no commit. Say which it measured, with --commit.")
    if results.dirty and not arguments.allow_dirty:
        raise UsageError(
            f"{path} was measured with uncommitted changes, so it is not a result of {results.commit[:12]}.\n"
            "Commit them and measure again, or pass --allow-dirty. Nothing was published."
        )
    return results
