"""Configure and build a CMake project, or run its tests.

This starts twice after every edit, so what only one of the two actions needs is imported by that one.
"""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from crossrig_tasks.build.cmake.programs.build_tree import BuildTree
from crossrig_tasks.build.cmake.programs.outputs import INSTALL, Outputs
from crossrig_tasks.build.cmake.programs.presets import Preset, find_preset
from crossrig_tasks.build.cmake.programs.target_setup import with_target_arguments
from crossrig_tasks.build.cmake.programs.tree_lock import TreeLock
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.portability import report_cpu_use
from crossrig_tasks.program_api.unchanged_files import keeping_unchanged_files

if TYPE_CHECKING:
    from crossrig_tasks.build.cmake.programs.building import Build

_FILTERS = {("include", "name"): "-R", ("include", "label"): "-L", ("exclude", "name"): "-E"}


class _Project:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        source = Path(os.environ["CROSSRIG_ROOT"], arguments.source)
        self._build_preset, self._test_preset = (
            find_preset(source, arguments.preset, kind) if arguments.preset else Preset() for kind in ("build", "test")
        )
        config = arguments.config or self._build_preset.configuration or self._test_preset.configuration
        self._tree = BuildTree(Path(os.environ["CROSSRIG_SCRATCH"], "build"), config)
        self._outputs = Outputs(arguments.outputs, installed=arguments.install)
        self._configure = ["-S", str(source), *([f"--preset={arguments.preset}"] if arguments.preset else [])]
        self._configure += [word.replace("{root}", self._tree.root) for word in arguments.configure]
        self._prefix = self._outputs.folder / INSTALL if arguments.install else None
        self._configure = with_target_arguments(self._configure, self._prefix)

    def build(self, passed: Sequence[str]) -> None:
        from crossrig_tasks.build.cmake.programs.cpu_use import uses_in_commands
        from crossrig_tasks.build.cmake.programs.git_use import stamp_warning

        tree = self._tree
        with TreeLock(tree.folder) as lock:
            lock.hold_alone()
            if "CROSSRIG_FORCE" in os.environ:
                tree.discard()
                os.environ["CCACHE_RECACHE"] = "1"
            build = self._start_build(tree)
            with self._outputs.hidden(tree):
                status = build.run([*self._arguments.build, *passed], self._inputs())
            if tree.state.settled:  # After a compiler's error too, when an editor needs the commands most.
                self._outputs.update(tree)
            if status:
                sys.exit(status)
            if self._prefix:
                from crossrig_tasks.build.cmake.programs.install import install

                with keeping_unchanged_files(self._prefix):
                    install(tree.folder, tree.config_arguments, self._prefix)
            if tree.state.git_queries and not self._arguments.git_is_keyed:
                print(stamp_warning(tree.state.git_queries))
            build.warnings.show()
            report_cpu_use(tree.state.cpu_uses or uses_in_commands(tree.state.files))

    def test(self, passed: Sequence[str]) -> None:
        from crossrig_tasks.build.cmake.programs.ctest import list_tests, run_tests
        from crossrig_tasks.build.cmake.programs.tests_folder import tests_folder

        options, environment = [*self._test_options(), *passed], self._test_preset.environment
        listing = partial(list_tests, options=options, environment=environment)
        clean_folder = partial(tests_folder, self._tree, self._outputs, self._inputs(), listing, self._build_for_tests)
        if "CROSSRIG_TEST_RECORDS" in os.environ:
            from crossrig_tasks.build.cmake.programs.incremental_ctest import run_changed_tests

            run_changed_tests(clean_folder, options, environment, self._arguments.outputs)
            return
        with clean_folder() as folder:
            run_tests(folder, options, environment, self._arguments.outputs)

    def _start_build(self, tree: BuildTree) -> Build:
        from crossrig_tasks.build.cmake.programs.building import Build

        print(f"The build tree is {os.path.relpath(tree.folder, tree.root)}")
        return Build(tree, self._configure, self._build_preset.environment)

    def _build_for_tests(self, tree: BuildTree) -> int:
        return self._start_build(tree).run(self._arguments.build, self._inputs(), for_tests=True)

    def _inputs(self) -> list[str]:
        """The build's, by absolute path. Its test is also given its outputs."""
        root = self._tree.root
        built = os.path.join(os.path.relpath(self._outputs.folder, root), "")
        return [f"{root}/{path}" for path in input_paths() if not path.startswith(built)]

    def _test_options(self) -> Iterator[str]:
        """One -LE holds all exclusions, since several would have to match at once."""
        arguments, filters = self._arguments, self._test_preset.filter
        for (side, key), flag in _FILTERS.items():
            if pattern := filters.get(side, {}).get(key):
                yield from (flag, pattern)
        if excluded := "|".join(filter(None, [arguments.exclude_labels, filters.get("exclude", {}).get("label")])):
            yield from ("-LE", excluded)
        if config := self._outputs.origin["config"]:
            yield from ("-C", config)
        yield from arguments.test


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["build", "test"])
    parser.add_argument("--outputs", required=True, type=Path)
    parser.add_argument("--source", required=True)
    parser.add_argument("--preset")
    parser.add_argument("--config")
    parser.add_argument("--exclude-labels")
    parser.add_argument("--git-is-keyed", action="store_true", help="a commit already makes the task run again")
    parser.add_argument("--install", action="store_true")
    for name in ("configure", "build", "test"):
        parser.add_argument(f"--{name}", action="append", default=[], metavar="ARGUMENT")
    end = sys.argv.index("--")
    arguments, passed = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    project = _Project(arguments)
    (project.build if arguments.action == "build" else project.test)(passed)


if __name__ == "__main__":
    gc.disable()  # The tree's state is many small objects, which are slow both to collect and to free at exit.
    main()
    sys.stdout.flush()
    os._exit(0)
