"""A build tree that always holds what a clean build would.

A project's own rules are not trusted to notice a change. The tree is put back as it was after configuring, and all is
built again, with the objects that `compiler.py` has kept. Configuring is skipped if it has opened no changed file.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from crossrig_tasks.build.clean_build.programs.compiler import LOG
from crossrig_tasks.build.clean_build.programs.compiler_log import Step, latest, read_steps
from crossrig_tasks.build.clean_build.programs.files import (
    Stamps,
    copy_files,
    describe_input,
    remove_all_but,
    stamps_in,
)
from crossrig_tasks.build.clean_build.programs.project import Project
from crossrig_tasks.build.clean_build.programs.wrappers import STORE, compilers, write_wrappers
from crossrig_tasks.build.cmake.programs import git_use
from crossrig_tasks.build.cmake.programs.opened_files import opened_among
from crossrig_tasks.program_api.inputs import input_paths


@dataclass
class _State:
    """What one run leaves for the next. Inputs are relative to the root, and other names to the tree."""

    settings: list[str]
    inputs: dict[str, list[str]] = field(default_factory=dict)
    copies: Stamps = field(default_factory=dict)
    """The tree's copies of inputs, before any command ran."""
    read_by_configure: list[str] | None = None
    """None until it has been configured."""
    read_by_generators: list[str] | None = None
    """None if any step may have read any input."""
    files: Stamps | None = None
    """All in the tree when the build ended. None while it is being changed, and so after a kill."""
    passed: list[str] = field(default_factory=list)
    succeeded: bool = False
    git_queries: list[str] = field(default_factory=list)
    git_state: str = ""


class Tree:
    """The caller holds its lock."""

    def __init__(self, project: Project, settings: Sequence[str], *, force: bool) -> None:
        self._project, self._folder = project, project.tree
        self._state_file, self._snapshot, self._store = map(
            self._folder.with_name, ("state.json", "configured", "objects")
        )
        self._state = self._load([str(project.root), sys.version, *compilers().values(), *settings], force=force)
        git_use.trace_git()
        project.variables |= {"GIT_TRACE2_EVENT": os.environ["GIT_TRACE2_EVENT"]}
        project.variables |= write_wrappers(self._folder.with_name("bin"), project.flags)
        self.inputs = {
            path: describe_input(project.root / path, self._state.inputs.get(path))
            for path in input_paths()
            if not (project.root / path).is_relative_to(project.outputs)
        }

    @property
    def steps(self) -> list[Step]:
        return latest(read_steps(self._store))

    @property
    def git_queries(self) -> list[str]:
        return self._state.git_queries

    def made_files(self) -> Stamps:
        return {name: stamp for name, stamp in stamps_in(self._folder).items() if self._state.copies.get(name) != stamp}

    def prepare_for_tests(self) -> None:
        """What earlier tests have left is removed. The objects that they compiled are reused."""
        state = self._state
        if not (state.succeeded and not state.passed and self._changed() == set() and self._restore_built()):
            print("The build tree is missing, or holds another build, so it is built first.")
            self.build([])
        self._project.variables[STORE] = str(self._store)

    def build(self, passed: Sequence[str]) -> None:
        state, changed = self._state, self._changed()
        read = state.read_by_configure
        is_configured = changed is not None and read is not None and changed.isdisjoint(read)
        in_place = is_configured and state.passed == list(passed) and self._remove_stale_objects(changed or set())
        edited = {path for path, found in self.inputs.items() if state.inputs.get(path, found)[1] != found[1]}
        state.files, state.succeeded, state.passed = None, False, list(passed)
        state.read_by_configure = read if is_configured else None
        self._save()
        if not in_place:
            self._clean(edited)
        state.inputs = self.inputs
        if not is_configured:
            self._configure()
        elif not in_place:
            copy_files(self._snapshot, self._folder, stamps_in(self._snapshot))
        self._run_build_tool(passed, in_place=in_place)

    def settle(self) -> None:
        """Take the tree as it is now for the build's."""
        self._state.files = self._files()
        self._save()

    def _changed(self) -> set[str] | None:
        """The inputs that have been edited. None if more has happened, such as that one has come or gone."""
        state, now = self._state, self.inputs
        if now.keys() != state.inputs.keys() or any(now[path][0] != state.inputs[path][0] for path in now):
            return None
        if state.git_queries and state.git_state != git_use.git_state():
            return None
        return {path for path in now if now[path][1] != state.inputs[path][1]}

    def _restore_built(self) -> bool:
        """Removes what has been added since the build. False if that is not enough."""
        built, files = self._state.files, self._files()
        if built is None or not (self._store / LOG).exists() or any(files.get(name) != built[name] for name in built):
            return False
        if files.keys() != built.keys():
            remove_all_but(self._folder, {*built, *filter(self._is_log, stamps_in(self._folder))})
        return True

    def _remove_stale_objects(self, changed: set[str]) -> bool:
        """Returns whether the rest of the tree can stay."""
        read = self._state.read_by_generators
        if read is None or not changed.isdisjoint(read) or not self._restore_built():
            return False
        paths, steps = {os.path.realpath(self._project.root / path) for path in changed}, self.steps
        real = {path: os.path.realpath(path) for path in set[str]().union(*(step.reads or () for step in steps))}
        if not paths <= set(real.values()):
            return False
        for step in steps:
            is_stale = "-c" in step.words and (step.reads is None or not paths.isdisjoint(map(real.get, step.reads)))
            if is_stale and (path := step.path(step.output)).startswith(f"{self._folder}/") and os.path.exists(path):
                os.unlink(path)
        return True

    def _clean(self, edited: set[str]) -> None:
        state, files = self._state, stamps_in(self._folder)
        same = (path for path, found in self.inputs.items() if state.inputs.get(path) == found)
        remove_all_but(self._folder, {name for name in same if name in files and state.copies.get(name) == files[name]})
        self._project.add_sources(self.inputs, edited)
        state.copies = stamps_in(self._folder)
        (self._store / LOG).write_bytes(b"")

    def _configure(self) -> None:
        state, project = self._state, self._project
        state.git_queries = []
        with self._opened_inputs() as opened:
            project.configure()
        self._snapshot.mkdir(exist_ok=True)
        remove_all_but(self._snapshot, ())
        made = self.made_files()
        copy_files(self._folder, self._snapshot, made)
        # The snapshot cannot say that a file has been removed.
        if all(os.path.lexists(self._folder / name) for name in state.copies):
            state.read_by_configure = sorted(opened | (made.keys() & self.inputs.keys()))
        self._note_git_queries()
        self._save()

    def _run_build_tool(self, passed: Sequence[str], *, in_place: bool) -> None:
        state, project, earlier = self._state, self._project, len(read_steps(self._store))
        project.variables[STORE] = str(self._store)
        status = (0 if in_place else self._generate(passed)) or project.build(passed, ())
        if reused := [step.reused for step in read_steps(self._store)[earlier:] if step.sources]:
            print(f"Compiled {reused.count(False)}, and reused {reused.count(True)} from earlier builds.")
        for path, found in state.inputs.items():
            if describe_input(project.root / path, found) != found:  # There is no telling which version was read.
                found[1:] = "edited during the build", ""
        self._note_git_queries()
        state.succeeded = not status
        self.settle()
        if status:
            sys.exit(status)

    def _generate(self, passed: Sequence[str]) -> int:
        self._state.read_by_generators = None
        if (generators := self._project.generators(passed)) is None:
            return 0
        with self._opened_inputs() as opened:
            status = self._project.build(passed, generators) if generators else 0
        self._state.read_by_generators = None if status else sorted(opened)
        return status

    @contextmanager
    def _opened_inputs(self) -> Iterator[set[str]]:
        """Gives a set that is filled when the block ends. Opening an input's copy counts."""
        tops, found = (self._project.root, self._folder), set[str]()
        places = [(path, os.path.realpath(top / path)) for path in self.inputs for top in tops]
        with opened_among({real for _, real in places if os.path.isfile(real)}) as opened:
            yield found
        found.update(path for path, real in places if real in opened)

    def _note_git_queries(self) -> None:
        state = self._state
        state.git_queries = sorted({*state.git_queries, *git_use.git_queries(str(self._project.root), ())})
        state.git_state = git_use.git_state() if state.git_queries else ""

    def _is_log(self, name: str) -> bool:
        return name.startswith(self._project.logs)

    def _files(self) -> Stamps:
        return {name: stamp for name, stamp in stamps_in(self._folder).items() if not self._is_log(name)}

    def _load(self, settings: list[str], *, force: bool) -> _State:
        try:
            state = _State(**json.loads(self._state_file.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            state = _State([])
        if force or state.settings != settings:
            self._state_file.unlink(missing_ok=True)
            shutil.rmtree(self._store, ignore_errors=True)
            state = _State(settings)
        if not self._snapshot.is_dir():
            state.read_by_configure = None
        for folder in (self._folder, self._store):
            folder.mkdir(exist_ok=True)
        return state

    def _save(self) -> None:
        """One that a kill has cut short cannot be read, and so the next run starts afresh."""
        self._state_file.write_text(json.dumps(vars(self._state)))
