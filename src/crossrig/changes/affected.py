"""`--affected`: the tasks whose inputs or definitions a branch has changed, and all that depends on them."""

import os
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from crossrig.changes.tool_paths import program_paths
from crossrig.config.root import PACKAGE_FILE
from crossrig.files.globs import Glob, ancestors, covered, is_within, join_path, parse_globs
from crossrig.graph.checkouts import workspace_at
from crossrig.graph.traversal import with_dependents
from crossrig.graph.workspace import Workspace
from crossrig.model.errors import CrossrigError
from crossrig.model.origin import Origin
from crossrig.model.task import Task
from crossrig.vcs.diff import Changes, NoBase, changes_since, merge_base, tracked_links

_MOST_LINKS_IN_A_ROW = 8


def affected_by(workspace: Workspace, ref: str, warn: Callable[[str], None]) -> set[str]:
    tasks = workspace.plan.tasks
    try:
        base = merge_base(workspace.root, ref)
        plain = changes_since(workspace.root, base)
        changes = _through_links(workspace, plain)
        changed = _ChangedPaths(workspace, changes, (changes.files | changes.folders) - plain.files - plain.folders)
        direct = {label for label, task in tasks.items() if changed.touches(task)}
        if _may_redefine(workspace, changes):
            direct.update(_redefined(workspace, base))
    except NoBase as reason:
        warn(f"Everything counts as affected: {reason}")
        return set(tasks)
    return with_dependents(tasks, direct)


class _ChangedPaths:
    """Asks patterns rather than the disk, since a deleted file is a change too."""

    def __init__(self, workspace: Workspace, changes: Changes, relinked: set[str]) -> None:
        """`relinked` are the paths that count as changed only for what they lead to. An output may be one."""
        self._workspace = workspace
        self._relinked = relinked
        self._files = sorted(changes.files)
        self._folders = changes.folders

    def touches(self, task: Task) -> bool:
        own, more = (parse_globs(task.folder, texts or ()) for texts in (task.inputs, task.more_inputs))
        by_default = task.inputs is None or (bool(own) and own[0].negated)
        return (
            (by_default and self._in_default_inputs(task, task.folder, own))
            or any(self._in_default_inputs(task, folder, []) for folder in task.source_folders)
            or any(self._matches(globs) for globs in (own, more))
            or any(any(self._beneath(path)) for path in program_paths(self._workspace, task))
            or any(
                path in self._relinked
                for glob in parse_globs(task.folder, task.outputs)
                for path in self._beneath(glob.base)
            )
        )

    def _in_default_inputs(self, task: Task, folder: str, patterns: Sequence[Glob]) -> bool:
        everything = [Glob("", folder, (), False), *patterns]
        return any(
            self._workspace.inputs.is_default_input(task, folder, path) and covered(everything, path)
            for path in self._beneath(folder)
        )

    def _matches(self, globs: Sequence[Glob]) -> bool:
        return any(
            covered(globs, path) or any(is_within(path, folder) for folder in self._folders)
            for glob in globs
            if not glob.negated
            for path in self._beneath(glob.base)
        )

    def _beneath(self, path: str) -> Iterator[str]:
        """The changed paths at or beneath this one."""
        files = self._files
        for at in range(bisect_left(files, path), len(files)):
            if not files[at].startswith(path):
                break
            if is_within(files[at], path):
                yield files[at]
        for folder in self._folders:
            if is_within(folder, path) or is_within(path, folder):
                yield max(folder, path, key=len)


def _relative(workspace: Workspace, paths: Iterable[str]) -> Iterator[str]:
    prefix = workspace.index.prefix
    return (path.removeprefix(prefix) for path in paths if path.startswith(prefix))


def _through_links(workspace: Workspace, changes: Changes) -> Changes:
    """A change to what a link leads to is a change under the link's name too."""
    leads = {}
    walked = (
        join_path(folder, name)
        for folder, (_, _, names) in workspace.folders.walk(workspace.plan.settings.ignore)
        for name in names
    )
    for link in {*walked, *tracked_links(workspace.root)}:
        if os.path.islink(absolute := workspace.index.prefix + link):
            step = os.path.join(os.path.dirname(absolute), os.readlink(absolute))
            leads[link] = {os.path.relpath(path, workspace.root) for path in (step, os.path.realpath(absolute))} - {"."}
    files, folders = set(changes.files), set(changes.folders)
    # A link that now leads elsewhere changes all that was reached through it.
    folders.update(link for link in leads if link in files and os.path.isdir(workspace.index.prefix + link))
    for _ in range(_MOST_LINKS_IN_A_ROW):
        before = len(files), len(folders)
        for link, target in ((link, target) for link, targets in leads.items() for target in targets):
            if not is_within(link, target):
                files |= {link + path[len(target) :] for path in files if is_within(path, target)}
                folders |= {
                    link + path[len(target) :] for path in folders if is_within(path, target) or is_within(target, path)
                }
        if before == (len(files), len(folders)):
            break
    inside = ({path for path in paths if not is_within(path, "..")} for paths in (files, folders))
    return Changes(next(inside), next(inside), changes.reshaped)


def _may_redefine(workspace: Workspace, changes: Changes) -> bool:
    consulted = workspace.plan.consulted
    if code := changes.files.intersection(_relative(workspace, (path for path in consulted if path.endswith(".py")))):
        raise NoBase(f"{min(code)} has changed, and it has a hand in describing tasks.")
    recipes = ["docker", *_relative(workspace, (str(folder.parent) for folder in workspace.recipes.folders.values()))]
    return (
        bool(changes.folders)
        or (changes.reshaped and bool(workspace.plan.template_patterns))
        or any(
            path in consulted or path.rpartition("/")[2] == PACKAGE_FILE or any(is_within(path, top) for top in recipes)
            for path in changes.files
        )
    )


def _redefined(workspace: Workspace, base: str) -> list[str]:
    """The tasks that the base does not have, or describes otherwise."""
    with tempfile.TemporaryDirectory(prefix="crossrig-") as folder:
        try:
            old = workspace_at(workspace.root, workspace.plugins, base, Path(folder), all_submodules=False)
            images = {task.image for task in workspace.plan.tasks.values() if task.image}
            renewed = {image for image in images if _image(old, image) != _image(workspace, image)}
            # A folder that has become a package is no longer among the default inputs of the one above it.
            split = [name for name in {*workspace.plan.packages} - {*old.plan.packages} if (old.root / name).is_dir()]
            shrunk = {next((up for up in ancestors(name) if up in old.plan.packages), None) for name in split}
        except CrossrigError as error:
            raise NoBase(f"the base cannot be read. {error}") from None
    return [
        label
        for label, task in workspace.plan.tasks.items()
        if label not in old.plan.tasks
        or (task.folder in shrunk and (task.inputs is None or "".join(task.inputs).startswith("!")))
        or task.image in renewed
        or _keyed_fields(task) != _keyed_fields(old.plan.tasks[label])
    ]


def _image(workspace: Workspace, name: str) -> object:
    if name not in workspace.recipes.folders:
        return None
    return [(part.digest, list(workspace.pins.of(part))) for part in workspace.recipes.get(name).lineage]


def _keyed_fields(task: Task) -> Task:
    return msgspec.structs.replace(task, origin=Origin(), description="", presets=(), equivalent="")
