"""Add results to a history. Publishing a file again changes nothing.

examples:
  crossrig publish --history s3://bucket/benchmarks
  crossrig publish old/google-benchmark.json --commit v1.2 --device ci-box --history ../history
"""

import argparse
from pathlib import Path

import msgspec

from crossrig import UsageError
from crossrig.cli.selectors import argument
from crossrig.commits import Commits
from crossrig.config.fields import matching
from crossrig.graph.labels import NAME
from crossrig.plugins.loading import Plugins
from crossrig_tasks.history.setting import Setting, add_history
from crossrig_tasks.results.merging import files_in
from crossrig_tasks.results.reading import read_results
from crossrig_tasks.results.records import FOLDER, Results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help=f"files, or folders of them (default: {FOLDER})")
    add_history(parser)
    add("--allow-dirty", action="store_true", help="also take results of a tree with uncommitted changes")
    add("--commit", metavar="REF", help="for files that name none")
    add("--device", type=argument(matching(NAME, "a name")), help="for files that name none")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    setting = Setting(plugins, arguments.history)
    commits = Commits(setting.root)
    given = arguments.paths or files_in(setting.root / FOLDER)
    files = {path: read_results(path) for one in given for path in (files_in(one) if one.is_dir() else [one])}
    # Every file is checked before any is published.
    wanted = {path: _ready(path, one, arguments, commits) for path, one in files.items() if not one.experimental}
    store = setting.store(create=True)
    from crossrig_tasks.history.store import Published

    for path, results in files.items():
        if path not in wanted:
            print(f"Left out {path}: {results.device} is experimental.")
            continue
        commit = wanted[path].commit or ""
        subject, time, depth = commits.facts(commit) or ("", None, 0)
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
