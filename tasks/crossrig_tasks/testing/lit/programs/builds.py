"""The builds among a suite's dependencies, laid out in scratch from their outputs, wherever those were made."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

_ORIGIN = ".built-in.json"
_CONFIG = re.compile(r"lit\.(.*\.)?cfg(\.py)?")
# LLVM's configure_lit_site_cfg() writes paths so, relative to the file.
_RELATIVE = re.compile(r'\bpath\(r"(\.[^"]*)"\)')


class Build:
    def __init__(self, outputs: Path, folder: Path, inputs: Sequence[Path]) -> None:
        self.outputs, self.folder = outputs, folder
        self.origin = json.loads((outputs / _ORIGIN).read_bytes())
        self.files = [path.relative_to(outputs) for path in inputs if path.is_relative_to(outputs)]

    def lay_out(self, places: dict[str, str]) -> None:
        """`places` leads from the paths in its lit configuration to today's."""
        for name in self.files:
            path, copy = self.outputs / name, self.folder / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            if _CONFIG.fullmatch(name.name):
                text = relocated(os.fsdecode(path.read_bytes()), Path(self.origin["tree"], name).parent, places)
                copy.write_bytes(os.fsencode(text))
            elif os.access(path, os.X_OK) or path.suffix == ".a" or not path.is_file():
                copy.symlink_to(path)
            else:
                shutil.copy(path, copy)  # Tests may write to these.

    def program_folders(self) -> Iterator[Path]:
        for name in sorted(self.files, key=lambda name: (name.parts[0] == "install", len(name.parts))):
            if "_deps" not in name.parts and ".so" not in name.suffixes and os.access(self.outputs / name, os.X_OK):
                yield self.folder / name.parent


def lay_out_builds(inputs: Sequence[Path], scratch: Path) -> list[Build]:
    found = (path.parent for path in inputs if path.name == _ORIGIN)
    builds = [Build(outputs, scratch / f"build-{at}", inputs) for at, outputs in enumerate(found, 1)]
    trees = {build.origin["tree"]: str(build.folder) for build in builds}
    for build in builds:
        build.lay_out({build.origin["root"]: os.environ["CROSSRIG_ROOT"], **trees})
    return builds


def relocated(text: str, folder: Path, places: dict[str, str]) -> str:
    """`folder` is where the file was generated."""
    text = _RELATIVE.sub(lambda found: f'path(r"{os.path.normpath(folder / found[1])}")', text)
    starts = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    return re.sub(rf"(?:(?<=-[IL])|(?<![\w.-]))({starts})(?![\w.-])", lambda found: places[found[1]], text)
