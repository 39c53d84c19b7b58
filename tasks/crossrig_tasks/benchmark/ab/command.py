"""Compare two sides by running them in turns or at once, until each benchmark is decided.

The sides are a commit and your work tree, two variants or compile configs, or two toolchains.

examples:
  crossrig ab --base origin/main //libs/...
  crossrig ab --base HEAD~ //libs/math:speed --method duet --threshold 1%
  crossrig ab --base HEAD~ //libs/math:speed --metric instructions
  crossrig ab --base origin/main //libs/math:speed --why
  crossrig ab --variants default tuned //models:resnet50-b1 --preset x86
  nox -s benchmark-x86 -- --toolchains iree mine --budget 10m
"""

import argparse
from contextlib import ExitStack

import msgspec

from crossrig.api import (
    INTERRUPTED,
    Commits,
    Plugins,
    UsageError,
    add_selectors,
    cancel_on_signals,
    current_folder,
    open_workspace,
    temporary_checkout_folder,
)
from crossrig_tasks.benchmark.ab.comparison import add_measuring_options, compare_sides
from crossrig_tasks.benchmark.ab.sides import Side, chosen_benchmarks, match_commits, side_at
from crossrig_tasks.benchmark.ab.variants import match_toolchains, match_variants
from crossrig_tasks.benchmark.ab.why import Explainer, add_why_options
from crossrig_tasks.benchmark.history.publishing import VerdictPublisher, add_publish
from crossrig_tasks.benchmark.profile.planning import check_profiler
from crossrig_tasks.benchmark.verdicts import output
from crossrig_tasks.benchmark.verdicts.records import Verdicts
from crossrig_tasks.benchmark.verdicts.thresholds import Thresholds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selectors(parser, required=True)
    side = parser.add_mutually_exclusive_group(required=True).add_argument
    side("--base", metavar="REF", help="this commit, against the work tree")
    side("--variants", nargs=2, metavar=("BASE", "HEAD"), help="two compile configs, run configs or matrix values")
    side("--toolchains", nargs=2, metavar=("BASE", "HEAD"), help="two toolchains, with each model's flags")
    output.add_verdict_options(parser)
    output.add_markdown(parser)
    add_measuring_options(parser)
    add_why_options(parser)
    add_publish(parser)
    parser.add_argument("--no-skip", action="store_true", help="fail if a benchmark is skipped")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    output.check_output(arguments)
    workspace = open_workspace(plugins, arguments.mode)
    folder, commits, commit = current_folder(workspace.root), Commits(workspace.root), None
    labels = chosen_benchmarks(arguments, workspace, folder)
    thresholds = Thresholds(workspace, arguments.threshold, arguments.metric)
    thresholds.check()
    check_profiler(workspace.plugins, arguments.profiler)
    checked_out = workspace.commit() if arguments.base else None
    head = checked_out.id if checked_out and not checked_out.dirty else None
    if arguments.publish and not head:
        raise UsageError("--publish needs --base, and a work tree with no uncommitted changes.")
    publisher = VerdictPublisher(arguments, plugins)
    with cancel_on_signals() as cancel, ExitStack() as held:
        if arguments.base is not None:
            commit = commits.require(arguments.base, "--base")
            base = side_at("base", workspace, commit, held.enter_context(temporary_checkout_folder(workspace.root)))
            sides = match_commits(base, Side("head", workspace), labels, arguments, folder)
            names = commits.describe(commit), f"the work tree at {(commits.find('HEAD') or '')[:12]}"
        else:
            names = arguments.variants or arguments.toolchains
            if names[0] == names[1]:
                raise UsageError("The two sides are the same. For code against itself, pass --base HEAD.")
            sides = (match_variants if arguments.variants else match_toolchains)(workspace, labels, *names)
        verdicts, warnings = compare_sides(sides, arguments, cancel, thresholds, thresholds.rule)
        if (arguments.why or arguments.why_all or arguments.profiler) and not cancel.requested:
            explainer = Explainer(sides, arguments, cancel, workspace.root)
            verdicts = explainer.explained(verdicts, everything=arguments.why_all)
    verdicts = [msgspec.structs.replace(one, base_commit=commit) for one in verdicts]
    report = Verdicts(
        base=names[0], head=names[1], benchmarks=verdicts, warnings=warnings, base_commit=commit, head_commit=head
    )
    status = output.print_verdicts(report, arguments, workspace.root)
    if not cancel.requested:
        publisher.publish(report)
    if not arguments.passed:  # They may have left series out.
        measured = ((one.subject, one.metric) for one in verdicts if one.head is not None or one.base is not None)
        thresholds.check(measured, (one.subject for one in verdicts))
    skipped = arguments.no_skip and any(one.skipped for one in verdicts)
    return INTERRUPTED if cancel.requested else status or int(skipped)
