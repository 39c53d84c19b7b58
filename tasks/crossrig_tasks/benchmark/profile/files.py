"""Writing a benchmark's flame graph and its speedscope file."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from crossrig.api import hash_text, make_ignored_folder, write_atomically, write_json
from crossrig_tasks.benchmark.profile.flame_graph import flame_graph
from crossrig_tasks.benchmark.profile.recording import Stack
from crossrig_tasks.benchmark.profile.speedscope import speedscope
from crossrig_tasks.program_api.profiles import Frame

FOLDER = "build/profiles"
_NO_VIEWER = 'A flame graph needs an extra: pip install "crossrig[profile]"'
_LONGEST_NAME = 100


class ProfileFiles(NamedTuple):
    """Relative to the root."""

    flame_graph: str | None
    speedscope: str | None
    notes: Sequence[str] = ()


def write_files(
    root: Path, title: str, sides: Mapping[str, Mapping[Stack, float]], unit: str, causing: Collection[Frame] = ()
) -> ProfileFiles:
    name = re.sub(r"[^\w@+,-]+", "-", title, flags=re.ASCII)[:_LONGEST_NAME].strip("-")
    name += "" if name == title else f"-{hash_text(title)[:6]}"
    stem = f"{FOLDER}/{name}{'.diff' if len(sides) > 1 else ''}"
    try:
        make_ignored_folder(root / FOLDER)
        write_json(root / f"{stem}.speedscope.json", speedscope(title, sides, unit))
        if not (page := flame_graph(title, sides, unit, causing)):
            return ProfileFiles(None, f"{stem}.speedscope.json", [_NO_VIEWER])
        write_atomically(root / f"{stem}.html", page.encode())
    except OSError as error:
        return ProfileFiles(None, None, [f"The flame graph cannot be written to {FOLDER}: {error.strerror}"])
    return ProfileFiles(f"{stem}.html", f"{stem}.speedscope.json")
