"""A CMake build tree that is kept between runs, and yet builds what a new one would.

Ninja and make know only what a project declares, so they are not trusted to notice a change. After any change the tree
is emptied, but for the objects that the change cannot have reached. The one shortcut is for an edit of files that the
compiler has read, and that configuring was seen not to open.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from crossrig_tasks.build.cmake.programs import file_api, git_use
from crossrig_tasks.build.cmake.programs.build_tools import Make, Ninja, Steps
from crossrig_tasks.build.cmake.programs.command_lines import forget_response_files, named_paths, script_text
from crossrig_tasks.build.cmake.programs.downloads import Downloads
from crossrig_tasks.build.cmake.programs.kept_objects import KeptObjects
from crossrig_tasks.build.cmake.programs.objects import Objects
from crossrig_tasks.build.cmake.programs.opened_files import opened_among
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.subprocesses import attempt

_Stamps = dict[str, list[int]]


@dataclass
class _State:
    """What one run leaves for the next. Paths are absolute."""

    settings: list[str]
    inputs: _Stamps = field(default_factory=dict)
    files: _Stamps = field(default_factory=dict)
    """The tree's own, when the build tool last ended."""
    settled: bool = False
    """False while the tree is being changed, and so after a kill."""
    generator: str = ""
    config: str | None = None
    steps: Steps = field(default_factory=Steps)
    read_by_configure: list[str] = field(default_factory=list)
    read_by_generators: list[str] | None = None
    git_queries: list[str] = field(default_factory=list)
    git_state: str = ""
    kept: KeptObjects | None = None
    """Until the files that they were made from are back."""


class BuildTree:
    def __init__(self, config: str | None) -> None:
        self.root = os.environ["CROSSRIG_ROOT"]
        self.folder = Path(os.environ["CROSSRIG_SCRATCH"], "build")
        self._state_file = self.folder.with_name("state.json")
        self._state = _State([])
        self._chosen_config = config
        self._inputs: list[str] = []
        self._variables: dict[str, str] = {}

    @property
    def config(self) -> str | None:
        """The configuration that was built. Without it, CTest and `cmake --install` would each assume another."""
        return self._chosen_config or self._state.config

    @property
    def config_arguments(self) -> list[str]:
        return ["--config", self.config] if self.config else []

    @property
    def git_queries(self) -> list[str]:
        return self._state.git_queries

    def build(self, configure: Sequence[str], build: Sequence[str], environment: dict[str, str]) -> None:
        """`environment` has more variables for building."""
        git_use.trace_git()
        self._variables = {**os.environ, **environment}
        state = self._state = self._load(
            [self.root, *configure, "--", *build, repr((self._chosen_config, environment))]
        )
        self._inputs = [os.path.join(self.root, path) for path in input_paths()]
        objects, changed, is_edit = self._discard_stale_objects()
        command = ["cmake", "--build", str(self.folder), "--parallel", os.environ["CROSSRIG_CPUS"]]
        if not is_edit:
            self._configure(configure, build, objects, changed)
        elif changed:
            self._discard_untracked(objects, changed)
        self._save()
        if state.kept:
            self._generate([*command, *self.config_arguments], state.kept)
        self._run_build_tool([*command, *self.config_arguments, *build], objects)
        names = set[str]().union(*self._tool.dependencies().values())
        self._check_declared("The compiler", {os.path.normpath(os.path.join(self.folder, name)) for name in names})

    @property
    def _tool(self) -> Ninja | Make:
        return Ninja(self.folder, self.config_arguments) if "Ninja" in self._state.generator else Make(self.folder)

    def _discard_stale_objects(self) -> tuple[Objects, set[str], bool]:
        """Returns the objects, the files that have changed, and whether the rest of the tree can stay."""
        state, inputs, files = self._state, _stamps_of_inputs(self._inputs), self._files()
        if state.kept:
            objects = state.kept.objects()
        else:
            objects = Objects.found(
                self.folder, state.steps.commands, self._tool.dependencies() if state.steps.commands else {}
            )
        differing = {path for path in inputs.keys() | state.inputs.keys() if inputs.get(path) != state.inputs.get(path)}
        changed = differing | set(map(os.path.realpath, differing))
        # Adding or turning a symlink is like adding a file, or a whole folder.
        come_or_gone = {path for path in differing if inputs.get(path, [])[:1] != state.inputs.get(path, [])[:1]}
        # A test may write in the tree, and an output is a hard link to one of its files.
        altered = {path for path in state.files if state.settled and files.get(path) != state.files[path]}
        strays = files.keys() - state.files.keys() if state.settled else set()
        stale = objects.reading(changed | altered) | objects.older_than_their_sources(self.folder) | altered | strays
        stale |= objects.with_unreported_reads(changed) if changed else set()
        stale |= objects.looking_for(come_or_gone) if come_or_gone else set()
        if any(os.path.islink(path) and os.path.isdir(path) for path in differing):
            stale |= objects.reads.keys()
        sources = set(map(os.path.realpath, differing))
        is_edit = (
            state.settled
            and not (come_or_gone or altered or state.kept)
            and sources <= objects.all_reads.difference(state.read_by_configure)
            and not (state.git_queries and state.git_state != git_use.git_state())
            # Only Ninja can run some custom commands again without the others.
            and not (changed and isinstance(self._tool, Make) and self._untracked(objects))
        )
        _remove(stale, self.folder)
        state.inputs, state.settled = inputs, False
        return objects, changed, is_edit

    def _configure(self, arguments: Sequence[str], build: Sequence[str], objects: Objects, changed: set[str]) -> None:
        state, downloads = self._state, Downloads(self.folder, changed)
        settings = [path for path in state.files if os.path.basename(path) in Make.SETTINGS]
        kept = state.kept = state.kept or KeptObjects.of(objects, self.folder, settings)
        self._save()
        command = ["cmake", *_launchers(), *_generator(arguments), *arguments, "-B", str(self.folder)]
        with opened_among(self._real_inputs()) as opened:
            while True:
                self._empty(kept.objects().reads.keys(), downloads.folders())
                file_api.request(self.folder)
                status = attempt(command, {"CMAKE_EXPORT_COMPILE_COMMANDS": "ON", **os.environ})
                if not downloads.remove_redeclared():
                    break
        if status:
            sys.exit(status)
        downloads.remove_unused()
        state.generator, state.config, scripts = file_api.reply(self.folder)
        self._check_declared("CMake", set(scripts))
        state.read_by_configure, state.git_queries = sorted(opened), git_use.git_queries(self.root, scripts)
        forget_response_files()
        state.steps = self._tool.steps(build)
        state.steps.untracked += self._reaching_sources()
        different = {path for path, command in kept.commands.items() if state.steps.commands.get(path) != command}
        _remove(different | kept.compare(awaited=state.steps.generated), self.folder)

    def _empty(self, objects: Collection[str], folders: Collection[str]) -> None:
        """CMake remembers old defaults, checks and globs, and leaves the products of targets that are gone."""
        self._tool.forget(lambda path: path not in objects)
        beside = {*objects, *(os.path.splitext(path)[0] for path in objects)}  # As a.c.o.d and a.c.gcno are to a.c.o.
        kept = {*objects, *folders, *(str(self.folder / name) for name in Ninja.LOGS)}

        def empty(folder: str) -> None:
            for entry in list(os.scandir(folder)):
                if entry.path not in kept and entry.is_dir(follow_symlinks=False):
                    empty(entry.path)
                    if not os.listdir(entry.path):
                        os.rmdir(entry.path)
                elif entry.path not in kept and os.path.splitext(entry.path)[0] not in beside:
                    os.unlink(entry.path)

        self.folder.mkdir(exist_ok=True)
        empty(str(self.folder))

    def _reaching_sources(self) -> list[str]:
        """The outputs of the commands that are given a path among the inputs, even through a generated script."""
        folder = str(self.folder)
        sources = {str(path) for name in self._inputs for path in (Path(name), *Path(name).parents)}
        sources -= set(map(str, Path(self.root).parents))
        found = []
        for output, command in self._state.steps.commands.items():
            named = named_paths(command, folder)
            if named.isdisjoint(sources):
                scripts = (script_text(path) for path in named if path.startswith(f"{folder}/"))
                named = set(map(os.path.realpath, named)).union(*(named_paths(text, folder) for text in scripts))
            if not named.isdisjoint(sources):
                found.append(output)
        return found

    def _untracked(self, objects: Objects) -> set[str]:
        return set(filter(os.path.exists, set(self._state.steps.untracked) - objects.reads.keys()))

    def _discard_untracked(self, objects: Objects, changed: set[str]) -> None:
        """After an edit, whatever may have read the file without depending on it."""
        state, steps = self._state, self._state.steps
        outputs = self._untracked(objects)
        # COMMAND makes a generator be built first, but does not run it again when it changes.
        new_generator = outputs.intersection(steps.before_generated) or not all(
            map(os.path.exists, steps.before_generated)
        )
        if steps.generated and (
            new_generator or state.read_by_generators is None or changed & {*state.read_by_generators}
        ):
            state.kept = KeptObjects.of(objects, self.folder, ())
            outputs |= steps.generated.keys()
        self._save()
        if outputs:
            self._tool.forget(outputs.__contains__)
            _remove(outputs, self.folder)

    def _generate(self, command: Sequence[str], kept: KeptObjects) -> None:
        """Custom commands run first. That shows what they read, and what they write unchanged is not compiled again."""
        state = self._state
        if state.steps.generated:
            print("The custom commands run first.")
            with opened_among(self._real_inputs()) as opened:
                status = attempt(command, self._variables, unsaid=["--target", *state.steps.generated.values()])
            if status:
                sys.exit(status)
            state.read_by_generators = sorted(opened)
            _remove(kept.compare(), self.folder)
        state.kept = None
        self._save()

    def _run_build_tool(self, command: Sequence[str], objects: Objects) -> None:
        state, before = self._state, self._files()
        status = attempt(command, self._variables)
        files = self._files()
        # The project may have begun or ceased to write a header that the older objects looked for.
        come_or_gone = {path for path in files.keys() ^ state.files.keys() if "/CMakeFiles/" not in path}
        older = {path: names for path, names in objects.reads.items() if before.get(path, []) == files.get(path)}
        if come_or_gone and (stale := Objects(objects.commands, older).looking_for(come_or_gone)):
            _remove(stale, self.folder)
            status = attempt(command, self._variables)
            files = self._files()
        if any(before.get(path) != files.get(path) for path in state.steps.generated):
            state.read_by_generators = None
        state.git_queries = sorted({*state.git_queries, *git_use.git_queries(self.root, ())})
        state.git_state = git_use.git_state() if state.git_queries else ""
        state.files, state.settled = files, True
        self._save()
        if status:
            sys.exit(status)

    def _check_declared(self, reader: str, paths: set[str]) -> None:
        """The package's own files may be generated ones, and a hidden folder's those of a toolchain."""
        own = os.path.join(os.getcwd(), "")
        for path in sorted(paths.difference(self._inputs, self._state.steps.generated)):
            name, is_script = os.path.relpath(path, self.root), path.endswith((".cmake", "/CMakeLists.txt"))
            if name.startswith(("../", ".crossrig/") if is_script else ".") or "/.git/" in path:
                continue
            problem = f"{reader} read {name}, which is not an input, so a change there would go unnoticed."
            if is_script or not path.startswith(own):
                sys.exit(f'{problem}\nDeclare it, as with: data: ["//{os.path.dirname(name) or name}"]')
            print(f'crossrig warning: {problem} Unless the build writes it, declare it: data: ["//{name}"]')

    def _real_inputs(self) -> set[str]:
        return set(map(os.path.realpath, self._inputs))

    def _files(self) -> _Stamps:
        """Without the build tool's and CMake's own records, which only they write."""
        found = {}
        for folder, folders, names in os.walk(self.folder):
            folders[:] = [name for name in folders if name not in (".git", ".cmake")]
            for name in names:
                if name not in (*Ninja.LOGS, "install_manifest.txt"):
                    status = os.lstat(path := os.path.join(folder, name))
                    found[path] = [status.st_mtime_ns, status.st_size, status.st_mode]
        return found

    def _load(self, settings: list[str]) -> _State:
        try:
            state = _State(**(saved := json.loads(self._state_file.read_bytes())))
            state.steps = Steps(**saved["steps"])
            state.kept = KeptObjects(**saved["kept"]) if saved["kept"] else None
        except (FileNotFoundError, ValueError, TypeError, KeyError):
            state = _State([])
        if state.settings == settings and self.folder.exists():
            return state
        self._state_file.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        return _State(settings)

    def _save(self) -> None:
        """One that a kill has cut short cannot be read, and so the next run starts a new tree."""
        self._state_file.write_text(json.dumps(self._state, default=vars))


def _stamps_of_inputs(paths: Iterable[str]) -> _Stamps:
    """The first number changes when a symlink is turned."""
    stamps = {}
    for path in paths:
        link = os.lstat(path)
        status = os.stat(path) if (is_link := os.path.islink(path)) and os.path.exists(path) else link
        stamps[path] = [link.st_ctime_ns if is_link else 0, status.st_mtime_ns, status.st_ctime_ns, status.st_size]
    return stamps


def _remove(paths: Iterable[str], tree: Path) -> None:
    """Never a file outside the tree, which may be the user's."""
    for path in paths:
        if path.startswith(f"{tree}/") and os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        elif path.startswith(f"{tree}/"):
            Path(path).unlink(missing_ok=True)


def _generator(configure: Sequence[str]) -> list[str]:
    chosen = "CMAKE_GENERATOR" in os.environ or any(word.startswith(("--preset", "-G")) for word in configure)
    return ["-GNinja"] if not chosen and shutil.which("ninja") else []


def _launchers() -> list[str]:
    if "CCACHE_DIR" in os.environ and shutil.which("ccache"):
        return [f"-DCMAKE_{language}_COMPILER_LAUNCHER=ccache" for language in ("C", "CXX", "CUDA")]
    return []
