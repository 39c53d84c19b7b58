"""Accept a regression, so that `report` no longer lists it as open. The reason is kept in the history.

examples:
  crossrig accept 1a2b3c4d --reason "The bounds checks are worth it"
  crossrig accept 1a2b3c4d --series "resnet50-*" --reason "It trades speed for accuracy"
"""

import argparse
from collections.abc import Sequence
from fnmatch import fnmatchcase

from crossrig.api import Commits, Plugins, UsageError, suggest
from crossrig_tasks.benchmark.history.annotations import Acceptance
from crossrig_tasks.benchmark.history.location import HistoryLocation, add_history

_FEWEST_DIGITS = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("commit", metavar="COMMIT", help="its commit, or any of its suspects")
    parser.add_argument("--reason", required=True, metavar="TEXT")
    parser.add_argument("--series", action="append", metavar="PATTERN", help="only those of this name; may be repeated")
    parser.add_argument("--branch", metavar="REF", help="as for `report`")
    add_history(parser)


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    if not arguments.reason.strip():
        raise UsageError("--reason is empty. Say why, for those who come across it later.")
    history = HistoryLocation(plugins, arguments.history)
    store, git = history.store(), Commits(history.root)
    from crossrig_tasks.benchmark.history.analysis import Analysis

    analysis, start = Analysis(store, git, arguments.branch), git.find(arguments.commit) or arguments.commit
    named = [commit for commit in analysis.commits if commit.startswith(start) and len(start) >= _FEWEST_DIGITS]
    if len(named) > 1:
        raise UsageError(f"{arguments.commit} is the start of several commits. Give more of it.")
    events = [event for event in analysis.events if event.is_open]
    if not (own := [event for event in events if {*named} & {*event.commits}]):
        known = ", ".join(event.commits[-1][:12] for event in events) or "none"
        raise UsageError(f"No open regression is laid at {arguments.commit}. Those that are open: {known}.")
    patterns = arguments.series or ["*"]
    names = {name for event in own for name in event.series}
    for pattern in (one for one in patterns if not any(_matches(name, [one]) for name in names)):
        raise UsageError(f'No series of that regression matches "{pattern}".{suggest(pattern, names)}')
    # A wider range that holds the commit too may have another culprit.
    fitting = (event for event in own if any(_matches(name, patterns) for name in event.series))
    changes = min(fitting, key=lambda event: len(event.commits)).changes
    wanted = {id(one) for one in changes if one.direction == "regressed" and _matches(one.name, patterns)}
    chosen = [one for judged in analysis.judged.values() for one in judged if id(one.told) in wanted]
    if not chosen:
        raise UsageError("Those series have improved, and so there is nothing to accept.")
    # All its suspects, so that it stays accepted when more results narrow them.
    commits = list(dict.fromkeys(commit for one in chosen for commit in one.told.commits))
    store.annotate(Acceptance(commits=commits, series=[one.key for one in chosen], reason=arguments.reason.strip()))
    print(f"Accepted at {named[0][:12]}, for {len(chosen)} series.")
    return 0


def _matches(name: str, patterns: Sequence[str]) -> bool:
    """A name may have brackets, which a pattern would take for a set."""
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)
