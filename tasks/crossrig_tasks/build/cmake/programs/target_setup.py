"""Telling CMake about a task's target."""

from __future__ import annotations

import argparse
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from crossrig_tasks.build.cmake.programs import device_launcher
from crossrig_tasks.build.cmake.programs.ctest import list_tests
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.transport.connect import connect_to_device


def add_target_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--toolchain", help="a toolchain file that a plugin ships")
    parser.add_argument("--name", help="of the folder on a device")
    for name in ("launcher", "emulator", "forward"):
        parser.add_argument(f"--{name}", action="append", default=[], metavar="ARGUMENT")


def target_arguments(arguments: argparse.Namespace, tree: Path) -> list[str]:
    configure = []
    if arguments.toolchain:
        # CMake remembers the path, and the program's folder is another in each run.
        kept = tree.with_name(arguments.toolchain)
        if not kept.exists():
            shutil.copy(Path(os.environ["CROSSRIG_PROGRAM"], arguments.toolchain), kept)
        configure.append(f"-DCMAKE_TOOLCHAIN_FILE={kept}")
    if arguments.launcher:
        configure += [f"-D{variable}={device_launcher.NAME}" for variable in arguments.launcher]
        device_launcher.launch_with(arguments.emulator)
    return configure


def send_tests(
    arguments: argparse.Namespace, folder: Path, options: Sequence[str], environment: dict[str, str]
) -> None:
    if arguments.launcher:
        with connect_to_device() as connection:
            paths = _travelling(os.environ["CROSSRIG_ROOT"], folder, arguments.outputs)
            device_launcher.launch_on(connection, arguments.name, paths, arguments.forward)
            if connection.route.transport != "local":
                device_launcher.launch_all(folder, list_tests(folder, options, environment))


def _travelling(root: str, tests: Path, outputs: Path) -> list[str]:
    """The tree to test in already holds the outputs."""
    built = os.path.relpath(outputs, root) + "/"
    tree = (
        path for path in tests.rglob("*") if not {"CMakeFiles", "Testing"}.intersection(path.relative_to(tests).parts)
    )
    return [
        *(path for path in input_paths() if not path.startswith(built)),
        *(os.path.relpath(path, root) for path in tree),
    ]
