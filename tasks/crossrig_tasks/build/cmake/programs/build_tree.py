"""A CMake build tree that is kept between runs, and yet builds what a new one would.

Ninja and make know only what a project declares, so they are not trusted to notice a change. After any change the tree
is emptied, but for the objects that the change cannot have reached. The one shortcut is for an edit of files that the
compiler has read, and that configuring was seen not to open.
"""

from __future__ import annotations

import functools
import os
import shutil
import stat
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from crossrig_tasks.build.cmake.programs import file_api, git_use
from crossrig_tasks.build.cmake.programs.build_tools import OBJECTS, Make, Ninja
from crossrig_tasks.build.cmake.programs.build_warnings import BuildWarnings
from crossrig_tasks.build.cmake.programs.changes import Changes, find_changes, untracked_outputs
from crossrig_tasks.build.cmake.programs.command_lines import forget_response_files
from crossrig_tasks.build.cmake.programs.compilations import Compilations
from crossrig_tasks.build.cmake.programs.download_cache import DownloadCache
from crossrig_tasks.build.cmake.programs.downloads import Downloads
from crossrig_tasks.build.cmake.programs.kept_objects import KeptObjects
from crossrig_tasks.build.cmake.programs.objects import Objects
from crossrig_tasks.build.cmake.programs.opened_files import opened_among
from crossrig_tasks.build.cmake.programs.tree_files import (
    Stamps,
    empty,
    remove,
    remove_folder,
    stamp_of,
    stamps_beneath,
)
from crossrig_tasks.build.cmake.programs.tree_state import TreeState
from crossrig_tasks.build.cmake.programs.undeclared_reads import check_reads, reaching_sources
from crossrig_tasks.program_api.subprocesses import attempt

_RECORDS = (".git", ".cmake", *Ninja.LOGS, "install_manifest.txt")
"""The build tool's, CMake's and git's own, which only they write."""
_COMPILERS = ("CC", "CXX", "CUDACXX", "CROSSRIG_NDK")
"""A test that builds in the tree may have been given others than the build was."""


class BuildTree:
    def __init__(self, folder: Path, config: str | None) -> None:
        self.root = os.environ["CROSSRIG_ROOT"]
        self.folder = folder
        self._state_file = folder.with_name("state.pickle")
        self.state = TreeState([])
        self._chosen_config = config
        self._inputs: list[str] = []
        self._variables: dict[str, str] = {}

    @property
    def config(self) -> str | None:
        """The configuration that was built. Without it, CTest and `cmake --install` would each assume another."""
        return self._chosen_config or self.state.config

    @property
    def config_arguments(self) -> list[str]:
        return ["--config", self.config] if self.config else []

    def beside(self, name: str) -> BuildTree:
        """Another tree of the same project."""
        return BuildTree(self.folder.with_name(name) / self.folder.name, self._chosen_config)

    def load(self) -> TreeState:
        self.state = TreeState.load(self._state_file)
        return self.state

    def save(self) -> None:
        self.state.save(self._state_file)

    def files(self) -> Stamps:
        return stamps_beneath(self.folder, but=_RECORDS)

    def discard(self) -> None:
        self._state_file.unlink(missing_ok=True)
        remove_folder(self.folder)

    def build(
        self, configure: Sequence[str], build: Sequence[str], environment: dict[str, str], inputs: Sequence[str]
    ) -> int:
        """Returns the build tool's exit status. `environment` has more variables for it."""
        git_use.trace_git()
        self._variables, self._inputs = {**os.environ, **environment}, list(inputs)
        compilers = list(map(self._variables.get, _COMPILERS))
        settings = [self.root, *configure, repr((self._chosen_config, environment, compilers))]
        if self.load().settings != settings or not self.folder.is_dir():
            self.discard()
            self.state = TreeState(settings)
        self.folder.mkdir(parents=True, exist_ok=True)
        state = self.state
        changes = find_changes(state, self._tool, self.folder, self.files(), self._inputs)
        remove(changes.stale, self.folder)
        # Other targets' products would stay among the outputs.
        is_edit = changes.is_edit and state.build_arguments == list(build)
        state.inputs, state.build_arguments, state.settled = changes.inputs, list(build), False
        downloads = None if is_edit else self._configure(configure, changes)
        if is_edit and changes.changed:
            self._discard_untracked(changes)
        self.save()
        command = ["cmake", "--build", str(self.folder), "--parallel", os.environ["CROSSRIG_CPUS"]]
        status = self._generate([*command, *self.config_arguments], state.kept) if state.kept else 0
        status = status or self._run_build_tool([*command, *self.config_arguments, *build], changes.objects, is_edit)
        if downloads:
            downloads.collect()
        if not status:
            self._check_compilers_reads()
        return status

    @functools.cached_property
    def warnings(self) -> BuildWarnings:
        return BuildWarnings(self.folder)

    @property
    def _tool(self) -> Ninja | Make:
        return Ninja(self.folder, self.config_arguments) if "Ninja" in self.state.generator else Make(self.folder)

    def _configure(self, arguments: Sequence[str], changes: Changes) -> DownloadCache:
        """In an emptied tree: CMake remembers old defaults, checks and globs, and leaves old targets' products."""
        state, downloads, cache = self.state, Downloads(self.folder, changes.changed), DownloadCache(self.folder)
        settings = [path for path in state.files if os.path.basename(path) in Make.SETTINGS]
        kept = state.kept = state.kept or KeptObjects.of(changes.objects, self.folder, settings)
        self.save()
        self.warnings.keep_only_those_of_objects()
        command = ["cmake", *_launchers(), *_generator(arguments), *arguments, "-B", str(self.folder)]
        while True:
            self._empty(kept.objects().reads, downloads.folders())
            file_api.request(self.folder)
            with cache.configuring(arguments, self._inputs), opened_among(self._real_inputs()) as opened:
                status = attempt(command, {"CMAKE_EXPORT_COMPILE_COMMANDS": "ON", **os.environ})
            if not downloads.remove_redeclared():
                break
        if status:
            sys.exit(status)
        downloads.remove_unused()
        state.generator, state.config, scripts = file_api.reply(self.folder)
        if refusal := check_reads("CMake", set(scripts).difference(self._inputs, state.steps.generated)):
            sys.exit(refusal)
        state.read_by_configure, state.git_queries = opened, git_use.git_queries(self.root, scripts)
        forget_response_files()
        state.steps = self._tool.steps(state.build_arguments)
        state.steps.untracked.extend(reaching_sources(state.steps.commands, self.folder, self._inputs))
        different = {path for path, command in kept.commands.items() if state.steps.commands.get(path) != command}
        remove(different | kept.compare(awaited=state.steps.generated), self.folder)
        return cache

    def _empty(self, objects: Collection[str], folders: Collection[str]) -> None:
        self._tool.forget(lambda path: path not in objects)
        empty(self.folder, objects, [*folders, *(str(self.folder / name) for name in Ninja.LOGS)])

    def _discard_untracked(self, changes: Changes) -> None:
        """After an edit, whatever may have read the file without depending on it."""
        state, steps = self.state, self.state.steps
        outputs = untracked_outputs(state, changes.objects)
        # COMMAND makes a generator be built first, but does not run it again when it changes.
        new_generator = outputs.intersection(steps.before_generated) or not all(
            map(os.path.exists, steps.before_generated)
        )
        if steps.generated and (
            new_generator or state.read_by_generators is None or changes.changed & state.read_by_generators
        ):
            state.kept = KeptObjects.of(changes.objects, self.folder, ())
            outputs |= steps.generated.keys()
        if outputs:
            self.save()
            self._tool.forget(outputs.__contains__)
            remove(outputs, self.folder)

    def _generate(self, command: Sequence[str], kept: KeptObjects) -> int:
        """Custom commands run first. That shows what they read, and what they write unchanged is not compiled again."""
        state = self.state
        if state.steps.generated:
            print("The custom commands run first.")
            with opened_among(self._real_inputs()) as opened:
                status = self.warnings.run(command, self._variables, ["--target", *state.steps.generated.values()])
            if status:
                return status
            state.read_by_generators = opened
            remove(kept.compare(), self.folder)
        state.kept = None
        self.save()
        return 0

    def _run_build_tool(self, command: Sequence[str], objects: Objects, is_edit: bool) -> int:
        state = self.state
        before = {path: stamp_of(path) for path in (*objects.reads, *state.steps.generated)}
        status, files = self.warnings.run(command, self._variables), self.files()
        # The project may have begun or ceased to write a header that the older objects looked for.
        come_or_gone = {
            path
            for path in files.keys() ^ state.files.keys()
            if "/CMakeFiles/" not in path and not stat.S_ISDIR((files.get(path) or state.files[path]).mode)
        }
        older = {
            path: names for path, names in objects.reads.items() if before[path] and before[path] == files.get(path)
        }
        if come_or_gone and (stale := Objects(objects.commands, older).looking_for(come_or_gone)):
            remove(stale, self.folder)
            status, files = self.warnings.run(command, self._variables), self.files()
        if any(before[path] != stamp_of(path) for path in state.steps.generated):
            state.read_by_generators = None
        commands = state.steps.commands
        made = {path for path in commands.keys() & files.keys() if files[path] != state.files.get(path)}
        if not is_edit:
            state.compilations = Compilations().add(self.folder, commands, self._tool.dependencies())
        elif compiled := {path for path in made if path.endswith(OBJECTS)}:
            state.compilations.add(self.folder, commands, self._tool.dependencies(compiled))
        state.git_queries = sorted({*state.git_queries, *git_use.git_queries(self.root, ())})
        state.git_state = git_use.git_state() if state.git_queries else ""
        state.files, state.settled = files, True
        self.save()
        return status

    def _check_compilers_reads(self) -> None:
        state = self.state
        reported = {path: names for path, names in state.compilations.reported.items() if path in state.files}
        undeclared = set[str]().union(*reported.values()).difference(self._inputs, state.steps.generated)
        if refusal := check_reads("The compiler", undeclared):
            # Or they would fail a build of other targets too.
            remove((path for path, names in reported.items() if not undeclared.isdisjoint(names)), self.folder)
            sys.exit(refusal)

    def _real_inputs(self) -> set[str]:
        return set(map(os.path.realpath, self._inputs))


def _generator(configure: Sequence[str]) -> list[str]:
    chosen = "CMAKE_GENERATOR" in os.environ or any(word.startswith(("--preset", "-G")) for word in configure)
    return ["-GNinja"] if not chosen and shutil.which("ninja") else []


def _launchers() -> list[str]:
    if "CCACHE_DIR" in os.environ and shutil.which("ccache"):
        return [f"-DCMAKE_{language}_COMPILER_LAUNCHER=ccache" for language in ("C", "CXX", "CUDA")]
    return []
