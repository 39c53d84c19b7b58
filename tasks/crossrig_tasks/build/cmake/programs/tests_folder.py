"""Where CTest runs: in the build's own tree, or else in a tree that is laid out from the build's outputs."""

from __future__ import annotations

import os
import re
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from crossrig_tasks.build.cmake.programs.build_tree import BuildTree
from crossrig_tasks.build.cmake.programs.ctest import ListedTest
from crossrig_tasks.build.cmake.programs.embedded_paths import holds_path
from crossrig_tasks.build.cmake.programs.outputs import Outputs, moved_link
from crossrig_tasks.build.cmake.programs.tree_files import remove, remove_folder, stamps_of_inputs
from crossrig_tasks.build.cmake.programs.tree_lock import TreeLock
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.transport.route import given_route

_RELOCATED = (".cmake", ".tcl")


@contextmanager
def tests_folder(
    tree: BuildTree,
    outputs: Outputs,
    inputs: Sequence[str],
    list_tests: Callable[[Path], Iterable[ListedTest]],
    build: Callable[[BuildTree], int],
) -> Iterator[Path]:
    """A folder that holds what the outputs do, and nothing that earlier tests have left.

    Of the shards or devices that run at one time, only the first gets the tree, since tests may write in it.
    """
    route, by_ndk = given_route(), outputs.origin["ndk"]
    with TreeLock(tree.folder) as lock:
        if not (is_first := lock.try_alone()):
            lock.share()
        state, files = tree.load(), tree.files()
        # The first may be changing files as its tests run. It will put them back.
        is_current = state.settled and not (is_first and state.altered(files)) and _agree(outputs, tree)
        folder, in_tree = tree.folder, is_first and is_current and not route.remote
        if by_ndk and route.transport == "emulator":
            reason: str | None = "What the NDK has built needs Android itself"
        elif in_tree:
            remove(state.strays(files), folder)
            reason = None if _has_nothing_to_build(tree, inputs) else _beyond_outputs(list_tests(folder))
        else:
            folder = folder.with_name("tests") / re.sub(r"[^\w.-]", "-", os.environ["TEST_TARGET"].rpartition(":")[2])
            # No path of this machine means anything on another, so building again would not help.
            reason = _lay_out(outputs, folder, None if route.remote else _missing_place(outputs, is_current))
            reason = reason or _beyond_outputs(list_tests(folder))
        if reason:
            lock.hold_alone()
            print(f"{reason}, so the tests are built here.")
            tree = tree if by_ndk == ("CROSSRIG_NDK" in os.environ) else tree.beside("other-compiler")
            if status := build(tree):
                sys.exit(status)
            folder, in_tree = tree.folder, _agree(outputs, tree)
        else:
            lock.share()
        try:
            yield folder
        finally:
            if in_tree:
                with suppress(OSError):  # The next build will then find them altered.
                    outputs.repair(tree)


def _has_nothing_to_build(tree: BuildTree, inputs: Sequence[str]) -> bool:
    """Then it is ready for any test, which saves asking CTest what they are. Only Ninja names all that it makes."""
    state, inside = tree.state, f"{tree.folder}/"
    return (
        "Ninja" in state.generator
        and all(path.startswith(inside) for path in (*state.steps.commands, *state.steps.generated))
        and state.inputs == stamps_of_inputs(inputs)
    )


def _agree(outputs: Outputs, tree: BuildTree) -> bool:
    try:
        return outputs.are_those_of(tree)
    except OSError:
        return False


def _missing_place(outputs: Outputs, tree_is_current: bool) -> str | None:
    """The path that no longer leads to what the build saw there."""
    origin = outputs.origin
    if origin["root"] != os.environ["CROSSRIG_ROOT"]:
        return f"{origin['root']}/"
    return None if tree_is_current else str(origin["tree"])


def _lay_out(outputs: Outputs, folder: Path, missing: str | None) -> str | None:
    """Make a tree to test in. Returns instead why the outputs alone would not do."""
    origin, root = outputs.origin, os.environ["CROSSRIG_ROOT"]
    # The launcher puts the dependencies' libraries ahead of those that a program names.
    libraries = os.environ.get("CROSSRIG_LIBRARY_PATH", "").split(os.pathsep)
    overridden = [origin["root"] + path[len(root) :] for path in libraries if path.startswith(f"{root}/")]
    remove_folder(folder)
    folder.mkdir(parents=True)
    for name, stamp in outputs.products().items():
        path, copy = outputs.folder / name, folder / name
        if stat.S_ISDIR(stamp.mode):
            copy.mkdir()
        elif stat.S_ISLNK(stamp.mode):
            copy.symlink_to(moved_link(outputs.folder, folder, name))
        elif name.endswith(_RELOCATED):
            parts = path.read_bytes().split(os.fsencode(origin["tree"]))
            moved = (part.replace(os.fsencode(origin["root"]), os.fsencode(root)) for part in parts)
            copy.write_bytes(os.fsencode(folder).join(moved))
        elif missing and path.suffix not in (".a", ".pc") and holds_path(path, missing, overridden):
            return f"{name} holds the path of the place where it was built"
        elif stamp.mode & stat.S_IXUSR or path.suffix == ".a":
            copy.symlink_to(path)
        else:
            shutil.copy(path, copy)  # Tests may write to these.
    return None


def _beyond_outputs(tests: Iterable[ListedTest]) -> str | None:
    """Why these tests need more than the outputs hold."""
    root, inputs = os.environ["CROSSRIG_ROOT"] + "/", set(input_paths())
    for name, command, _ in (test for test in tests if not test.disabled):
        if not command:
            return f'The program of the test "{name}" is not among the outputs'
        words = set(map(os.path.basename, command))
        if words & {"--build", "make", "gmake", "ninja", "cmake_install.cmake"} or {"cmake", "--install"} <= words:
            return "A test builds or installs"
        program = command[0]
        # The tree and the launcher are in crossrig's own folder.
        if (path := program.removeprefix(root)) != program and not path.startswith(".crossrig/") and path not in inputs:
            return f"{path} is built outside the tree"
    return None
