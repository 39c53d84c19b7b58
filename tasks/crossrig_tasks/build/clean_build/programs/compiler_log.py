"""What the compilers have done in a build: its commands and its warnings."""

from __future__ import annotations

import marshal
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from crossrig_tasks.build.clean_build.programs.compiler import LOG

_WARNING = re.compile(r"^([^\s:][^:\n]*)((?::\d+)*): warning: (.*)", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_MOST_SHOWN = 3


class Step(NamedTuple):
    folder: str
    words: list[str]
    sources: list[str]
    output: str
    said: bytes
    reads: list[str] | None
    """The workspace's files among them, as absolute paths. None if they are not known."""
    reused: bool

    def path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.folder, name))


def read_steps(store: Path) -> list[Step]:
    """In the order in which they ended."""
    steps = []
    with open(store / LOG, "rb") as log:
        while True:
            try:
                steps.append(Step(*marshal.load(log)))
            except (EOFError, ValueError, TypeError):
                return steps


def latest(steps: Iterable[Step]) -> list[Step]:
    """Without those that have since been done again, and in an order that does not depend on timing."""
    return sorted(
        {(step.folder, *step.sources, step.output): step for step in steps}.values(), key=lambda step: step[:4]
    )


def show_warnings(steps: Iterable[Step], original: Callable[[str], str]) -> None:
    """crossrig shows these whenever it uses the result. `original` gives the user's file for one in the tree."""
    warnings = list(dict.fromkeys(_warnings(steps, original)))
    for warning in warnings[:_MOST_SHOWN]:
        print("crossrig warning:", warning)
    if more := warnings[_MOST_SHOWN:]:
        print(*more, f"crossrig warning: and {len(more)} more, in its log.", sep="\n")


def _warnings(steps: Iterable[Step], original: Callable[[str], str]) -> Iterator[str]:
    root = os.path.join(os.environ["CROSSRIG_ROOT"], "")
    for step in steps:
        for name, place, text in _WARNING.findall(_COLOUR.sub("", step.said.decode(errors="replace"))):
            yield f"{original(step.path(name)).removeprefix(root) if place else name}{place}: {text}"
