"""Removing what tasks leave behind."""

import os
import stat


def remove(path: str | os.PathLike[str]) -> None:
    """Remove a file, a link or a whole folder, also one that a task made read-only. Links are not followed."""
    try:
        is_folder = stat.S_ISDIR(os.lstat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return
    if not is_folder:
        os.unlink(path)
        return
    if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(path, 0o700)
    for name in os.listdir(path):
        remove(os.path.join(path, name))
    os.rmdir(path)
