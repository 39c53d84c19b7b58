"""Installing a build among its task's outputs, so that its dependents can use it in any checkout."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

_OWN_FOLDER = {".pc": "${pcfiledir}", ".cmake": "${CMAKE_CURRENT_LIST_DIR}"}


@contextmanager
def installing(folder: Path, configured_prefix: str) -> Iterator[str]:
    """Gives a value for DESTDIR, so that nothing is written outside the workspace.

    What is installed to `configured_prefix`, or to `folder` itself, ends up in `folder`. Other paths go beneath it.
    """
    folder = folder.absolute()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as staging:
        # An install script that ignores DESTDIR must see the same files.
        link = Path(staging + str(folder))
        link.parent.mkdir(parents=True)
        link.symlink_to(folder)
        yield staging
        link.unlink()
        prefix = Path(staging + configured_prefix)
        for path in [path for path in Path(staging).rglob("*") if path.is_symlink() or not path.is_dir()]:
            place = folder / path.relative_to(prefix if path.is_relative_to(prefix) else staging)
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, place)
    _relocate(folder, configured_prefix.rstrip("/"))


def _relocate(folder: Path, configured_prefix: str) -> None:
    """Makes the paths in links, and in pkg-config's and CMake's package files, relative."""
    root = os.environ["CROSSRIG_ROOT"]
    places = {root: root, **({configured_prefix: str(folder)} if configured_prefix else {})}
    starts = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    absolute = re.compile(rf"(?:(?<=-[IL])|(?<![\w./}}-]))({starts})(?![\w.-])([\w./+-]*)")

    def is_ours(found: re.Match[str]) -> bool:
        """The prefix may also hold what the project links, as /usr/local/cuda is."""
        return os.path.lexists(places[found[1]] + found[2]) or not os.path.lexists(found[0])

    def in_file(path: Path, found: re.Match[str]) -> str:
        relative = os.path.relpath(places[found[1]], path.parent)
        return f"{_OWN_FOLDER[path.suffix]}/{relative}{found[2]}" if is_ours(found) else found[0]

    for path in list(folder.rglob("*")):
        if path.is_symlink():
            if (found := absolute.match(target := os.readlink(path))) and is_ours(found):
                path.unlink()
                path.symlink_to(os.path.relpath(places[found[1]] + target[found.end(1) :], path.parent))
        elif path.suffix in _OWN_FOLDER and path.is_file():
            text = os.fsdecode(path.read_bytes())
            if (relocated := absolute.sub(partial(in_file, path), text)) != text:
                path.unlink()  # It may be read-only.
                path.write_bytes(os.fsencode(relocated))
