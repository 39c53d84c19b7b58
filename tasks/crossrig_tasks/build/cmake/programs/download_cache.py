"""Archives that FetchContent and ExternalProject download by a pinned hash, shared between all build trees.

CMake downloads nothing if the archive is already in its place with the right hash, and replaces one that is not. So
archives are only put in those places, and a wrong guess or a damaged file costs no more than a download.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from crossrig_tasks.build.cmake.programs.command_lines import script_text
from crossrig_tasks.program_api.unchanged_files import have_same_content

_CHECK = re.compile(r'file\("(\w+)" "(.+)" actual_value\)\s+if\(NOT "\$\{actual_value\}" STREQUAL "([0-9a-f]+)"')
_PRIVATE = re.compile(r"[^/]-(subbuild|tmp)/")
"""FetchContent's own folders. A project would not take a file there for one that it has downloaded itself."""


class DownloadCache:
    """An archive is named `<algorithm>-<hash>`. Beside it, `<name>.json` has its places in trees, and its projects."""

    def __init__(self, tree: Path) -> None:
        self._tree, self._folder = tree, Path(os.environ["CROSSRIG_DOWNLOADS"])
        self._pinned: dict[Path, str] = {}
        package = os.path.relpath(os.getcwd(), os.environ["CROSSRIG_ROOT"])
        named = re.search(r"(?im)^\s*project\s*\(\s*([^\s)]+)", script_text("CMakeLists.txt"))
        self._project = f"{package} {named[1] if named else ''}"

    @contextmanager
    def configuring(self, arguments: Sequence[str], inputs: Iterable[str]) -> Iterator[None]:
        """FetchContent downloads while CMake configures, so what it will want has to be guessed."""
        links = {place: name for place, name in self._guesses(arguments, inputs).items() if not os.path.lexists(place)}
        for place, name in links.items():
            place.parent.mkdir(parents=True, exist_ok=True)
            place.symlink_to(self._folder / name)
        try:
            yield
        finally:
            for place in filter(Path.is_symlink, links):
                place.unlink()
                with suppress(OSError):
                    os.removedirs(place.parent)
        self._pinned = dict(self._declared())
        for place, name in self._pinned.items():
            if not place.exists() and (self._folder / name).exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self._folder / name, place)
        self.collect()

    def collect(self) -> None:
        """Store what has been downloaded. ExternalProject does so only while building."""
        for place, name in self._pinned.items():
            if not place.is_file():
                continue
            stored = self._folder / name
            with suppress(OSError):  # The cache may be another user's, or full.
                if not (stored.exists() and have_same_content(place, stored)) and _is_named(place, name):
                    with _replacing(stored) as temporary:
                        shutil.copyfile(place, temporary)
                places, projects = _uses(record := self._folder / f"{name}.json")
                uses = sorted({*places, str(place.relative_to(self._tree))}), sorted({*projects, self._project})
                with _replacing(record) as temporary:
                    temporary.write_text(json.dumps(uses))

    def _guesses(self, arguments: Sequence[str], inputs: Iterable[str]) -> dict[Path, str]:
        """Those that this project has used, or whose hash it names. For one place, the named or the latest wins."""
        if not (records := sorted(self._folder.glob("*.json"), key=os.path.getmtime)):
            return {}
        scripts = (script_text(path) for path in inputs if path.endswith((".cmake", ".txt", "Presets.json")))
        hashes = {found for text in (*arguments, *scripts) for found in re.findall("[0-9a-f]{32,}", text.lower())}
        used: dict[Path, str] = {}
        named: dict[Path, str] = {}
        for record in records:
            places, projects = _uses(record)
            guesses = {self._tree / place: record.stem for place in places if _PRIVATE.search(place)}
            used |= guesses if self._project in projects else {}
            named |= guesses if record.stem.partition("-")[2] in hashes else {}
        return {place: name for place, name in (used | named).items() if (self._folder / name).exists()}

    def _declared(self) -> Iterator[tuple[Path, str]]:
        """From the scripts that CMake has written to download them."""
        for script in self._tree.rglob("download-*.cmake"):
            found = _CHECK.search(script_text(str(script)))
            if found and (place := Path(os.path.normpath(found[2]))).is_relative_to(self._tree):
                yield place, f"{found[1].lower()}-{found[3]}"


def _uses(record: Path) -> tuple[list[str], list[str]]:
    try:
        places, projects = json.loads(record.read_bytes())
    except (OSError, ValueError):
        return [], []
    return [place for place in places if ".." not in Path(place).parts and not os.path.isabs(place)], projects


def _is_named(archive: Path, name: str) -> bool:
    algorithm, _, expected = name.partition("-")
    digest = hashlib.new(algorithm)
    with open(archive, "rb") as stream:
        while chunk := stream.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest() == expected


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """Another build may be reading it, in a container with the same process ids."""
    temporary = path.with_name(f"{os.urandom(8).hex()}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
