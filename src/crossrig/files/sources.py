"""Finding a task's input files."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from crossrig.files.claims import Claims
from crossrig.files.globs import Glob, ancestors, join, parse_globs, within
from crossrig.files.ignore import NEVER, Ignore
from crossrig.files.index import FileIndex
from crossrig.files.inputs import Files, Inputs, Receipts, Survey, digest_of
from crossrig.files.stamps import Listing
from crossrig.graph.labels import parse_label
from crossrig.graph.linking import readable
from crossrig.graph.task import Task

Hidden = Callable[[Task], bool]
"""Whether a task's outputs are left out of the files being listed."""


class Sources:
    def __init__(
        self, index: FileIndex, ignore: Ignore, tasks: Mapping[str, Task], packages: Sequence[str], plan_digest: str
    ) -> None:
        self._index = index
        self._ignore = ignore
        self._tasks = tasks
        self._packages = frozenset(packages)
        self._related: dict[tuple[str, str], bool] = {}
        self._plan_digest = plan_digest

    @cached_property
    def claims(self) -> Claims:
        claims = Claims()
        for task in self._tasks.values():
            claims.add(task)
        return claims

    def files(self, task: Task) -> Files:
        """A task's inputs as they are now."""
        return self._find(task, Survey(self._index))

    def inputs(self, task: Task) -> Inputs:
        """For keying one of the plan's tasks. If they have not changed, they are listed only when asked for."""
        if digest := self._receipts.recall(task.label):
            return Inputs(lambda: self.files(task), digest)
        survey = Survey(self._index, lately=True)
        files = self._find(task, survey)
        inputs = Inputs(files, digest_of(files), survey.warnings)
        self._receipts.issue(task.label, survey, inputs)
        return inputs

    def behind_links(self, targets: Iterable[str]) -> Files:
        """The sources that output links lead to. Outside the workspace, only a file counts."""
        paths: set[str] = set()
        survey = Survey(self._index)
        for target in targets:
            if target.startswith("/") or within(target, ".."):
                paths.add(os.path.normpath(os.path.join(self._index.prefix, target)))
            else:
                glob = Glob(target, "" if target == "." else target, (), False)
                paths.update(self._expand(survey, lambda owner: True, glob, ()))
        return survey.see(paths)

    @cached_property
    def _receipts(self) -> Receipts:
        return Receipts(self._index, self._ignore, f"{self._plan_digest} {self._ignore.tracked_digest}")

    def _find(self, task: Task, survey: Survey) -> Files:
        if task.inputs is None:
            paths = set(self._default(survey, task, task.folder))
        else:
            paths = self._declared(survey, task, task.inputs)
        if task.more_inputs:
            paths |= self._declared(survey, task, task.more_inputs)
        for folder in task.source_folders:
            paths.update(self._default(survey, task, folder))
        return survey.see(paths)

    def is_default_input(self, task: Task, top: str, path: str) -> bool:
        """For a file beneath `top` that git tracks, or does not ignore. It need not exist."""
        package = next((above for above in ancestors(path) if above in self._packages), "")
        return len(package) <= len(top) and not self._claimed(_hidden_by_default(task), path)

    def _default(self, survey: Survey, task: Task, top: str) -> list[str]:
        hidden = _hidden_by_default(task)
        found: list[str] = []
        pending = [top]
        while pending:
            folder = pending.pop()
            listing = survey.listing(folder)
            ignored = self._ignore.names(folder, listing)
            files, folders = self._sources_in(hidden, folder, listing)
            prefix = join(folder, "")
            found += [prefix + name for name in files if name not in ignored]
            pending += [
                path for name in folders if name not in ignored and (path := prefix + name) not in self._packages
            ]
            if ignored:
                tracked = self._ignore.tracked(folder, ignored.intersection((*files, *folders)))
                found += [path for path in tracked if self.is_default_input(task, top, path)]
        return found

    def _declared(self, survey: Survey, task: Task, patterns: Sequence[str]) -> set[str]:
        globs = parse_globs(task.folder, patterns)
        paths = set(self._default(survey, task, task.folder)) if globs and globs[0].negated else set()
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
            found = set(self._expand(survey, hidden, glob, [later for later in globs[at:] if later.negated]))
            survey.lasting &= bool(found or glob.rest)  # No listing would show that it has come.
            if not found and not task.guessed_inputs and self.claims.owner(glob.base) is None:
                survey.warnings.append(f'The input "{glob.text}" of {task.label} matches no file.')
            paths |= found
        if strangers:
            owners = {owner.label: path for path in sorted(paths) if (owner := self.claims.owner(path))}
            survey.warnings += [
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

    def _expand(self, survey: Survey, hidden: Hidden, glob: Glob, exclusions: Sequence[Glob]) -> Iterator[str]:
        def lister(folder: str) -> tuple[Sequence[str], Sequence[str]]:
            if any(exclusion.covers(folder) for exclusion in exclusions):
                return (), ()
            return self._sources_in(hidden, folder, survey.listing(folder))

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


def _hidden_by_default(task: Task) -> Hidden:
    """Outputs that are kept in git are other tasks' sources."""
    return lambda owner: owner.label == task.label or not owner.overwrite_tracked
