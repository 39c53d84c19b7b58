"""The entry points of one group, read straight from the installed distributions.

`importlib.metadata` takes as long to import and scan with as all of a small cached run.
"""

import importlib
import os
import sys
from functools import reduce
from typing import NamedTuple


class EntryPoint(NamedTuple):
    value: str
    """`module`, or `module:attribute`."""
    built_in: bool = False
    """Whether it comes with crossrig."""

    def load(self) -> object:
        module, _, attributes = self.value.partition("[")[0].partition(":")
        return reduce(getattr, filter(None, attributes.strip().split(".")), importlib.import_module(module.strip()))


def find_entry_points(group: str) -> dict[str, EntryPoint]:
    """The installed entry points of a group, by name. Of two with one name, the earlier on `sys.path` counts."""
    found: dict[str, EntryPoint] = {}
    for folder in sys.path:
        for name in sorted(os.listdir(folder or ".")) if os.access(f"{folder or '.'}/", os.R_OK) else ():
            path = os.path.join(folder, name, "entry_points.txt")
            if name.endswith((".dist-info", ".egg-info")) and os.path.isfile(path):
                ours = name.partition("-")[0] == "crossrig"
                found = {key: EntryPoint(value, ours) for key, value in _section(path, f"[{group}]").items()} | found
    return dict(sorted(found.items()))


def _section(path: str, heading: str) -> dict[str, str]:
    found, current = {}, ""
    with open(path, encoding="utf-8") as lines:
        for line in map(str.strip, lines):
            if line.startswith("["):
                current = line
            elif current == heading and "=" in line and not line.startswith(("#", ";")):
                name, _, value = line.partition("=")
                found[name.strip()] = value.strip()
    return found
