"""Building in a kept tree what a new tree would build.

Ninja and make know only what a project declares, so they are not trusted to notice a change. After any change the tree
is emptied, but for the objects that the change cannot have reached. The one shortcut is for an edit of files that the
compiler has read, and that configuring was seen not to open.
"""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Sequence

from crossrig_tasks.build.cmake.programs import git_use
from crossrig_tasks.build.cmake.programs.build_tools import OBJECTS
from crossrig_tasks.build.cmake.programs.build_tree import BuildTree
from crossrig_tasks.build.cmake.programs.build_warnings import BuildWarnings
from crossrig_tasks.build.cmake.programs.changes import Changes, find_changes, untracked_outputs
from crossrig_tasks.build.cmake.programs.compilations import Compilations
from crossrig_tasks.build.cmake.programs.kept_objects import KeptObjects
from crossrig_tasks.build.cmake.programs.objects import Objects
from crossrig_tasks.build.cmake.programs.opened_files import opened_among
from crossrig_tasks.build.cmake.programs.tree_files import Stamps, real_paths, remove, stamp_of
from crossrig_tasks.build.cmake.programs.tree_state import TreeState
from crossrig_tasks.build.cmake.programs.undeclared_reads import check_reads

_COMPILERS = ("CC", "CXX", "CUDACXX", "CROSSRIG_NDK")
"""A test that builds in the tree may have been given others than the build was."""


class Build:
    """The caller holds the tree's lock alone. `environment` has more variables for the build tool."""

    def __init__(self, tree: BuildTree, configure: Sequence[str], environment: dict[str, str]) -> None:
        git_use.trace_git()
        self._tree, self._configure, self._variables = tree, configure, {**os.environ, **environment}
        compilers = list(map(self._variables.get, _COMPILERS))
        settings = [tree.root, *configure, repr((tree.chosen_config, environment, compilers))]
        if tree.load().settings != settings or not tree.folder.is_dir():
            tree.discard()
            tree.folder.mkdir(parents=True)
            tree.state = TreeState(settings)
        self.warnings = BuildWarnings(tree.folder)

    def run(self, arguments: Sequence[str], inputs: Sequence[str], *, for_tests: bool = False) -> int:
        """Returns the build tool's exit status."""
        tree, state, downloads = self._tree, self._tree.state, None
        changes = find_changes(tree, inputs)
        tree.unsettle()
        remove(changes.stale, tree.folder)
        # Other targets' products would stay among the outputs.
        is_edit = changes.is_edit and state.build_arguments == list(arguments)
        is_edit &= for_tests or not state.changed_for_tests
        state.inputs, state.build_arguments = changes.inputs, list(arguments)
        if not is_edit:
            from crossrig_tasks.build.cmake.programs.configuring import configure

            self.warnings.keep_only_those_of_objects()
            downloads = configure(tree, self._configure, changes)
            tree.save()
        elif changes.changed:
            self._discard_untracked(changes)
        command = ["cmake", "--build", str(tree.folder), "--parallel", os.environ["CROSSRIG_CPUS"]]
        command += tree.config_arguments
        if state.kept and (status := self._generate(command, state.kept)):
            return status
        status, files = self._run_build_tool([*command, *arguments], changes.objects)
        state.changed_for_tests = for_tests and (state.changed_for_tests or files != state.files)
        self._record(files, is_edit=is_edit)
        if downloads:
            downloads.collect()
        if not status:
            self._check_compilers_reads()
        return status

    def _discard_untracked(self, changes: Changes) -> None:
        """After an edit, whatever may have read the file without depending on it."""
        tree, state, steps = self._tree, self._tree.state, self._tree.state.steps
        outputs = untracked_outputs(state, changes.objects)
        # COMMAND makes a generator be built first, but does not run it again when it changes.
        new_generator = outputs.intersection(steps.before_generated) or not all(
            map(os.path.exists, steps.before_generated)
        )
        if steps.generated and (
            new_generator or state.read_by_generators is None or changes.changed & state.read_by_generators
        ):
            state.kept = KeptObjects.of(changes.objects, tree.folder, ())
            outputs |= steps.generated.keys()
        if outputs:
            tree.save()
            tree.tool.forget(outputs.__contains__)
            remove(outputs, tree.folder)

    def _generate(self, command: Sequence[str], kept: KeptObjects) -> int:
        """Custom commands run first. That shows what they read, and what they write unchanged is not compiled again."""
        state = self._tree.state
        if state.steps.generated:
            print("The custom commands run first.")
            with opened_among(real_paths(state.inputs)) as opened:
                status = self.warnings.run(command, self._variables, ["--target", *state.steps.generated.values()])
            if status:
                return status
            state.read_by_generators = opened
            remove(kept.compare(), self._tree.folder)
        state.kept = None
        self._tree.save()
        return 0

    def _run_build_tool(self, command: Sequence[str], objects: Objects) -> tuple[int, Stamps]:
        """Returns its exit status, and the tree's files after it."""
        tree, state = self._tree, self._tree.state
        before = {path: stamp_of(path) for path in (*objects.reads, *state.steps.generated)}
        status, files = self.warnings.run(command, self._variables), tree.files()
        # The project may have begun or ceased to write a header that the older objects looked for.
        come_or_gone = {
            path
            for path in files.keys() ^ state.files.keys()
            if "/CMakeFiles/" not in path and not stat.S_ISDIR((files.get(path) or state.files[path]).mode)
        }
        if come_or_gone:
            older = {path: names for path, names in objects.reads.items() if before[path] == files.get(path, ())}
            if stale := Objects(objects.commands, older).looking_for(come_or_gone):
                remove(stale, tree.folder)
                status, files = self.warnings.run(command, self._variables), tree.files()
        if any(before[path] != stamp_of(path) for path in state.steps.generated):
            state.read_by_generators = None
        return status, files

    def _record(self, files: Stamps, *, is_edit: bool) -> None:
        tree, state, commands = self._tree, self._tree.state, self._tree.state.steps.commands
        if not is_edit:
            state.compilations = Compilations().add(tree.folder, commands, tree.tool.dependencies())
        elif compiled := {path for path in commands if path.endswith(OBJECTS) and _is_new(path, files, state.files)}:
            state.compilations.add(tree.folder, commands, tree.tool.dependencies(compiled))
        state.git_queries = sorted({*state.git_queries, *git_use.git_queries(tree.root, ())})
        state.git_state = git_use.git_state() if state.git_queries else ""
        state.files, state.settled = files, True
        tree.save()

    def _check_compilers_reads(self) -> None:
        state = self._tree.state
        reported = {path: names for path, names in state.compilations.reported.items() if path in state.files}
        undeclared = set[str]().union(*reported.values()).difference(state.inputs, state.steps.generated)
        if refusal := check_reads("The compiler", undeclared):
            # Or they would fail a build of other targets too.
            remove((path for path, names in reported.items() if not undeclared.isdisjoint(names)), self._tree.folder)
            sys.exit(refusal)


def _is_new(path: str, files: Stamps, earlier: Stamps) -> bool:
    return path in files and files[path] != earlier.get(path)
