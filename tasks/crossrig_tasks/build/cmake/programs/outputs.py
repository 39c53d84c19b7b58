"""A build tree's products as a task's outputs, and as a tree again in which CTest can run."""

from __future__ import annotations

import json
import mmap
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from crossrig_tasks.build.cmake.programs.build_tree import BuildTree
from crossrig_tasks.build.cmake.programs.ctest import ListedTest
from crossrig_tasks.program_api.compile_commands import COMMANDS, ORIGIN
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.transport.route import Route

INSTALL = "install"
_MACHINERY = {"CMakeFiles", ".cmake", "CMakeCache.txt", "cmake_install.cmake", "Makefile", "build.ninja"}
_MACHINERY |= {".ninja_log", ".ninja_deps", "compile_commands.json", "install_manifest.txt", ".git"}
_RELOCATED = (".cmake", ".tcl")


def export(tree: BuildTree, outputs: Path) -> None:
    """Hard links cost nothing, and are safe: outputs are removed before the tree is built in again."""
    for path, copy in _mirror(tree.folder, outputs):
        try:
            os.link(path, copy)
        except OSError:
            shutil.copy(path, copy)
    origin = {"root": tree.root, "tree": str(tree.folder), "config": tree.config, "ndk": "CROSSRIG_NDK" in os.environ}
    (outputs / ORIGIN).write_text(json.dumps(origin))
    commands = tree.folder / COMMANDS
    (outputs / COMMANDS).write_bytes(commands.read_bytes() if commands.exists() else b"[]")


def built_config(outputs: Path) -> str | None:
    config: str | None = json.loads((outputs / ORIGIN).read_bytes())["config"]
    return config


def lay_out(outputs: Path, folder: Path, *, installed: bool, route: Route) -> str | None:
    """Make a tree to test in. Returns instead why the outputs alone would not do."""
    origin, root = json.loads((outputs / ORIGIN).read_bytes()), os.environ["CROSSRIG_ROOT"]
    if origin["ndk"] and route.transport == "emulator":
        return "What the NDK has built needs Android itself"
    shutil.rmtree(folder, ignore_errors=True)
    ours = [outputs / name for name in ([ORIGIN, INSTALL] if installed else [ORIGIN])]
    files = [(path, copy) for path, copy in _mirror(outputs, folder) if not any(map(path.is_relative_to, ours))]
    twins = ((path, Path(origin["tree"], path.relative_to(outputs))) for path, _ in files)
    if route.remote:  # No path of this machine means anything over there, so building again would not help.
        gone = None
    elif origin["root"] != root:
        gone = origin["root"] + "/"
    else:  # The tree is still this build's if it holds these very files.
        gone = None if all(twin.exists() and twin.samefile(path) for path, twin in twins) else origin["tree"]
    for path, copy in files:
        if path.name.endswith(_RELOCATED):
            parts = path.read_bytes().split(os.fsencode(origin["tree"]))
            moved = (part.replace(os.fsencode(origin["root"]), os.fsencode(root)) for part in parts)
            copy.write_bytes(os.fsencode(folder).join(moved))
        elif gone and path.suffix not in (".a", ".pc") and _holds(path, gone):
            return f"{path.relative_to(outputs)} holds the path of the place where it was built"
        elif os.access(path, os.X_OK) or path.suffix == ".a":
            copy.symlink_to(path.absolute())
        else:
            shutil.copy(path, copy)  # Tests may write to these.
    return None


def beyond_outputs(tests: Iterable[ListedTest]) -> str | None:
    """Why these tests cannot run in a tree that `lay_out` has made."""
    root, inputs = os.environ["CROSSRIG_ROOT"] + "/", set(input_paths())
    for name, command, disabled in tests:
        if disabled:
            continue
        if not command:
            return f'The program of the test "{name}" is not among the outputs'
        if "--build" in command or {"make", "gmake", "ninja"}.intersection(map(os.path.basename, command)):
            return "A test builds in the tree"
        program = command[0]
        # The tree and the launcher are in crossrig's own folder.
        if (path := program.removeprefix(root)) != program and not path.startswith(".crossrig/") and path not in inputs:
            return f"{path} is built outside the tree"
    return None


def _mirror(source: Path, destination: Path) -> Iterator[tuple[Path, Path]]:
    """Makes the folders and links, and gives each file with its place."""
    for folder, folders, names in os.walk(source):
        there = destination / os.path.relpath(folder, source)
        there.mkdir(parents=True, exist_ok=True)
        folders[:] = [name for name in folders if name not in _MACHINERY and not name.endswith("-subbuild")]
        for name in (*folders, *names):
            path = Path(folder, name)
            if path.is_symlink():
                target = os.readlink(path)
                inside = target.startswith(os.environ["CROSSRIG_ROOT"] + "/")
                anchor = folder if target.startswith(f"{source}/") else there
                (there / name).symlink_to(os.path.relpath(target, anchor) if inside else _onward(path, source, there))
            elif name not in folders and name not in _MACHINERY:
                yield path, there / name


def _onward(link: Path, source: Path, there: Path) -> str:
    """A relative link that leaves the tree must still lead to the same place."""
    target = os.readlink(link)
    reached = os.path.abspath(link.parent / target)
    return (
        target
        if os.path.isabs(target) or reached.startswith(f"{source.absolute()}/")
        else os.path.relpath(reached, there)
    )


def _holds(path: Path, text: str) -> bool:
    if not path.stat().st_size:
        return False
    with open(path, "rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(os.fsencode(text)) >= 0
