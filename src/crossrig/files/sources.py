"""Finding a workspace's packages, and a task's input files."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crossrig.errors import UsageError
from crossrig.files.claims import Claims
from crossrig.files.globs import Glob, ancestors, covered, join, parse_globs, within
from crossrig.files.ignore import NEVER, Ignore
from crossrig.files.index import FileIndex, Seen
from crossrig.graph.task import Task

PACKAGE_FILE = "tasks.yaml"


def find_packages(index: FileIndex, ignore: Ignore, skipped: Sequence[Glob]) -> list[str]:
    """Folders that hold `tasks.yaml`, but for ignored folders, links and other workspaces."""
    packages, pending = [], [""]
    while pending:
        folder = pending.pop()
        try:
            listing = files, folders, links = index.listing(folder)
        except PermissionError:
            continue
        if folder and "registry.yaml" in files:
            continue
        if PACKAGE_FILE in files or PACKAGE_FILE in links:
            packages.append(folder)
        elif "tasks.yml" in files:
            raise UsageError(
                f'{join(folder, "tasks.yml")}:1: rename this file to "{PACKAGE_FILE}". '
                'If it is not for crossrig, list its folder under "ignore" in registry.yaml.'
            )
        if folders:
            ignored = ignore.names(folder, listing)
            for name in folders:
                path = join(folder, name)
                hidden = name in ignored and not ignore.tracked(folder, frozenset({name}))
                if name not in NEVER and not hidden and not covered(skipped, path):
                    pending.append(path)
    return sorted(packages)


class Inputs(NamedTuple):
    files: dict[str, Seen]
    unmatched: list[str]
    """The patterns that matched no file."""


class Sources:
    def __init__(self, index: FileIndex, ignore: Ignore, claims: Claims, packages: Sequence[str]) -> None:
        self._index = index
        self._ignore = ignore
        self._claims = claims
        self._packages = frozenset(packages)

    def inputs(self, task: Task) -> Inputs:
        unmatched: list[str] = []
        paths = set(self._default(task)) if task.inputs is None else self._declared(task, unmatched)
        see = self._index.see
        return Inputs({path: seen for path in sorted(paths) if (seen := see(path))}, unmatched)

    def _default(self, task: Task) -> Iterator[str]:
        pending = [task.folder]
        while pending:
            folder = pending.pop()
            ignored = self._ignore.names(folder, self._index.listing(folder))
            files, folders = self._list(task, folder)
            prefix = join(folder, "")
            yield from (prefix + name for name in files if name not in ignored)
            pending += [
                path for name in folders if name not in ignored and (path := prefix + name) not in self._packages
            ]
            for path in self._ignore.tracked(folder, ignored):
                package = next((above for above in ancestors(path) if above in self._packages), task.folder)
                if package == task.folder and not self._claimed(task, path):
                    yield path

    def _declared(self, task: Task, unmatched: list[str]) -> set[str]:
        globs = parse_globs(task.folder, task.inputs or ())
        paths: set[str] = set()
        for at, glob in enumerate(globs):
            if glob.negated:
                paths = {path for path in paths if not glob.covers(path)}
                continue
            found = set(self._expand(task, glob, [later for later in globs[at:] if later.negated]))
            if not found and self._claims.owner(glob.base) is None:
                unmatched.append(glob.text)
            paths |= found
        return paths

    def _expand(self, task: Task, glob: Glob, exclusions: Sequence[Glob]) -> Iterator[str]:
        def lister(folder: str) -> tuple[Sequence[str], Sequence[str]]:
            if any(exclusion.covers(folder) for exclusion in exclusions):
                return (), ()
            return self._list(task, folder)

        pending = []
        if glob.rest:
            for path, is_folder in glob.search(lister):
                if is_folder:
                    pending.append(path)
                else:
                    yield path
        elif os.path.isdir(self._index.prefix + glob.base):
            pending.append(glob.base)
        elif os.path.lexists(self._index.prefix + glob.base) and not self._claimed(task, glob.base):
            yield glob.base
        while pending:
            folder = pending.pop()
            files, folders = lister(folder)
            yield from (join(folder, name) for name in files)
            pending += [join(folder, name) for name in folders]

    def _claimed(self, task: Task, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return not self._claims.unclaimed(folder, [name], task, folders=False)

    def _list(self, task: Task, folder: str) -> tuple[Sequence[str], Sequence[str]]:
        """A folder's sources. A link is a file, and also a folder if it leads to one that is not above it."""
        files, folders, links = self._index.listing(folder)
        if links:
            files += links
            folders += tuple(name for name in links if self._leads_onward(folder, name))
        if ".git" in files:
            files = tuple(name for name in files if name != ".git")
        return (
            self._claims.unclaimed(folder, files, task, folders=False),
            self._claims.unclaimed(folder, [name for name in folders if name not in NEVER], task, folders=True),
        )

    def _leads_onward(self, folder: str, name: str) -> bool:
        prefix = self._index.prefix
        target = os.path.realpath(prefix + join(folder, name))
        return os.path.isdir(target) and not any(
            within(os.path.realpath(prefix + above), target.rstrip("/")) for above in ancestors(folder)
        )
