"""Telling the files that a check is for from the others that it may read, such as its dependencies'."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple


class Rule(NamedTuple):
    """One of a task's patterns, as the runner has parsed it."""

    text: str
    base: str
    rest: Sequence[str]
    negated: bool

    def covers(self, path: str) -> bool:
        prefix = os.path.join(self.base, "")
        return f"{path}/".startswith(prefix) and _matches(self.rest, [*filter(None, path[len(prefix) :].split("/"))])


def is_selected(rules: Sequence[Rule], path: str) -> bool:
    """The last rule that covers a path decides."""
    return next((not rule.negated for rule in reversed(rules) if rule.covers(path)), False)


def _matches(pattern: Sequence[str], names: Sequence[str]) -> bool:
    if not pattern or not names:
        return not pattern
    if pattern[0] == "**":
        return _matches(pattern[1:], names) or _matches(pattern, names[1:])
    return fnmatchcase(names[0], pattern[0].replace("[^", "[!")) and _matches(pattern[1:], names[1:])
