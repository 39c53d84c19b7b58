"""Updating an installed wheel in place. A new installation would lose the bytecode of all its modules."""

from __future__ import annotations

import glob
import zipfile
from pathlib import Path


def update_modules(venv: Path, installed: Path, wheel: Path) -> bool:
    """From the wheel `installed` to `wheel`. False, with nothing done, if more differs than the text of modules."""
    try:
        with zipfile.ZipFile(installed) as before, zipfile.ZipFile(wheel) as after:
            [folder] = venv.glob("lib/*/site-packages")
            [record] = (name for name in after.namelist() if name.partition("/")[2] == "RECORD" and _is_metadata(name))
            if _modes(before) != _modes(after):
                return False
            changed = {name: text for name in after.namelist() if (text := after.read(name)) != before.read(name)}
            rows = dict(zip(before.read(record).splitlines(), after.read(record).splitlines()))  # noqa: B905
            changed.pop(record, None)
            if not all(name.endswith(".py") and (folder / name).read_bytes() == before.read(name) for name in changed):
                return False
            # The installer has added rows of its own.
            changed[record] = b"".join(
                rows.get(row, row) + b"\n" for row in (folder / record).read_bytes().splitlines()
            )
    except (OSError, ValueError, zipfile.BadZipFile):
        return False
    for name, text in changed.items():
        mode = (path := folder / name).stat().st_mode
        for stale in (path, *path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc")):
            stale.unlink()  # The file may be a link into uv's cache.
        path.write_bytes(text)
        path.chmod(mode)
    return True


def _is_metadata(name: str) -> bool:
    return name.partition("/")[0].endswith(".dist-info")


def _modes(wheel: zipfile.ZipFile) -> list[tuple[str, int]]:
    return [(entry.filename, entry.external_attr) for entry in wheel.infolist()]
