"""Judge stored results. Sizes and counts are compared exactly, and times against their history.

HEAD is a results file, or a folder of them. So is BASE, or else it is a git ref: each series then gets its nearest
published result, from the merge base backwards.

examples:
  crossrig compare before.json build/results/benchmark-results-local.json
  crossrig compare origin/main build/results --history s3://bucket/benchmarks --markdown comment.md
"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

from crossrig.api import FETCH_ADVICE, Commits, Plugins, UsageError
from crossrig_tasks.benchmark.compare.judge import Judge
from crossrig_tasks.benchmark.formats.result_format import result_formats
from crossrig_tasks.benchmark.history.baselines import Baselines, read_baselines
from crossrig_tasks.benchmark.history.location import HistoryLocation, add_history
from crossrig_tasks.benchmark.results.merging import load_merged, results_files
from crossrig_tasks.benchmark.results.records import Results
from crossrig_tasks.benchmark.results.series import DataPoint, SeriesKey, data_points
from crossrig_tasks.benchmark.verdicts import output
from crossrig_tasks.benchmark.verdicts.records import Verdicts
from crossrig_tasks.benchmark.verdicts.thresholds import Thresholds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", metavar="BASE")
    parser.add_argument("head", type=Path, metavar="HEAD")
    add_history(parser)
    output.add_verdict_options(parser)
    output.add_markdown(parser)


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    output.check_output(arguments)
    history, warnings = HistoryLocation(plugins, arguments.history), list[str]()
    commits, formats = Commits(history.root), result_formats(plugins)
    head = load_merged(arguments.head, formats, warnings.append)
    heads = _by_series(head)

    def past_from(commit: str | None) -> Baselines:
        return Baselines() if history.unstarted else read_baselines(history.store(), commits, commit, head)

    path, ref = Path(arguments.base), commits.find(arguments.base)
    if path.exists() and not (ref and path.is_dir() and not results_files(path)):
        base = load_merged(path, formats, warnings.append)
        bases, base_name = _as_on(_by_series(base), heads), _name(base, arguments.base, commits)
        past = past_from(commits.find(base[0].commit)) if history.location else Baselines()
    elif ref:
        start = commits.merge_base(ref, commits.find(head[0].commit) or "HEAD")
        past = past_from(start)
        bases = past.baselines(heads)
        used = {one.results.commit or "" for one in bases.values()} or {start}
        base_name = commits.describe(min(used)) if len(used) == 1 else f"results up to {commits.describe(start)}"
        if not bases:
            warnings.append(
                f"{history.location} has no results of these series at or before {start[:12]}. {FETCH_ADVICE}"
            )
        if any(one.results.dirty for one in bases.values()):
            warnings.append("Some baselines were measured with uncommitted changes.")
    else:
        raise UsageError(f'"{arguments.base}" is neither a file nor a commit that git knows here.')
    judge = Judge(Thresholds(history.workspace(), arguments.threshold, arguments.metric), past.series)
    verdicts = judge.verdicts(bases, heads)
    head_name = _name(head, str(arguments.head), commits)
    report = Verdicts(base=base_name, head=head_name, benchmarks=verdicts, warnings=[*warnings, *judge.warnings])
    return output.print_verdicts(report, arguments)


def _by_series(files: Iterable[Results]) -> dict[SeriesKey, DataPoint]:
    return {point.key: point for results in files for point in data_points(results)}


def _as_on(bases: dict[SeriesKey, DataPoint], heads: dict[SeriesKey, DataPoint]) -> dict[SeriesKey, DataPoint]:
    """Where each side has one device, they are compared whatever their names."""
    ours, theirs = ({key[2] for key in side} - {""} for side in (bases, heads))
    if len(ours) != 1 or len(theirs) != 1:
        return bases
    return {(given, metric, device and min(theirs)): one for (given, metric, device), one in bases.items()}


def _name(files: Sequence[Results], path: str, commits: Commits) -> str:
    if len({results.commit for results in files}) > 1:
        raise UsageError(f"{path} holds results of several commits. Name one file, or remove the older ones.")
    commit, dirty = files[0].commit, any(results.dirty for results in files)
    return f"{commits.describe(commit)}{', with changes' if dirty else ''}" if commit else path
