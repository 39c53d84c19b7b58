"""The arguments that choose tasks, shared by the commands that take them."""

import argparse
import re
import sys
from pathlib import Path

from crossrig.arguments.values import argument_type
from crossrig.graph.selection import Selection, select
from crossrig.graph.workspace import Workspace
from crossrig.model.errors import UsageError, suggest
from crossrig.model.task import KINDS


def add_selectors(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    """Add the patterns and filters of `crossrig run`, such as `--kind` and `--affected`."""
    parser.add_argument(
        "patterns",
        metavar="PATTERN",
        nargs="+" if required else "*",
        help="such as //libs/math:build, :build, //libs/... or //...:build" + ("" if required else " (default: //...)"),
    )
    parser.add_argument("--kind", action="append", default=[], help=f"only this kind: {', '.join(KINDS)}")
    parser.add_argument("--target", action="append", default=[], help="only tasks for this target")
    parser.add_argument("--device", action="append", default=[], help="only tasks that run on this device")
    parser.add_argument("--preset", action="append", default=[], help="only this preset's tasks, manual ones too")
    parser.add_argument("--filter", action="append", default=[], metavar="TEXT", help="only labels that hold this")
    parser.add_argument("--shard", type=argument_type(_parse_shard), metavar="I/N", help="every Nth task; I is from 0")
    parser.add_argument("--affected", metavar="REF", help="only what has changed since this branch left REF")
    parser.add_argument("--exact", action="store_true", help="each pattern is one task's label, as `matrix` gives them")
    parser.add_argument(
        "--as-shard", type=argument_type(_parse_shard), metavar="I/N", help="file the results as this shard"
    )


def selection_of(arguments: argparse.Namespace, workspace: Workspace, folder: str | None = None) -> Selection:
    """From the arguments of `add_selectors`. `folder` is where they were typed; by default, the current folder."""
    if arguments.shard and arguments.as_shard:
        raise UsageError("--shard chooses a shard's tasks, and --as-shard is for those already chosen. Give one.")
    for kind in arguments.kind:
        if kind not in KINDS:
            raise UsageError(f'There is no kind "{kind}".{suggest(kind, KINDS)}')
    selection = _exactly(arguments, workspace) if arguments.exact else _by_patterns(arguments, workspace, folder)
    if arguments.affected is not None:
        selection = _affected(workspace, selection, arguments.affected)
    if arguments.as_shard:
        return Selection(selection.chosen, selection.tasks, dict.fromkeys(selection.chosen, arguments.as_shard))
    return selection.shard(*arguments.shard) if arguments.shard else selection


def _exactly(arguments: argparse.Namespace, workspace: Workspace) -> Selection:
    from crossrig.graph.exact_labels import select_exactly

    if given := [name for name in ("kind", "target", "device", "preset", "filter") if getattr(arguments, name)]:
        raise UsageError(f"--exact names each task, so it takes no --{given[0]}.")
    return select_exactly(workspace.plan.tasks, arguments.patterns)


def _by_patterns(arguments: argparse.Namespace, workspace: Workspace, folder: str | None) -> Selection:
    return select(
        workspace,
        arguments.patterns or ["//..."],
        kinds=arguments.kind,
        targets=arguments.target,
        devices=arguments.device,
        presets=arguments.preset,
        names=arguments.filter,
        folder=current_folder(workspace.root) if folder is None else folder,
        may_be_empty=arguments.affected is not None,
    )


def _affected(workspace: Workspace, selection: Selection, ref: str) -> Selection:
    from crossrig.changes.affected import affected_by

    selection = selection.narrowed(affected_by(workspace, ref, lambda text: print(f"warning: {text}", file=sys.stderr)))
    if not selection.chosen:
        print(f"Nothing that was selected has changed since {ref}.", file=sys.stderr)
    return selection


def _parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text)
    if not found or int(found[1]) >= int(found[2]):
        raise ValueError("a shard's index, from 0, and their number, as in 0/2 and 1/2")
    return int(found[1]), int(found[2])


def current_folder(root: Path) -> str:
    """The current folder, relative to a workspace's root."""
    return "/".join(Path.cwd().relative_to(root).parts)
