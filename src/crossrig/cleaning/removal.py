"""Some files that are to be removed together, and removing them."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import msgspec

from crossrig.files.removal import remove_path


class Removal(msgspec.Struct, frozen=True, kw_only=True):
    """One task's outputs, or one scratch folder. Paths are relative to the root."""

    owner: str
    """Usually a label."""
    stale: bool
    folder: str | None = None
    """The scratch folder, if it is one."""
    files: dict[str, int]
    """Those that crossrig made, with their sizes."""
    kept: dict[str, str] = {}
    """The others that are among them, each with the reason."""
    whole: tuple[str, ...] = ()
    """Paths that go with all that is in them, in place of each file in turn."""
    folders: tuple[str, ...] = ()
    """Those that go if they are then empty."""


def remove(root: Path, removal: Removal) -> None:
    for path in removal.whole or removal.files:
        if not os.access(parent := (root / path).parent, os.W_OK) and parent.is_dir():
            parent.chmod(parent.stat().st_mode | stat.S_IWUSR)
        remove_path(root / path)
    for folder in sorted(removal.folders, reverse=True):
        with suppress(OSError):
            os.rmdir(root / folder)
