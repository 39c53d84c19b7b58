"""Removing what tasks leave behind."""

import os
import stat
from contextlib import suppress


def remove_path(path: str | os.PathLike[str]) -> None:
    """Remove a file, a link or a whole folder, also one that a task made read-only. Links are not followed."""
    try:
        is_folder = stat.S_ISDIR(os.lstat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return
    if not is_folder:
        with suppress(FileNotFoundError):  # Another run may be removing it too.
            os.unlink(path)
        return
    folders = [os.fspath(path)]
    for folder in folders:  # It grows as it goes, so that no depth is too much.
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(folder, 0o700)
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            else:
                os.unlink(entry.path)
    for folder in reversed(folders):
        os.rmdir(folder)


def link_above(prefix: str, package: str, folder: str) -> str | None:
    """A link on the way from a package to a folder in it. What is removed there would be something else's."""
    while len(folder) > len(package):
        if os.path.islink(prefix + folder):
            return folder
        folder = folder.rpartition("/")[0]
    return None
