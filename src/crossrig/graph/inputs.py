"""Finding a task's input files."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from crossrig.files.gitignore import ALWAYS_IGNORED, IgnoreRules
from crossrig.files.globs import Glob, ancestors, is_within, join_path, parse_globs
from crossrig.files.index import FileIndex
from crossrig.files.observations import Observations
from crossrig.files.snapshot import Snapshot
from crossrig.graph.input_scan import Inputs, InputScan, digest_of
from crossrig.graph.output_owners import OutputOwners
from crossrig.graph.plan import Plan
from crossrig.graph.traversal import readable
from crossrig.model.content import FileStates
from crossrig.model.labels import parse_label
from crossrig.model.task import Task
from crossrig.vcs.work_tree import WorkTree

Hidden = Callable[[Task], bool]
"""Whether a task's outputs are left out of the files being listed."""


class InputFinder:
    def __init__(
        self, index: FileIndex, ignore: IgnoreRules, work_tree: WorkTree, plan: Plan, snapshot: Snapshot
    ) -> None:
        self._index = index
        self._ignore = ignore
        self._work_tree = work_tree
        self._tasks = plan.tasks
        self._packages = frozenset(plan.packages)
        self._related: dict[tuple[str, str], bool] = {}
        self._snapshot = snapshot

    @cached_property
    def owners(self) -> OutputOwners:
        owners = OutputOwners()
        for task in self._tasks.values():
            owners.add(task)
        return owners

    def files(self, task: Task) -> FileStates:
        """A task's inputs as they are now."""
        return self._list(task, InputScan(self._index))

    def find(self, task: Task) -> Inputs:
        """For keying one of the plan's tasks. If they have not changed, they are listed only when asked for."""
        if found := self._snapshot.get(f"inputs {task.label}"):
            return Inputs(lambda: self.files(task), *found)
        scan = InputScan(self._index)
        files = self._list(task, scan)
        return Inputs(files, digest_of(files), scan)

    def record(self, task: Task, inputs: Inputs) -> Observations | None:
        """Put what `find` gave in the snapshot. Returns what it rests on, unless that cannot be said."""
        if not isinstance(scan := inputs.source, InputScan):
            return scan
        self._ignore.observe(scan)
        if scan.asked_git:
            scan.add(self._work_tree.observation)
        if scan.warnings or (observations := scan.observations()) is None:
            return None
        self._snapshot.put(f"inputs {task.label}", inputs.digest, observations)
        return observations

    def behind_links(self, targets: Iterable[str]) -> FileStates:
        """The sources that output links lead to. Outside the workspace, only a file counts."""
        paths: set[str] = set()
        scan = InputScan(self._index)
        for target in targets:
            if target.startswith("/") or is_within(target, ".."):
                paths.add(os.path.normpath(os.path.join(self._index.prefix, target)))
            else:
                glob = Glob(target, "" if target == "." else target, (), False)
                paths.update(self._expand(scan, lambda owner: True, glob, ()))
        return scan.sorted_states(paths)

    def _list(self, task: Task, scan: InputScan) -> FileStates:
        if task.inputs is None:
            paths = set(self._default(scan, task, task.folder))
        else:
            paths = self._declared(scan, task, task.inputs)
        if task.more_inputs:
            paths |= self._declared(scan, task, task.more_inputs)
        for folder in task.source_folders:
            paths.update(self._default(scan, task, folder))
        return scan.sorted_states(paths)

    def is_default_input(self, task: Task, top: str, path: str) -> bool:
        """For a file beneath `top` that git tracks, or does not ignore. It need not exist."""
        package = next((above for above in ancestors(path) if above in self._packages), "")
        return len(package) <= len(top) and not self._is_output(_hidden_by_default(task), path)

    def _default(self, scan: InputScan, task: Task, top: str) -> list[str]:
        hidden = _hidden_by_default(task)
        found: list[str] = []
        pending = [top]
        while pending:
            folder = pending.pop()
            listing = scan.listing(folder)
            ignored = self._ignore.names(folder, listing)
            files, folders = self._sources_in(scan, hidden, folder)
            prefix = join_path(folder, "")
            found += [prefix + name for name in files if name not in ignored]
            pending += [
                path for name in folders if name not in ignored and (path := prefix + name) not in self._packages
            ]
            if ignored:
                names = ignored.intersection((*files, *folders))
                scan.asked_git |= bool(names)
                tracked = (path for name in names for path in self._work_tree.tracked(prefix + name))
                found += [path for path in tracked if self.is_default_input(task, top, path)]
        return found

    def _declared(self, scan: InputScan, task: Task, patterns: Sequence[str]) -> set[str]:
        globs = parse_globs(task.folder, patterns)
        paths = set(self._default(scan, task, task.folder)) if globs and globs[0].negated else set()
        unrelated = []

        def hidden(owner: Task) -> bool:
            if self._is_related(task, owner):
                return True
            unrelated.append(owner)
            return False

        matched = set()
        for at, glob in enumerate(globs):
            if glob.negated:
                paths = {path for path in paths if not glob.covers(path)}
                continue
            found = set(self._expand(scan, hidden, glob, [later for later in globs[at:] if later.negated]))
            if found or self.owners.owner(glob.base):
                matched.add(glob.text)
            paths |= found
        for text in () if task.guessed_inputs else patterns:
            if text not in matched and not text.startswith("!"):
                scan.warnings.append(f'The input "{text}" of {task.label} matches no file.')
        if unrelated:
            owners = {owner.label: path for path in sorted(paths) if (owner := self.owners.owner(path))}
            scan.warnings += [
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
        reader = self._tasks.get(reader.label, reader)  # A command may have added dependencies that the plan lacks.
        asked = (reader.label, owner.label)
        if asked not in self._related:
            self._related[asked] = not owner.overwrite_tracked and (
                parse_label(owner.label)[:2] == parse_label(reader.label)[:2]
                or owner.label in readable(reader, self._tasks, lambda dep: not dep.outputs)
                or reader.label in readable(owner, self._tasks, lambda dep: True)
            )
        return self._related[asked]

    def _expand(self, scan: InputScan, hidden: Hidden, glob: Glob, exclusions: Sequence[Glob]) -> Iterator[str]:
        def lister(folder: str) -> tuple[Sequence[str], Sequence[str]]:
            if any(exclusion.covers(folder) for exclusion in exclusions):
                return (), ()
            return self._sources_in(scan, hidden, folder)

        pending = []
        if glob.rest:
            for path, is_folder in glob.search(lister):
                if is_folder:
                    pending.append(path)
                else:
                    yield path
        elif scan.is_folder(glob.base):
            pending.append(glob.base)
        elif os.path.lexists(self._index.prefix + glob.base) and not self._is_output(hidden, glob.base):
            yield glob.base
        while pending:
            folder = pending.pop()
            files, folders = lister(folder)
            if not any(scan.listing(folder)) and not self.owners.may_write_in(folder):
                scan.empty_folders.add(folder)
                yield folder
            yield from (join_path(folder, name) for name in files)
            pending += [join_path(folder, name) for name in folders]

    def _is_output(self, hidden: Hidden, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return not self.owners.without_outputs(folder, [name], hidden, folders=False)

    def _sources_in(self, scan: InputScan, hidden: Hidden, folder: str) -> tuple[Sequence[str], Sequence[str]]:
        """A folder's sources. A link is a file, and also a folder if it leads to one that is not above it."""
        files, folders, links = scan.listing(folder)
        for name in links:
            scan.watch(join_path(folder, name))
        if links:
            files += links
            folders += tuple(name for name in links if self._leads_onward(folder, name))
        if ".git" in files:
            files = tuple(name for name in files if name != ".git")
        return (
            self.owners.without_outputs(folder, files, hidden, folders=False),
            self.owners.without_outputs(
                folder, [name for name in folders if name not in ALWAYS_IGNORED], hidden, folders=True
            ),
        )

    def _leads_onward(self, folder: str, name: str) -> bool:
        prefix = self._index.prefix
        target = os.path.realpath(prefix + join_path(folder, name))
        return os.path.isdir(target) and not any(
            is_within(os.path.realpath(prefix + above), target.rstrip("/")) for above in ancestors(folder)
        )


def _hidden_by_default(task: Task) -> Hidden:
    """Outputs that are kept in git are other tasks' sources."""
    return lambda owner: owner.label == task.label or not owner.overwrite_tracked
