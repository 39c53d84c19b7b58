"""What is refused before anything runs or is removed."""

import re
import shlex
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from crossrig.config.root import PACKAGE_FILE
from crossrig.files.globs import Glob, ancestors, covered, is_within, join_path, parse_globs
from crossrig.files.removal import link_above
from crossrig.graph.output_owners import OutputOwners
from crossrig.graph.traversal import readable
from crossrig.model.environment import PINNED_IMAGE, Recipes
from crossrig.model.errors import UsageError, suggest
from crossrig.model.labels import parse_label
from crossrig.model.task import Task
from crossrig.vcs.work_tree import WorkTree


def check_paths(root: Path, tasks: Mapping[str, Task], packages: Collection[str]) -> None:
    owners, packages = OutputOwners(), frozenset(packages)
    for task in tasks.values():
        for field in ("inputs", "more_inputs", "outputs"):
            for text in getattr(task, field) or ():
                try:
                    for glob in parse_globs(task.folder, [text]):
                        if field == "outputs" and not glob.negated:
                            _check_output(task, glob)
                except ValueError as fault:
                    raise _refuse(root, task, field, text, f"{fault}.") from None
        owners.add(task)
    for task, glob, other, other_glob in owners.conflicts():
        problem = f'overlaps "{other_glob.text}", an output of {other.label}. Each path has one task that writes it.'
        if parse_label(task.label)[:2] == parse_label(other.label)[:2]:
            problem += ' Put "{target}", or the name of a matrix axis in braces, in the path.'
        raise _refuse(root, task, "outputs", glob.text, problem)
    for file in ("registry.yaml", *(join_path(package, PACKAGE_FILE) for package in sorted(packages))):
        if owner := owners.owner(file):
            raise _refuse(root, owner, "outputs", _covering(owner, file), f"covers {file}.")
    ordered = sorted(package + "/" for package in packages)
    for task in tasks.values():
        _check_subpackages(root, task, packages, ordered)
        for field in ("inputs", "more_inputs"):
            _check_inputs(root, task, field, tasks, owners)


def check_images(root: Path, tasks: Mapping[str, Task], recipes: Recipes) -> None:
    for task in tasks.values():
        image = task.image
        if image is None or image in recipes.folders or re.fullmatch(PINNED_IMAGE, image):
            continue
        if "@" in image:
            problem = "has no whole digest. Write it as name@sha256:<64 hexadecimal digits>."
        else:
            quoted = shlex.quote(image)
            problem = (
                "is not an environment, and a tag can move. Pin it by the name@sha256:... that this prints:\n"
                f"  docker pull -q {quoted} && docker inspect --format '{{{{index .RepoDigests 0}}}}' {quoted}"
            )
            problem += "" if {":", "/"} & set(image) else suggest(image, recipes.folders)
        raise task.origin.at("image").error(root, f'the image "{image}" of {task.label} {problem}')


def check_dependents(root: Path, tasks: Mapping[str, Task], coordinated: Collection[str]) -> None:
    for task in tasks.values():
        for dep in task.deps:
            if tasks[dep].uses in coordinated:
                message = f"{task.label} depends on {dep}, a measurement. Measurements run after all other tasks."
                raise task.origin.at("deps").error(root, message)


def check_removal(root: Path, tasks: Iterable[Task], git: WorkTree) -> None:
    """Outputs are removed before their task runs, so they may not be tracked files, or be reached by a link."""
    prefix = f"{root}/"
    for task in tasks:
        globs = parse_globs(task.folder, task.outputs)
        for glob in globs:
            if glob.negated:
                continue
            if link := link_above(prefix, task.folder, glob.parent):
                raise _refuse(
                    root, task, "outputs", glob.text, f"is reached through a link, {link}. Name the real folder."
                )
            tracked = next(filter(partial(covered, globs), git.tracked_in(task.folder, glob.base)), None)
            if tracked and not task.overwrite_tracked:
                problem = (
                    f"covers {tracked}, which git tracks. Outputs are removed before a task runs.\n"
                    'Narrow the pattern, or set "overwrite_tracked: true" if the task generates that file.'
                )
                raise _refuse(root, task, "outputs", _covering(task, tracked), problem)


def _check_output(task: Task, glob: Glob) -> None:
    if not is_within(glob.base, task.folder):
        raise ValueError("is outside its package")
    if glob.base == task.folder and not glob.rest:
        raise ValueError("is the whole package. Name the files or folders that the task writes")
    if {".git", ".crossrig"}.intersection(glob.base.split("/")):
        raise ValueError("is inside .git or .crossrig")


def _check_subpackages(root: Path, task: Task, packages: Collection[str], ordered: Sequence[str]) -> None:
    """`ordered` is sorted, and each has a slash at its end."""
    globs = parse_globs(task.folder, task.outputs)
    for glob in (glob for glob in globs if not glob.negated):
        reached = [above for above in ancestors(glob.base) if above in packages and len(above) > len(task.folder)]
        if glob.rest:
            prefix = join_path(glob.base, "")
            beneath = ordered[bisect_right(ordered, prefix) : bisect_left(ordered, prefix + "\U0010ffff")]
            reached += [
                name[:-1] for name in beneath if name != "/" and glob.overlaps(Glob(name, name[:-1], (), False))
            ]
        for package in reached:
            if not any(other.negated and other.covers(package) for other in globs):
                problem = f"reaches outside its package, into //{package}. Narrow it, or leave that folder out with !."
                raise _refuse(root, task, "outputs", glob.text, problem)


def _check_inputs(root: Path, task: Task, field: str, tasks: Mapping[str, Task], owners: OutputOwners) -> None:
    for glob in parse_globs(task.folder, getattr(task, field) or ()):
        owner = None if glob.negated else owners.owner(join_path(glob.base, "*") if glob.rest else glob.base)
        if owner is None or owner is task:
            if owner and not glob.rest:
                raise _refuse(root, task, field, glob.text, "is also its output, which is removed before it runs.")
        elif not owner.overwrite_tracked and owner.label not in readable(task, tasks, lambda dep: not dep.outputs):
            problem = f'is an output of {owner.label}. Add that task to "deps".'
            raise _refuse(root, task, field, glob.text, problem)


def _covering(task: Task, path: str) -> str:
    return next(glob.text for glob in parse_globs(task.folder, task.outputs) if glob.covers(path))


def _refuse(root: Path, task: Task, field: str, text: str, problem: str) -> UsageError:
    origin = (
        task.origin.at("data") if field == "more_inputs" else task.origin.at(field, getattr(task, field).index(text))
    )
    noun = "output" if field == "outputs" else "input"
    return origin.error(root, f'the {noun} "{text}" of {task.display_name} {problem}')
