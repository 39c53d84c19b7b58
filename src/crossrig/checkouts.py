"""A commit, checked out in a folder of its own. The user's repository is only read."""

import os
from pathlib import Path

from crossrig.errors import CrossrigError, UsageError
from crossrig.git import call_git


def check_out(root: Path, commit: str, destination: Path, *, all_submodules: bool = True) -> Path:
    """Returns the workspace's root in the new checkout; it need not be the top of the repository.

    Without `all_submodules`, it has only those that the user has checked out.
    """
    try:
        top = Path(_git(root, "rev-parse", "--show-toplevel"))
    except CrossrigError as error:
        raise UsageError(f"A commit can be checked out only from a git repository.\n{error}") from None
    _clone(top, commit, destination, all_submodules)
    return destination / root.relative_to(top)


def _clone(source: Path, commit: str, destination: Path, all_submodules: bool) -> None:
    # A clone, since a linked work tree would leave state in the user's repository.
    _git(source, "clone", "--quiet", "--no-checkout", "--origin=origin", "--", str(source), str(destination))
    origin = _git(source, "config", "--default=", "remote.origin.url")
    if origin:  # Submodules' relative addresses are resolved against it.
        origin = str(source / origin) if origin.startswith(".") else origin
        _git(destination, "config", "remote.origin.url", origin)
    if not any(_obtain(destination, commit, remote) for remote in ("", str(source), origin)):
        raise UsageError(
            f"The commit {commit[:12]} is neither in {source} nor at its origin. Fetch it, or have its author push it."
        )
    _git(destination, "checkout", "--quiet", "--detach", commit)
    for line in _git(destination, "ls-files", "--stage", "-z").split("\0"):
        if line.startswith("160000 "):
            details, _, path = line.partition("\t")
            if (source / path / ".git").exists():
                _clone(source / path, details.split()[1], destination / path, all_submodules)
            elif all_submodules:
                _git(destination, "submodule", "update", "--quiet", "--init", "--recursive", "--", path)
    _git(destination, "config", "remote.origin.url", str(source))  # The user's own may hold a token.
    (destination / ".git/FETCH_HEAD").unlink(missing_ok=True)


def _obtain(repository: Path, commit: str, remote: str) -> bool:
    try:
        if remote:
            _git(repository, "fetch", "--quiet", "--update-shallow", "--", remote, commit)
        _git(repository, "cat-file", "-e", f"{commit}^{{commit}}")
    except CrossrigError:
        return False
    return True


def _git(folder: Path, *arguments: str) -> str:
    done = call_git(folder, *arguments)
    if done.returncode:
        raise CrossrigError(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")
