"""What has happened to a tree and its inputs since the last build, and which of its files can no longer be trusted."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from crossrig_tasks.build.cmake.programs import git_use
from crossrig_tasks.build.cmake.programs.build_tools import Make, Ninja
from crossrig_tasks.build.cmake.programs.compilations import Compilations
from crossrig_tasks.build.cmake.programs.objects import Objects
from crossrig_tasks.build.cmake.programs.tree_files import Stamps
from crossrig_tasks.build.cmake.programs.tree_state import TreeState


class Changes(NamedTuple):
    objects: Objects
    inputs: dict[str, tuple[int, ...]]
    """Their stamps now."""
    changed: set[str]
    """The inputs that have changed, and what those lead to."""
    stale: set[str]
    """The tree's files that must go."""
    is_edit: bool
    """Whether the rest of the tree can stay."""


def find_changes(state: TreeState, tool: Ninja | Make, tree: Path, files: Stamps, paths: Sequence[str]) -> Changes:
    """`files` are the tree's, and `paths` are the task's inputs."""
    inputs, altered = stamps_of_inputs(paths), state.altered(files)
    differing = {path for path, _ in inputs.items() ^ state.inputs.items()}
    sources = set(map(os.path.realpath, differing))
    changed = differing | sources
    # Adding or turning a symlink is like adding a file, or a whole folder.
    come_or_gone = {path for path in differing if inputs.get(path, ())[:1] != state.inputs.get(path, ())[:1]}
    if not state.settled or come_or_gone or altered or state.compilations.links_have_turned():
        commands = state.steps.commands
        state.compilations = Compilations().add(tree, commands, tool.dependencies() if commands else {})
    objects = state.kept.objects() if state.kept else Objects(state.steps.commands, state.compilations.reads)

    stale = objects.reading(changed | altered) | objects.older_than_their_sources(tree) | altered | state.strays(files)
    if changed:
        stale |= (objects.embedding() if state.kept else state.compilations.embedding) | objects.finding(changed)
    stale |= objects.looking_for(come_or_gone) if come_or_gone else set()
    if any(os.path.islink(path) and os.path.isdir(path) for path in differing):
        stale |= objects.reads.keys()
    is_ninja = isinstance(tool, Ninja)
    is_edit = (
        state.settled
        and not (come_or_gone or state.kept)
        # Ninja runs again what it has run by hand, once the outputs of that are removed.
        and altered.issubset(state.steps.commands if is_ninja else ())
        and sources <= objects.all_reads - state.read_by_configure
        and not (state.git_queries and state.git_state != git_use.git_state())
        # Only Ninja can run some custom commands again without the others.
        and not (changed and not is_ninja and untracked_outputs(state, objects))
    )
    return Changes(objects, inputs, changed, stale, is_edit)


def untracked_outputs(state: TreeState, objects: Objects) -> set[str]:
    """Those of the commands that may read a file without depending on it."""
    return set(filter(os.path.exists, set(state.steps.untracked) - objects.reads.keys()))


def stamps_of_inputs(paths: Iterable[str]) -> dict[str, tuple[int, ...]]:
    """The first number changes when a symlink is turned."""
    stamps: dict[str, tuple[int, ...]] = {}
    for path in paths:
        link = os.lstat(path)
        status = os.stat(path) if (is_link := stat.S_ISLNK(link.st_mode)) and os.path.exists(path) else link
        stamps[path] = (link.st_ctime_ns if is_link else 0, status.st_mtime_ns, status.st_ctime_ns, status.st_size)
    return stamps
