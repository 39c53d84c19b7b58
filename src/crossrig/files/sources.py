"""Finding a workspace's packages, and a task's input files."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from crossrig.files.claims import Claims
from crossrig.files.globs import Glob, ancestors, join, parse_globs, within
from crossrig.files.ignore import NEVER, Ignore
from crossrig.files.index import FileIndex, Listing, Seen
from crossrig.graph.labels import parse_label
from crossrig.graph.linking import readable
from crossrig.graph.task import Task

Hidden = Callable[[Task], bool]
"""Whether a task's outputs are left out of the files being listed."""


class Inputs(NamedTuple):
    files: dict[str, Seen]
    warnings: list[str]


class Sources:
    def __init__(self, index: FileIndex, ignore: Ignore, tasks: Mapping[str, Task], packages: Sequence[str]) -> None:
        self._index = index
        self._ignore = ignore
        self._tasks = tasks
        self._packages = frozenset(packages)
        self._related: dict[tuple[str, str], bool] = {}
        self.claims = Claims()
        for task in tasks.values():
            self.claims.add(task)

    def inputs(self, task: Task) -> Inputs:
        warnings: list[str] = []
        if task.inputs is None:
            paths = set(self._default(task, task.folder))
        else:
            paths = self._declared(task, task.inputs, warnings)
        if task.more_inputs:
            paths |= self._declared(task, task.more_inputs, warnings)
        for folder in task.source_folders:
            paths.update(self._default(task, folder))
        return Inputs(self._see(paths), warnings)

    def behind_links(self, targets: Iterable[str]) -> dict[str, Seen]:
        """The sources that output links lead to. Outside the workspace, only a file counts."""
        paths: set[str] = set()
        for target in targets:
            if target.startswith("/") or within(target, ".."):
                paths.add(os.path.normpath(os.path.join(self._index.prefix, target)))
            else:
                glob = Glob(target, "" if target == "." else target, (), False)
                paths.update(self._expand(lambda owner: True, glob, ()))
        return self._see(paths)

    def _see(self, paths: Iterable[str]) -> dict[str, Seen]:
        return self._index.see_all(sorted(paths))

    def _default(self, task: Task, top: str) -> list[str]:
        def hidden(owner: Task) -> bool:
            return owner.label == task.label or not owner.overwrite_tracked  # Outputs kept in git are others' sources.

        found: list[str] = []
        pending = [top]
        while pending:
            folder = pending.pop()
            listing = self._index.listing(folder)
            ignored = self._ignore.names(folder, listing)
            files, folders = self._sources_in(hidden, folder, listing)
            prefix = join(folder, "")
            found += [prefix + name for name in files if name not in ignored]
            pending += [
                path for name in folders if name not in ignored and (path := prefix + name) not in self._packages
            ]
            for path in self._ignore.tracked(folder, ignored.intersection((*files, *folders))) if ignored else ():
                package = next((above for above in ancestors(path) if above in self._packages), top)
                if len(package) <= len(top) and not self._claimed(hidden, path):
                    found.append(path)
        return found

    def _declared(self, task: Task, patterns: Sequence[str], warnings: list[str]) -> set[str]:
        globs = parse_globs(task.folder, patterns)
        paths = set(self._default(task, task.folder)) if globs and globs[0].negated else set()
        strangers = []

        def hidden(owner: Task) -> bool:
            if self._is_related(task, owner):
                return True
            strangers.append(owner)
            return False

        for at, glob in enumerate(globs):
            if glob.negated:
                paths = {path for path in paths if not glob.covers(path)}
                continue
            found = set(self._expand(hidden, glob, [later for later in globs[at:] if later.negated]))
            if not found and self.claims.owner(glob.base) is None:
                warnings.append(f'The input "{glob.text}" of {task.label} matches no file.')
            paths |= found
        if strangers:
            owners = {owner.label: path for path in sorted(paths) if (owner := self.claims.owner(path))}
            warnings += [
                f"The inputs of {task.label} match {path}, an output of {label}. "
                'Add that task to "deps", or leave the file out with a ! pattern.'
                for label, path in owners.items()
                if not self._tasks[label].overwrite_tracked
            ]
        return paths

    def _is_related(self, reader: Task, owner: Task) -> bool:
        """Whether the owner's outputs are keyed for the reader in another way, or are made only after it."""
        if owner.label == reader.label:
            return True
        asked = (reader.label, owner.label)
        if asked not in self._related:
            self._related[asked] = not owner.overwrite_tracked and (
                parse_label(owner.label)[:2] == parse_label(reader.label)[:2]
                or owner.label in readable(reader, self._tasks, lambda dep: not dep.outputs)
                or reader.label in readable(owner, self._tasks, lambda dep: True)
            )
        return self._related[asked]

    def _expand(self, hidden: Hidden, glob: Glob, exclusions: Sequence[Glob]) -> Iterator[str]:
        def lister(folder: str) -> tuple[Sequence[str], Sequence[str]]:
            if any(exclusion.covers(folder) for exclusion in exclusions):
                return (), ()
            return self._sources_in(hidden, folder, self._index.listing(folder))

        pending = []
        if glob.rest:
            for path, is_folder in glob.search(lister):
                if is_folder:
                    pending.append(path)
                else:
                    yield path
        elif os.path.isdir(self._index.prefix + glob.base):
            pending.append(glob.base)
        elif os.path.lexists(self._index.prefix + glob.base) and not self._claimed(hidden, glob.base):
            yield glob.base
        while pending:
            folder = pending.pop()
            files, folders = lister(folder)
            yield from (join(folder, name) for name in files)
            pending += [join(folder, name) for name in folders]

    def _claimed(self, hidden: Hidden, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return not self.claims.unclaimed(folder, [name], hidden, folders=False)

    def _sources_in(self, hidden: Hidden, folder: str, listing: Listing) -> tuple[Sequence[str], Sequence[str]]:
        """A folder's sources. A link is a file, and also a folder if it leads to one that is not above it."""
        files, folders, links = listing
        if links:
            files += links
            folders += tuple(name for name in links if self._leads_onward(folder, name))
        if ".git" in files:
            files = tuple(name for name in files if name != ".git")
        return (
            self.claims.unclaimed(folder, files, hidden, folders=False),
            self.claims.unclaimed(folder, [name for name in folders if name not in NEVER], hidden, folders=True),
        )

    def _leads_onward(self, folder: str, name: str) -> bool:
        prefix = self._index.prefix
        target = os.path.realpath(prefix + join(folder, name))
        return os.path.isdir(target) and not any(
            within(os.path.realpath(prefix + above), target.rstrip("/")) for above in ancestors(folder)
        )
