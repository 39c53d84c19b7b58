"""The entry points of one group, read straight from the installed distributions.

`importlib.metadata` takes as long to import and scan with as all of a small cached run.
"""

import importlib
import os
import sys
from functools import reduce


def find_entry_points(group: str) -> dict[str, str]:
    """From each name to `module` or `module:attribute`. Of two with one name, the earlier on `sys.path` counts."""
    found: dict[str, str] = {}
    for folder in sys.path:
        for name in sorted(os.listdir(folder or ".")) if os.access(f"{folder or '.'}/", os.R_OK) else ():
            path = os.path.join(folder, name, "entry_points.txt")
            if name.endswith((".dist-info", ".egg-info")) and os.path.isfile(path):
                found = _section(path, f"[{group}]") | found
    return dict(sorted(found.items()))


def load_entry_point(value: str) -> object:
    module, _, attributes = value.partition("[")[0].partition(":")
    return reduce(getattr, filter(None, attributes.strip().split(".")), importlib.import_module(module.strip()))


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
