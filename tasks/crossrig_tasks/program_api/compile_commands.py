"""A build's compilation database, with paths that are right wherever its outputs have been restored."""

from __future__ import annotations

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

COMMANDS = "compile_commands.json"
ORIGIN = ".built-in.json"
"""Beside it among the outputs. Its "root" and "tree" are the workspace and the build tree, as the build saw them."""


def relocated_commands(outputs: Path, root: str) -> list[dict[str, Any]]:
    """The commands among a build's outputs, each with `directory`, `arguments` and an absolute `file`.

    Sources are under `root`. The outputs stand for the build tree, which may be absent or hold another build.
    """
    origin = json.loads((outputs / ORIGIN).read_bytes())
    places = {origin["tree"]: os.path.abspath(outputs), origin["root"]: root}
    # A whole path, or the start of one, which may follow an option as in -I/path.
    old = re.compile(rf"""(^-[A-Za-z]+|^|[=,:;"'@ ])({"|".join(map(re.escape, places))})(?=$|[/=,:;"' ])""")

    def moved(word: str) -> str:
        return old.sub(lambda found: found[1] + places[found[2]], word) if "/" in word else word

    commands = []
    for entry in json.loads(os.fsdecode((outputs / COMMANDS).read_bytes())):
        words = entry.get("arguments") or _split(entry["command"])
        # A path that leads out of the tree, as Meson's do, would lead elsewhere from the outputs.
        words = [_anchored(word, entry["directory"]) if "../" in word else word for word in words]
        file = os.path.normpath(os.path.join(entry["directory"], entry["file"]))
        commands.append(
            {"directory": moved(entry["directory"]), "file": moved(file), "arguments": [*map(moved, words)]}
        )
    return commands


def _split(command: str) -> list[str]:
    """shlex is slow, so it gets only the words that need it."""
    words = re.findall(r"""(?:[^\s"'\\]+|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+""", command)
    return [shlex.split(word)[0] if "\\" in word or '"' in word or "'" in word else word for word in words]


def _anchored(word: str, folder: str) -> str:
    found = re.fullmatch(r"(-[A-Za-z]+|@|)(\.\./.*)", word)
    return found[1] + os.path.normpath(os.path.join(folder, found[2])) if found else word
