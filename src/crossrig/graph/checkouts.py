"""A commit, checked out in a folder of its own. The user's repository is only read."""

import hashlib
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crossrig import machine
from crossrig.config.root import REGISTRY
from crossrig.files.locks import open_locks
from crossrig.files.removal import remove_path
from crossrig.graph.workspace import Workspace
from crossrig.model.errors import UsageError
from crossrig.plugins.loading import Plugins
from crossrig.vcs.git import GitError, git


def workspace_at(
    root: Path,
    plugins: Plugins,
    commit: str,
    folder: Path,
    *,
    all_submodules: bool = True,
    mode: str | None = None,
    overlay: Iterable[str] = (),
) -> Workspace:
    """The workspace at `root` as it was at a commit, checked out in `folder`. The user's repository is only read.

    The files and folders of `overlay` are as they are now, and not as they were.
    """
    own, root = root, check_out(root, commit, folder, all_submodules=all_submodules)
    for path in overlay:
        _copy_in(own, root, path)
    if not (root / REGISTRY).is_file():
        raise UsageError(f"The commit {commit[:12]} has no {REGISTRY} where this workspace has its own.")
    try:
        return Workspace(root, plugins, mode=mode)
    except UsageError as error:
        raise UsageError(f"The tasks of the commit {commit[:12]} cannot be read:\n{error}") from None


def check_out(root: Path, commit: str, destination: Path, *, all_submodules: bool = True) -> Path:
    """Returns the workspace's root in the checkout; it need not be the top of the repository.

    A checkout that is there already moves to the commit, and keeps what git ignores.
    Without `all_submodules`, it has only those that the user has checked out.
    """
    try:
        top = Path(git(root, "rev-parse", "--show-toplevel"))
    except GitError as error:
        raise UsageError(f"A commit can be checked out only from a git repository.\n{error}") from None
    _check_out(top, commit, destination, all_submodules)
    return destination / root.relative_to(top)


@contextmanager
def temporary_checkout_folder(root: Path) -> Iterator[Path]:
    """A place for a checkout, removed afterwards. So are those that killed runs have left.

    Its path is the same each time for one workspace, so that outputs which hold the path can be cached.
    """
    cache = machine.cache_folder().resolve()
    folder, locks = cache / "checkouts", open_locks(cache / "lock")
    folder.mkdir(exist_ok=True)
    for left in os.listdir(folder):
        if locks.acquire(f"checkout:{left}"):
            try:
                remove_path(folder / left)
            finally:
                locks.release(f"checkout:{left}")
    names = (f"{hashlib.sha256(bytes(root)).hexdigest()[:8]}-{at:02}" for at in itertools.count())
    name = next(name for name in names if locks.acquire(f"checkout:{name}"))
    try:
        remove_path(folder / name)
        yield folder / name
    finally:
        remove_path(folder / name)
        locks.release(f"checkout:{name}")


def _copy_in(source: Path, destination: Path, path: str) -> None:
    original, copy = source / path, Path(os.path.normpath(destination / path))
    # The commit may have a link where the work tree has a folder.
    if not (original.exists() and copy.parent.resolve().is_relative_to(destination.resolve())) or copy.name == ".git":
        raise UsageError(f'The overlay "{path}" is not a file or a folder inside the workspace.')
    remove_path(copy)
    copy.parent.mkdir(parents=True, exist_ok=True)
    if original.is_dir():
        shutil.copytree(original, copy, symlinks=True, copy_function=shutil.copy)
    else:
        shutil.copy(original, copy)


def _check_out(source: Path, commit: str, destination: Path, all_submodules: bool) -> None:
    if not (destination / ".git").exists():
        remove_path(destination)
        # A clone, since a linked work tree would leave state in the user's repository.
        git(source, "clone", "--quiet", "--no-checkout", "--origin=origin", "--", str(source), str(destination))
    origin = git(source, "config", "--default=", "remote.origin.url")
    if origin:  # Submodules' relative addresses are resolved against it.
        origin = str(source / origin) if origin.startswith(".") else origin
        git(destination, "config", "remote.origin.url", origin)
        if left_out := git(source, "config", "--default=", "remote.origin.partialclonefilter"):
            # A partial clone lacks the files of older commits, so these come from its origin.
            git(destination, "config", "remote.origin.promisor", "true")
            git(destination, "config", "remote.origin.partialclonefilter", left_out)
    if not any(_fetch(destination, commit, remote) for remote in ("", str(source), origin)):
        raise UsageError(
            f"The commit {commit[:12]} is neither in {source} nor at its origin. Fetch it, or have its author push it."
        )
    links = _submodules(git(destination, "ls-tree", "-rz", commit), 2)
    for path in _submodules(git(destination, "ls-files", "--stage", "-z"), 1).keys() - links.keys():
        remove_path(destination / path)
    git(destination, "checkout", "--quiet", "--force", "--detach", commit)
    git(destination, "clean", "--quiet", "-ffd")
    for path, pinned in links.items():
        if (source / path / ".git").exists():
            _check_out(source / path, pinned, destination / path, all_submodules)
        elif all_submodules:
            git(destination, "submodule", "update", "--quiet", "--force", "--init", "--recursive", "--", path)
    git(destination, "config", "remote.origin.url", str(source))  # The user's own may hold a token.
    (destination / ".git/FETCH_HEAD").unlink(missing_ok=True)


def _submodules(listing: str, column: int) -> dict[str, str]:
    """Each one's commit, which is in that column of the listing."""
    lines = (line.partition("\t") for line in listing.split("\0") if line.startswith("160000 "))
    return {path: details.split()[column] for details, _, path in lines}


def _fetch(repository: Path, commit: str, remote: str) -> bool:
    try:
        if remote:
            git(repository, "fetch", "--quiet", "--update-shallow", "--", remote, commit)
        git(repository, "cat-file", "-e", f"{commit}^{{commit}}")
    except GitError:
        return False
    return True
