"""The files that differ between a branch's starting point and the work tree."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from crossrig.vcs.commits import FETCH_ADVICE, Commits
from crossrig.vcs.git import try_git

_SUBMODULE, _LINK = "160000", "120000"


class NoBase(Exception):
    """There is nothing to compare with, so everything counts as affected. The message says why."""


class Changes(NamedTuple):
    files: set[str]
    folders: set[str]
    """Anything in these may have changed: they were links, or are repositories that cannot be looked into."""
    reshaped: bool
    """Whether a file has come or gone."""


def merge_base(root: Path, ref: str) -> str:
    if re.fullmatch("0{40}|0{64}", ref):
        raise NoBase("the base is all zeros, as on a branch's first push.")
    base = try_git(root, "merge-base", Commits(root).require(ref, "--affected"), "HEAD")
    if base is None:
        raise NoBase(f"{ref} and HEAD have no common ancestor here. {FETCH_ADVICE}")
    return base


def changes_since(root: Path, base: str) -> Changes:
    """Paths are relative to `root`, and start with `..` elsewhere in its repository."""
    prefix = try_git(root, "rev-parse", "--show-prefix") or ""
    found = _changes(root.parents[prefix.count("/") - 1] if prefix else root, base)
    files, folders = ({posixpath.relpath(f"/{path}", f"/{prefix}") for path in paths} for paths in found[:2])
    return Changes(files, folders, found.reshaped)


def tracked_links(root: Path) -> list[str]:
    lines = (try_git(root, "ls-files", "-z", "--stage") or "").split("\0")
    return [line.partition("\t")[2] for line in lines if line.startswith(_LINK)]


def _changes(root: Path, base: str) -> Changes:
    """Committed, staged, unstaged and untracked. A renamed file counts under both of its names."""
    options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    diff, untracked = (
        try_git(root, "diff", *options, base, "--"),
        try_git(root, "ls-files", "-z", "-o", "--exclude-standard"),
    )
    if diff is None or untracked is None:
        raise NoBase(f"git cannot compare the work tree with {base[:12]}.")
    new = untracked.split("\0")[:-1]
    files = {path for path in new if not path.endswith("/")}
    folders = {path[:-1] for path in new if path.endswith("/")}
    reshaped = bool(new)
    fields = diff.split("\0")
    for details, path in zip(fields[:-1:2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, _, status = details[1:].split()
        reshaped |= status != "M"
        if _SUBMODULE not in (old_mode, new_mode):
            (folders if old_mode == _LINK else files).add(path)
        elif inner := _inside_submodule(root / path, old_id if old_mode == new_mode else None):
            files |= {f"{path}/{name}" for name in inner.files}
            folders |= {f"{path}/{name}" for name in inner.folders}
            reshaped |= inner.reshaped
        else:
            folders.add(path)
    return Changes(files, folders, reshaped or bool(folders))


def _inside_submodule(folder: Path, old_commit: str | None) -> Changes | None:
    try:
        return _changes(folder, old_commit) if old_commit and (folder / ".git").exists() else None
    except NoBase:
        return None
