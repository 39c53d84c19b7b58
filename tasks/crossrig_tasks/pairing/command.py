"""Compare two sides by running them in randomly ordered pairs, until each benchmark is decided.

The sides are a commit and your work tree, two variants or compile configs, or two toolchains.

examples:
  crossrig ab --base origin/main //libs/...
  crossrig ab --variants default tuned //models:resnet50-b1 --preset x86
  nox -s benchmark-x86 -- --toolchains iree mine --budget 10m
"""

import argparse
from contextlib import ExitStack

import msgspec

from crossrig import UsageError
from crossrig.checkouts import borrowed_folder
from crossrig.cli.main import INTERRUPTED
from crossrig.cli.selectors import add_selectors, folder_in, open_workspace
from crossrig.cli.signals import cancel_on_signals
from crossrig.commits import Commits
from crossrig.plugins.loading import Plugins
from crossrig_tasks.pairing.rounds import add_effort, measure
from crossrig_tasks.pairing.sides import Side, chosen_benchmarks, match_commits, side_at
from crossrig_tasks.pairing.variants import match_toolchains, match_variants
from crossrig_tasks.verdicts import output
from crossrig_tasks.verdicts.records import Verdict, Verdicts
from crossrig_tasks.verdicts.thresholds import Thresholds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selectors(parser, required=True)
    side = parser.add_mutually_exclusive_group(required=True).add_argument
    side("--base", metavar="REF", help="this commit, against the work tree")
    side("--variants", nargs=2, metavar=("BASE", "HEAD"), help="two compile configs, run configs or matrix values")
    side("--toolchains", nargs=2, metavar=("BASE", "HEAD"), help="two toolchains, with each model's flags")
    output.add_judging(parser)
    output.add_markdown(parser)
    add_effort(parser)
    parser.add_argument("--no-skip", action="store_true", help="fail if a benchmark is skipped")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    output.check_output(arguments)
    workspace = open_workspace(plugins)
    folder, commits, commit = folder_in(workspace.root), Commits(workspace.root), None
    labels = chosen_benchmarks(arguments, workspace, folder)
    thresholds = Thresholds(workspace, arguments.threshold)
    thresholds.check()
    with cancel_on_signals() as cancel, ExitStack() as held:
        if arguments.base is not None:
            commit = commits.require(arguments.base, "--base")
            base = side_at("base", workspace, commit, held.enter_context(borrowed_folder(workspace.root)))
            sides = match_commits(base, Side("head", workspace), labels, arguments, folder)
            names = commits.describe(commit), f"the work tree at {(commits.find('HEAD') or '')[:12]}"
        else:
            names = arguments.variants or arguments.toolchains
            if names[0] == names[1]:
                raise UsageError("The two sides are the same. For code against itself, pass --base HEAD.")
            sides = (match_variants if arguments.variants else match_toolchains)(workspace, labels, *names)
        verdicts, warnings = measure(sides, arguments, cancel, thresholds.rule)

    def completed(one: Verdict) -> Verdict:
        threshold = thresholds.limit(one.subject).share_of(one.base) if one.base else None
        return msgspec.structs.replace(one, threshold=threshold, base_commit=commit)

    report = Verdicts(base=names[0], head=names[1], benchmarks=list(map(completed, verdicts)), warnings=warnings)
    status = output.deliver(report, arguments)
    if not arguments.passed:  # They may have left series out.
        thresholds.check((one.subject for one in verdicts if one.head), (one.subject for one in verdicts))
    skipped = arguments.no_skip and any(one.skipped for one in verdicts)
    return INTERRUPTED if cancel.requested else status or int(skipped)
