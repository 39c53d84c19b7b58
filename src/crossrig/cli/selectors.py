"""The arguments that choose tasks, shared by the commands that take them."""

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from crossrig.errors import UsageError, suggest
from crossrig.graph.selection import Selection, select
from crossrig.graph.task import KINDS
from crossrig.plugins.loading import Plugins
from crossrig.root import find_root
from crossrig.workspace import Workspace

T = TypeVar("T")


def add_selectors(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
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
    parser.add_argument("--shard", type=argument(_parse_shard), metavar="I/N", help="every Nth task; I is from 0")
    parser.add_argument("--affected", metavar="REF", help="only what has changed since this branch left REF")
    parser.add_argument("--exact", action="store_true", help="each pattern is one task's label, as `matrix` gives them")
    parser.add_argument("--as-shard", type=argument(_parse_shard), metavar="I/N", help="file the results as this shard")


def open_workspace(plugins: Plugins) -> Workspace:
    return Workspace(find_root(Path.cwd()), plugins)


def selection_of(arguments: argparse.Namespace, workspace: Workspace, folder: str | None = None) -> Selection:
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
    from crossrig.graph.exact import select_exactly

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
        folder=folder_in(workspace.root) if folder is None else folder,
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


def folder_in(root: Path) -> str:
    return "/".join(Path.cwd().relative_to(root).parts)


def argument(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Use one of the configuration's parsers for an option."""

    def convert(text: str) -> T:
        try:
            return parse(text)
        except ValueError as expected:
            raise argparse.ArgumentTypeError(f'must be {expected}, but is "{text}"') from None

    return convert
