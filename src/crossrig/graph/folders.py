"""The folders of a workspace in which packages are looked for."""

from collections.abc import Iterator, Mapping, Sequence

from crossrig.config.root import PACKAGE_FILE, REGISTRY
from crossrig.files.gitignore import ALWAYS_IGNORED, IgnoreRules
from crossrig.files.globs import covered, join_path, parse_globs
from crossrig.files.index import FileIndex
from crossrig.files.observer import Observer
from crossrig.files.stamps import Listing
from crossrig.model.errors import UsageError
from crossrig.vcs.work_tree import WorkTree


class Folders:
    def __init__(self, index: FileIndex, ignore: IgnoreRules, work_tree: WorkTree) -> None:
        self._index = index
        self._ignore = ignore
        self._work_tree = work_tree

    def walk(self, skipped: Sequence[str], observer: Observer | None = None) -> Iterator[tuple[str, Listing]]:
        """Every folder, but for links, other workspaces, and those that git ignores or these patterns cover."""
        pending, globs = [""], parse_globs("", skipped)
        while pending:
            folder = pending.pop()
            try:
                listing = files, folders, _ = (observer or self._index).listing(folder)
            except PermissionError:
                if observer:
                    observer.complete = False
                continue
            if folder and REGISTRY in files:
                continue
            if "tasks.yml" in files and PACKAGE_FILE not in files:
                raise UsageError(
                    f'{join_path(folder, "tasks.yml")}:1: rename this file to "{PACKAGE_FILE}". '
                    'If it is not for crossrig, list its folder under "ignore" in registry.yaml.'
                )
            yield folder, listing
            if folders:
                ignored = self._ignore.names(folder, listing)
                for name in folders:
                    path = join_path(folder, name)
                    hidden = name in ignored and not any(self._work_tree.tracked(path))
                    if name not in ALWAYS_IGNORED and not hidden and not (globs and covered(globs, path)):
                        pending.append(path)


def folders_with(folders: Mapping[str, Listing], suffix: str) -> frozenset[str]:
    """Those that have such a file in or beneath them."""
    having = (
        folder.split("/")
        for folder, (files, _, links) in folders.items()
        if any(name.endswith(suffix) for name in files + links)
    )
    return frozenset("/".join(names[:depth]) for names in having for depth in range(len(names) + 1))
