"""Add results to a history, or the JSON of `ab` or `bisect`. Publishing a file again changes nothing.

examples:
  crossrig publish --history s3://bucket/benchmarks
  crossrig publish old/google-benchmark.json --commit v1.2 --device ci-box --history ../history
"""

import argparse
import json
from contextlib import suppress
from pathlib import Path

import msgspec

from crossrig.api import NAME_PATTERN, Commits, Plugins, UsageError, argument_type, matching, read_at_most
from crossrig_tasks.benchmark.formats.result_format import result_formats
from crossrig_tasks.benchmark.history.annotations import are_verdicts, verdicts_to_publish
from crossrig_tasks.benchmark.history.location import HistoryLocation, add_history
from crossrig_tasks.benchmark.results.load import MAX_BYTES, read_results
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
    contents = {path: _json_in(path) for path in paths}
    verdicts = {
        path: verdicts_to_publish(one, commits, str(path)) for path, one in contents.items() if are_verdicts(one)
    }
    files = {path: read_results(path, result_formats(plugins)) for path in paths if path not in verdicts}
    # Every file is checked before any is published.
    wanted = {path: _ready(path, one, arguments, commits) for path, one in files.items() if not one.experimental}
    store = history.store(create=True)
    for path, found in verdicts.items():
        print(f"{'Published' if store.annotate(found) else 'Already there:'} {path}, of {found.commits[-1][:12]}.")
    for path, results in files.items():
        if path not in wanted:
            print(f"Left out {path}: {results.device} is experimental.")
            continue
        commit, new = wanted[path].commit or "", store.publish(wanted[path], commits)
        print(f"{'Published' if new else 'Already there:'} {path}, of {commit[:12]} on {wanted[path].device}.")
    return 0


def _json_in(path: Path) -> object:
    """What is not JSON is left to the readers of results."""
    with suppress(OSError, ValueError, RecursionError):
        return json.loads(read_at_most(path, MAX_BYTES) or b"")
    return None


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
