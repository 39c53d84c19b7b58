"""What has happened to a tree and its inputs since the last build, and which of its files can no longer be trusted."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from crossrig_tasks.build.cmake.programs import git_use
from crossrig_tasks.build.cmake.programs.build_tools import OBJECTS, Ninja
from crossrig_tasks.build.cmake.programs.build_tree import BuildTree
from crossrig_tasks.build.cmake.programs.command_lines import named_paths
from crossrig_tasks.build.cmake.programs.compilations import Compilations
from crossrig_tasks.build.cmake.programs.objects import Objects
from crossrig_tasks.build.cmake.programs.tree_files import InputStamps, real_paths, stamps_of_inputs
from crossrig_tasks.build.cmake.programs.tree_state import TreeState


class Changes(NamedTuple):
    objects: Objects
    inputs: InputStamps
    """Their stamps now."""
    changed: set[str]
    """The inputs that have changed, and what those lead to."""
    stale: set[str]
    """The tree's files that must go."""
    is_edit: bool
    """Whether the rest of the tree can stay."""


def find_changes(tree: BuildTree, paths: Sequence[str]) -> Changes:
    """`paths` are the task's inputs."""
    state, tool, files = tree.state, tree.tool, tree.files()
    inputs, altered = stamps_of_inputs(paths), state.altered(files)
    differing = {path for path, _ in inputs.items() ^ state.inputs.items()}
    sources = real_paths(differing)
    changed = differing | sources
    # Adding or turning a symlink is like adding a file, or a whole folder.
    come_or_gone = {path for path in differing if inputs.get(path, ())[:1] != state.inputs.get(path, ())[:1]}
    if not state.settled or come_or_gone or altered or state.compilations.links_have_turned():
        commands = state.steps.commands
        state.compilations = Compilations().add(tree.folder, commands, tool.dependencies() if commands else {})
    objects = state.kept.objects() if state.kept else Objects(state.steps.commands, state.compilations.reads)

    stale = objects.reading(changed | altered) | objects.older_than_their_sources(tree.folder)
    stale |= altered | state.strays(files)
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
        and sources.isdisjoint(state.read_by_configure)
        and _are_compiled(sources, objects, tree)
        and not (state.git_queries and state.git_state != git_use.git_state())
        # Only Ninja can run some custom commands again without the others.
        and not (changed and not is_ninja and untracked_outputs(state, objects))
    )
    return Changes(objects, inputs, changed, stale, is_edit)


def untracked_outputs(state: TreeState, objects: Objects) -> set[str]:
    """Those of the commands that may read a file without depending on it."""
    return set(filter(os.path.exists, set(state.steps.untracked) - objects.reads.keys()))


def _are_compiled(sources: set[str], objects: Objects, tree: BuildTree) -> bool:
    """A source that has never compiled, as a new one with an error, is known only from its command."""
    if unknown := sources - objects.all_reads:
        for path, command in tree.state.steps.commands.items():
            if path.endswith(OBJECTS) and path not in objects.reads and not os.path.exists(path):
                unknown -= named_paths(command, str(tree.folder))
    return not unknown
