"""The arguments that choose tasks, shared by the commands that take them."""

import argparse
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


def open_workspace(plugins: Plugins) -> Workspace:
    return Workspace(find_root(Path.cwd()), plugins)


def selection_of(arguments: argparse.Namespace, workspace: Workspace) -> Selection:
    for kind in arguments.kind:
        if kind not in KINDS:
            raise UsageError(f'There is no kind "{kind}".{suggest(kind, KINDS)}')
    patterns = arguments.patterns or ["//..."]
    return select(workspace, patterns, kinds=arguments.kind, targets=arguments.target, folder=folder_in(workspace))


def folder_in(workspace: Workspace) -> str:
    return "/".join(Path.cwd().relative_to(workspace.root).parts)


def argument(parse: Callable[[str], T]) -> Callable[[str], T]:
    """Use one of the configuration's parsers for an option."""

    def convert(text: str) -> T:
        try:
            return parse(text)
        except ValueError as expected:
            raise argparse.ArgumentTypeError(f'must be {expected}, but is "{text}"') from None

    return convert
