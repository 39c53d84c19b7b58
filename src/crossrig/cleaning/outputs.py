"""Which outputs may be removed: those that are still as their task left them, and that git does not track."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from crossrig.cache.outputs import OutputFiles
from crossrig.cleaning.declarations import Declarations
from crossrig.cleaning.removal import Removal
from crossrig.engine.output_records import OutputRecord
from crossrig.files.globs import ancestors
from crossrig.files.removal import link_above
from crossrig.graph.workspace import Workspace
from crossrig.model.content import EMPTY_FOLDER, Content, link_content
from crossrig.model.errors import CrossrigError
from crossrig.model.labels import parse_label
from crossrig.model.task import Task

_NOT_MADE = "crossrig did not make it"


class Output(NamedTuple):
    path: str
    content: Content
    maker: str
    owner: Task | None
    """The task that declares it now. None if it is stale."""

    @property
    def label(self) -> str:
        return self.owner.label if self.owner else self.maker


def recorded_outputs(record: OutputRecord, declarations: Declarations) -> Iterator[Output]:
    for mode, files in record.by_mode.items():
        for path, content in files.items():
            yield Output(path, content, record.label, declarations.owner(path, mode))


def output_removal(workspace: Workspace, label: str, outputs: Iterable[Output], *, stale: bool) -> Removal:
    """A path may be among `outputs` several times, and then goes if it has any of those contents."""
    prefix, task = workspace.index.prefix, None if stale else workspace.plan.tasks[label]
    package = parse_label(label).package
    made: dict[str, set[Content]] = {}
    for output in outputs:
        made.setdefault(output.path, set()).add(output.content)
    files, kept, empty = {}, {}, []
    for path in sorted({*made, *(_declared_paths(workspace, task) if task else ())}):
        if not os.path.lexists(prefix + path):
            continue
        status = os.lstat(prefix + path)
        if link := link_above(prefix, task.folder if task else "", path.rpartition("/")[0]):
            kept[path] = f"{link} is a link"
        elif stat.S_ISDIR(status.st_mode):
            empty += [path] if EMPTY_FOLDER in made.get(path, ()) else []
        elif any(workspace.git.tracked_in(package, path)):
            kept[path] = "git tracks it"
        elif reason := _reason_to_keep(workspace, path, status, made.get(path, ())):
            kept[path] = reason
        else:
            files[path] = status.st_size
    staying = {"", package, task.folder if task else package, *workspace.plan.packages}
    parents = {*empty, *(path.rpartition("/")[0] for path in files)}
    folders = {above for one in parents for above in takewhile(lambda path: path not in staying, ancestors(one))}
    return Removal(owner=label, stale=stale, files=files, kept=kept, folders=tuple(folders))


def _declared_paths(workspace: Workspace, task: Task) -> list[str]:
    with suppress(CrossrigError):  # They are behind a link, so crossrig has put none of them there.
        return OutputFiles(workspace.index, task.folder, task.outputs).paths()
    return []


def _reason_to_keep(workspace: Workspace, path: str, status: os.stat_result, made: Collection[Content]) -> str | None:
    if not made:
        return _NOT_MADE
    if stat.S_ISLNK(status.st_mode):
        content = link_content(os.readlink(workspace.index.prefix + path))
    elif stat.S_ISREG(status.st_mode):
        content = workspace.index.regular_state(path, status)[1]
    else:
        return _NOT_MADE
    return None if content in made else "it has been edited"
