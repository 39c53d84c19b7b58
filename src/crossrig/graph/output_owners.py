"""Which task owns which output paths."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from crossrig.files.globs import Glob, ancestors, covered, join_path, parse_globs
from crossrig.model.task import Task


class OutputOwners:
    def __init__(self) -> None:
        self._by_base: dict[str, list[tuple[Glob, Sequence[Glob], Task]]] = {}
        self._children: dict[str, set[str]] = {}
        """By folder, the names in it that are the base of some output pattern."""
        self._beneath: dict[str, bool] = {}

    def add(self, task: Task) -> None:
        globs = parse_globs(task.folder, task.outputs)
        for glob in globs:
            if not glob.negated:
                self._by_base.setdefault(glob.base, []).append((glob, globs, task))
                folder, _, name = glob.base.rpartition("/")
                self._children.setdefault(folder, set()).add(name)

    def owner(self, path: str) -> Task | None:
        for base in ancestors(path):
            for _, globs, task in self._by_base.get(base, ()):
                if covered(globs, path):
                    return task
        return None

    def may_write_in(self, folder: str) -> bool:
        """Whether some task's outputs could lie in a folder, which it would then come and go with."""
        whole = Glob(folder, folder, (), False)
        return any(glob.overlaps(whole) for patterns in self._by_base.values() for glob, _, _ in patterns)

    def without_outputs(
        self, folder: str, names: Sequence[str], hidden: Callable[[Task], bool], *, folders: bool
    ) -> Sequence[str]:
        """The names in a folder, but for the outputs of the tasks that are `hidden`."""
        if self._is_beneath_a_base(folder):
            candidates: Iterable[str] = names
        elif folder in self._children:
            candidates = self._children[folder].intersection(names)
        else:
            return names
        outputs = {name for name in candidates if self._hides(join_path(folder, name), hidden, folders)}
        return [name for name in names if name not in outputs] if outputs else names

    def _is_beneath_a_base(self, folder: str) -> bool:
        if folder not in self._beneath:
            self._beneath[folder] = not self._by_base.keys().isdisjoint(ancestors(folder))
        return self._beneath[folder]

    def _hides(self, path: str, hidden: Callable[[Task], bool], is_folder: bool) -> bool:
        owner = self.owner(path)
        if owner is None or not hidden(owner):
            return False
        # A folder with exceptions may still hold sources, so each of its files is asked about in turn.
        return not (is_folder and any(text.startswith("!") for text in owner.outputs))

    def conflicts(self) -> Iterator[tuple[Task, Glob, Task, Glob]]:
        """Pairs of tasks whose outputs could be the same path."""
        for base, patterns in self._by_base.items():
            above = [pattern for folder in ancestors(base) for pattern in self._by_base.get(folder, ())]
            for glob, globs, task in patterns:
                for other_glob, other_globs, other in above:
                    if other is task or not glob.overlaps(other_glob):
                        continue
                    if not _excepts(other_globs, glob) and not _excepts(globs, other_glob):
                        yield task, glob, other, other_glob


def _excepts(globs: Sequence[Glob], pattern: Glob) -> bool:
    return any(glob.negated and (glob.covers(pattern.base) or glob[1:3] == pattern[1:3]) for glob in globs)
