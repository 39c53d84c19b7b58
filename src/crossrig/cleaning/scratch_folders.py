"""Finding scratch folders, such as build trees, and what in them may be removed."""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from crossrig.cleaning.removal import Removal
from crossrig.engine.scratch import RECORD, SCRATCH_FOLDERS
from crossrig.engine.scratch_usage import USAGE, periods_of_usage
from crossrig.files.globs import ancestors, is_within
from crossrig.files.state_file import read_state_file

_FIRST_RELEASE = ".crossrig/scratch"
_HASHED = re.compile(rf"[0-9a-f]{{16}}({re.escape(RECORD)})?")
_NOT_MADE = "it was not written by a run"


class ScratchFolder(NamedTuple):
    path: str
    label: str
    mode: str | None


def find_scratch_folders(root: Path) -> Iterator[ScratchFolder]:
    for above, folders, files in os.walk(root / SCRATCH_FOLDERS):
        for name in sorted(name.removesuffix(RECORD) for name in files if name.endswith(RECORD)):
            if record := read_state_file(f"{above}/{name}{RECORD}"):
                folders[:] = set(folders) - {name}
                yield ScratchFolder(
                    os.path.relpath(f"{above}/{name}", root), record["label"], record.get("mode") or None
                )


def scratch_removal(root: Path, scratch: ScratchFolder, *, stale: bool) -> Removal:
    """If a file is kept, so is the folder's record. Without that, the next run would empty the folder."""
    periods = periods_of_usage(root / scratch.path)
    files, kept = {}, {}
    for path, status in _files_beneath(root, scratch.path):
        # A link in the folder's own place is the user's, as to another disk.
        if path != scratch.path and any(status.st_ctime_ns in period for period in periods):
            files[path] = status.st_size
        else:
            kept[path] = _NOT_MADE
    emptied = {above for path in (scratch.path, *files) for above in ancestors(path.rpartition("/")[0])}
    return Removal(
        owner=scratch.label,
        stale=stale,
        folder=scratch.path,
        files=files,
        kept=kept,
        whole=() if kept else (scratch.path, scratch.path + USAGE, scratch.path + RECORD),
        folders=tuple(folder for folder in emptied if is_within(folder, SCRATCH_FOLDERS)),
    )


def first_release_removal(root: Path) -> Removal:
    """It named its scratch folders by a hash, and no later release uses them."""
    found = [f"{_FIRST_RELEASE}/{path.name}" for path in (root / _FIRST_RELEASE).glob("*")]
    hashed = [path for path in found if _HASHED.fullmatch(os.path.basename(path))]
    return Removal(
        owner="an earlier release",
        stale=True,
        folder=_FIRST_RELEASE,
        files={path: status.st_size for top in hashed for path, status in _files_beneath(root, top)},
        kept=dict.fromkeys(sorted({*found} - {*hashed}), _NOT_MADE),
        whole=tuple(hashed),
        folders=(_FIRST_RELEASE,),
    )


def _files_beneath(root: Path, top: str) -> Iterator[tuple[str, os.stat_result]]:
    """Links are not followed. A folder that cannot be read counts as a file."""
    pending = [top] if os.path.lexists(root / top) else []
    while pending:
        status = os.lstat(root / (path := pending.pop()))
        if stat.S_ISDIR(status.st_mode) and os.access(root / path, os.R_OK | os.X_OK):
            pending += [f"{path}/{name}" for name in os.listdir(root / path)]
        else:
            yield path, status
