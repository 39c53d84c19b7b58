"""The arguments that choose tasks, shared by the commands that take them."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from crossrig.errors import UsageError, suggest
from crossrig.graph.selection import Selection, select
from crossrig.graph.task import KINDS
from crossrig.plugins.loading import Plugins
from crossrig.workspace import Workspace, find_root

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
    parser.add_argument("--affected", metavar="REF", help="only what has changed since this branch left REF")


def open_workspace(plugins: Plugins) -> Workspace:
    return Workspace(find_root(Path.cwd()), plugins)


def selection_of(arguments: argparse.Namespace, workspace: Workspace, folder: str | None = None) -> Selection:
    for kind in arguments.kind:
        if kind not in KINDS:
            raise UsageError(f'There is no kind "{kind}".{suggest(kind, KINDS)}')
    patterns = arguments.patterns or ["//..."]
    ref = arguments.affected
    filters = {"kinds": arguments.kind, "targets": arguments.target, "devices": arguments.device}
    selection = select(
        workspace,
        patterns,
        **filters,
        folder=folder_in(workspace.root) if folder is None else folder,
        may_be_empty=ref is not None,
    )
    if ref is None:
        return selection
    from crossrig.changes.affected import affected_by

    selection = selection.narrowed(affected_by(workspace, ref, lambda text: print(f"warning: {text}", file=sys.stderr)))
    if not selection.chosen:
        print(f"Nothing that was selected has changed since {ref}.", file=sys.stderr)
    return selection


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
