"""Plan a CI run: which jobs run and why, and a matrix whose entries each have a device, a shard and a command.

The rules are "ci" in registry.yaml. With $GITHUB_OUTPUT and $GITHUB_STEP_SUMMARY set, it writes those too.

examples:
  crossrig matrix //... --kind test --affected origin/main
  crossrig matrix --preset large --device c2-standard-16 --shards c2-standard-16=2,default=1 --json
  crossrig matrix --event pull_request.json --prepare
"""

import argparse
import json
import sys
from collections.abc import Collection
from pathlib import Path

from crossrig.arguments.selectors import add_selectors, selection_of
from crossrig.arguments.values import argument_type
from crossrig.ci import github_outputs
from crossrig.ci.directives import require_known
from crossrig.ci.durations import Durations
from crossrig.ci.github_event import GitHubEvent, read_event
from crossrig.ci.groups import Grouping
from crossrig.ci.job_selection import JobSelector
from crossrig.ci.plan import CiPlan, make_ci_plan
from crossrig.ci.rule_checks import device_names, read_rules
from crossrig.ci.rules import DEFAULT
from crossrig.config.fields import parse_count
from crossrig.graph.workspace import open_workspace
from crossrig.model.errors import UsageError
from crossrig.plugins.loading import Plugins
from crossrig.report.terminal.style import align_columns


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_selectors(parser)
    add = parser.add_argument
    add("--event", type=Path, metavar="FILE", help="what started the run (default: $GITHUB_EVENT_PATH)")
    add("--shards", type=argument_type(_parse_shards), default={}, metavar="COUNTS", help="such as phone=2,default=1")
    add("--durations", type=Path, action="append", default=[], metavar="PATH", help="run summaries, or a folder")
    add("--prepare", action="store_true", help="add an entry that first builds what the others need, for a bundle")
    add("--hosted-only", action="store_true", help="leave out what needs a self-hosted runner")
    add("--json", action="store_true", help="print the matrix, and give the reasons on standard error")


def main(arguments: argparse.Namespace, plugins: Plugins) -> int:
    if arguments.shard or arguments.as_shard:
        raise UsageError("The matrix makes its own shards. Say how many with --shards.")
    workspace, event = open_workspace(plugins), read_event(arguments.event)
    rules = read_rules(workspace)
    require_known("--shards", "device", arguments.shards, {DEFAULT, *device_names(workspace)})

    def select(presets: Collection[str], devices: Collection[str]) -> Collection[str]:
        changes = {"preset": presets, "device": arguments.device or devices, "affected": None}
        return selection_of(argparse.Namespace(**vars(arguments) | changes), workspace).chosen

    presets = [name for text in arguments.preset for name in text.replace(",", " ").split()]
    narrowed = presets or any(getattr(arguments, name) for name in ("patterns", "kind", "target", "device", "filter"))
    selector = JobSelector(workspace, rules, event, arguments.affected)
    plan = make_ci_plan(
        workspace,
        selector.decide(select, presets, everything=not narrowed),
        Grouping(workspace.plan.tasks, rules, Durations(workspace, arguments.durations)),
        rules.shards | arguments.shards,
        prepare=arguments.prepare,
        hosted_only=_why_hosted_only(arguments, event),
        writes=bool(event and event.on_main),
        base=selector.base,
    )
    github_outputs.write_outputs(plan)
    github_outputs.write_summary(plan, warnings := [*selector.warnings, *plan.warnings])
    for text in warnings:
        print(f"warning: {text}", file=sys.stderr)
    _show(plan, as_json=arguments.json)
    return 0


def _why_hosted_only(arguments: argparse.Namespace, event: GitHubEvent | None) -> str | None:
    if event and event.pull_request and event.pull_request.from_fork:
        return "the pull request is from a fork"
    return "--hosted-only was given" if arguments.hosted_only else None


def _show(plan: CiPlan, *, as_json: bool) -> None:
    print(
        *align_columns([github_outputs.JOB_COLUMNS, *github_outputs.job_rows(plan)]),
        sep="\n",
        file=sys.stderr if as_json else sys.stdout,
    )
    if as_json:
        print(json.dumps(github_outputs.as_matrix(plan.entries), indent=2))
    elif plan.entries:
        print("", *align_columns([github_outputs.ENTRY_COLUMNS, *github_outputs.entry_rows(plan)]), "", sep="\n")
        print("--json gives each entry's labels and command.")
    else:
        print("\nNo task is to run.")


def _parse_shards(text: str) -> dict[str, int]:
    try:
        pairs = (item.rpartition("=") for item in text.replace(",", " ").split())
        return {name or DEFAULT: parse_count(count) for name, _, count in pairs}
    except ValueError:
        raise ValueError("counts above zero, by device, as in phone=2,default=1") from None
