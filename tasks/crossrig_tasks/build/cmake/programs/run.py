"""Configure and build a CMake project, or run its tests."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from crossrig_tasks.build.cmake.programs.build_tree import BuildTree
from crossrig_tasks.build.cmake.programs.ctest import list_tests, run_tests
from crossrig_tasks.build.cmake.programs.git_use import stamp_warning
from crossrig_tasks.build.cmake.programs.install import install
from crossrig_tasks.build.cmake.programs.outputs import INSTALL, beyond_outputs, built_config, export, lay_out
from crossrig_tasks.build.cmake.programs.presets import Preset, find_preset
from crossrig_tasks.build.cmake.programs.target_setup import with_target_arguments
from crossrig_tasks.program_api.transport.route import given_route

_FILTERS = {("include", "name"): "-R", ("include", "label"): "-L", ("exclude", "name"): "-E"}


class _Project:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        source = Path(os.environ["CROSSRIG_ROOT"], arguments.source)
        self._build_preset, self._test_preset = (
            find_preset(source, arguments.preset, kind) if arguments.preset else Preset() for kind in ("build", "test")
        )
        self._tree = BuildTree(arguments.config or self._build_preset.configuration or self._test_preset.configuration)
        self._configure = ["-S", str(source), *([f"--preset={arguments.preset}"] if arguments.preset else [])]
        self._configure += [word.replace("{root}", self._tree.root) for word in arguments.configure]
        prefix = arguments.outputs.absolute() / INSTALL if arguments.install else None
        self._configure = with_target_arguments(self._configure, prefix)

    def build(self, passed: Sequence[str]) -> None:
        arguments, tree = self._arguments, self._tree
        tree.build(self._configure, [*arguments.build, *passed], self._build_preset.environment)
        export(tree, arguments.outputs)
        if arguments.outputs.parts[0] == "crossrig-out":
            (arguments.outputs / ".gitignore").write_text("*\n")
        if arguments.install:
            install(tree.folder, tree.config_arguments, arguments.outputs.absolute() / INSTALL)
        if tree.git_queries and not arguments.git_is_keyed:
            print(stamp_warning(tree.git_queries))

    def test(self, passed: Sequence[str]) -> None:
        arguments, tree = self._arguments, self._tree
        folder, options = tree.folder.with_name("tests"), [*self._test_options(), *passed]
        reason = lay_out(arguments.outputs, folder, installed=arguments.install, route=given_route())
        if reason := reason or beyond_outputs(list_tests(folder, options, self._test_preset.environment)):
            print(f"{reason}, so the tests are built again here.")
            tree.build(self._configure, arguments.build, self._build_preset.environment)
            folder = tree.folder
        run_tests(folder, options, self._test_preset.environment, arguments.outputs)

    def _test_options(self) -> Iterator[str]:
        """One -LE holds all exclusions, since several would have to match at once."""
        arguments, filters = self._arguments, self._test_preset.filter
        for (side, key), flag in _FILTERS.items():
            if pattern := filters.get(side, {}).get(key):
                yield from (flag, pattern)
        if excluded := "|".join(filter(None, [arguments.exclude_labels, filters.get("exclude", {}).get("label")])):
            yield from ("-LE", excluded)
        if config := built_config(arguments.outputs):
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
    main()
