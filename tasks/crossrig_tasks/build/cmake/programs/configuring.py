"""Configuring a tree again, as if for the first time but for its objects and its downloads."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Collection, Sequence
from itertools import islice

from crossrig_tasks.build.cmake.programs import file_api, git_use
from crossrig_tasks.build.cmake.programs.build_tools import Make, Ninja
from crossrig_tasks.build.cmake.programs.build_tree import BuildTree
from crossrig_tasks.build.cmake.programs.changes import Changes
from crossrig_tasks.build.cmake.programs.command_lines import forget_response_files
from crossrig_tasks.build.cmake.programs.cpu_use import trace_arguments, uses_while_configuring
from crossrig_tasks.build.cmake.programs.download_cache import DownloadCache
from crossrig_tasks.build.cmake.programs.downloads import Downloads
from crossrig_tasks.build.cmake.programs.kept_objects import KeptObjects
from crossrig_tasks.build.cmake.programs.opened_files import opened_among
from crossrig_tasks.build.cmake.programs.tree_files import empty, real_paths, remove
from crossrig_tasks.build.cmake.programs.undeclared_reads import check_reads, reaching_sources
from crossrig_tasks.program_api.subprocesses import attempt


def configure(tree: BuildTree, arguments: Sequence[str], changes: Changes) -> DownloadCache:
    """Returns the cache, for what the build goes on to download."""
    state, folder, inputs = tree.state, tree.folder, changes.inputs.keys()
    downloads, cache = Downloads(folder, changes.changed), DownloadCache(folder)
    settings = [path for path in state.files if os.path.basename(path) in Make.SETTINGS]
    kept = state.kept = state.kept or KeptObjects.of(changes.objects, folder, settings)
    tree.save()
    command = ["cmake", *_launchers(), *_generator(arguments), *arguments, "-B", str(folder)]
    while True:
        _empty(tree, kept.objects().reads, downloads.folders())
        file_api.request(folder)
        with cache.configuring(arguments, inputs), opened_among(real_paths(inputs)) as opened:
            status = attempt(command, {"CMAKE_EXPORT_COMPILE_COMMANDS": "ON", **os.environ}, trace_arguments())
        if not downloads.remove_redeclared():
            break
    if status:
        sys.exit(status)
    downloads.remove_unused()
    state.generator, state.make_program, state.default_config, scripts = file_api.reply(folder)
    if refusal := check_reads("CMake", set(scripts).difference(inputs, state.steps.generated)):
        sys.exit(refusal)
    state.read_by_configure, state.git_queries = opened, git_use.git_queries(tree.root, scripts)
    state.cpu_uses = list(islice(uses_while_configuring(), 1))
    forget_response_files()
    state.steps = tree.tool.steps(state.build_arguments)
    state.steps.untracked.extend(reaching_sources(state.steps.commands, folder, inputs))
    different = {path for path, command in kept.commands.items() if state.steps.commands.get(path) != command}
    remove(different | kept.compare(awaited=state.steps.generated), folder)
    return cache


def _empty(tree: BuildTree, objects: Collection[str], folders: Collection[str]) -> None:
    """CMake remembers old defaults, checks and globs, and leaves the products of targets that are gone."""
    tree.tool.forget(lambda path: path not in objects)
    empty(tree.folder, objects, [*folders, *(str(tree.folder / name) for name in Ninja.LOGS)])


def _generator(arguments: Sequence[str]) -> list[str]:
    chosen = "CMAKE_GENERATOR" in os.environ or any(word.startswith(("--preset", "-G")) for word in arguments)
    return ["-GNinja"] if not chosen and shutil.which("ninja") else []


def _launchers() -> list[str]:
    if "CCACHE_DIR" in os.environ and shutil.which("ccache"):
        return [f"-DCMAKE_{language}_COMPILER_LAUNCHER=ccache" for language in ("C", "CXX", "CUDA")]
    return []
