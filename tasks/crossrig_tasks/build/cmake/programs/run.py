"""Configure and build a CMake project, or run its tests."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from crossrig_tasks.build.cmake.programs import device_launcher
from crossrig_tasks.build.cmake.programs.build_tree import BuildTree
from crossrig_tasks.build.cmake.programs.outputs import INSTALL, export, lay_out
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.subprocesses import accept_shard, call, without_test_protocol
from crossrig_tasks.program_api.transport.connect import connect_to_device
from crossrig_tasks.program_api.transport.route import given_route


def test(folder: Path, options: Sequence[str]) -> None:
    command = ["ctest", "--test-dir", str(folder), *options]
    index, shards = accept_shard()
    if shards > 1:
        listed = json.loads(subprocess.check_output([*command, "--show-only=json-v1"]))["tests"]
        if 0 < len(listed) <= index:
            print(f"There are only {len(listed)} tests, so this shard has none.")
            Path(os.environ["XML_OUTPUT_FILE"]).write_text("<testsuite/>")
            return
        command += ["-I", f"{index + 1},,{shards}"]
    command += ["--parallel", os.environ["CROSSRIG_CPUS"], "--output-on-failure", "--no-tests=error"]
    call([*command, "--output-junit", os.environ["XML_OUTPUT_FILE"]], variables=without_test_protocol())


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["build", "test"])
    parser.add_argument("--outputs", required=True, type=Path)
    parser.add_argument("--config")
    parser.add_argument("--install", action="store_true")
    parser.add_argument("--toolchain", help="a toolchain file that a plugin ships")
    parser.add_argument("--name", help="of the folder on a device")
    for name in ("configure", "build", "test", "launcher", "emulator", "forward"):
        parser.add_argument(f"--{name}", action="append", default=[], metavar="ARGUMENT")
    end = sys.argv.index("--")
    arguments, passed = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    tree, config = BuildTree(), ["--config", arguments.config] if arguments.config else []
    configure = [word.replace("{root}", tree.root) for word in arguments.configure]
    if arguments.toolchain:
        # CMake remembers the path, and the program's folder is another in each run.
        kept = tree.folder.with_name(arguments.toolchain)
        if not kept.exists():
            shutil.copy(Path(os.environ["CROSSRIG_PROGRAM"], arguments.toolchain), kept)
        configure.append(f"-DCMAKE_TOOLCHAIN_FILE={kept}")
    if arguments.launcher:
        configure += [f"-D{variable}={device_launcher.NAME}" for variable in arguments.launcher]
        device_launcher.launch_with(arguments.emulator)
    if arguments.action == "build":
        tree.build(configure, [*config, *arguments.build, *passed])
        export(tree, arguments.outputs)
        if arguments.outputs.parts[0] == "crossrig-out":
            (arguments.outputs / ".gitignore").write_text("*\n")
        if arguments.install:
            if (prefix := arguments.outputs.absolute() / INSTALL).exists():
                sys.exit(f'The build tree has its own "{INSTALL}", which is where "install: true" would install.')
            call(["cmake", "--install", str(tree.folder), *config, "--prefix", str(prefix)])
        return
    folder = tree.folder.with_name("tests")
    if reason := lay_out(arguments.outputs, folder, installed=arguments.install, travels=given_route().remote):
        print(f"{reason}, so the tests are built again here.")
        tree.build(configure, [*config, *arguments.build])
        folder = tree.folder
    if arguments.launcher:
        with connect_to_device() as connection:
            if connection.route.transport != "local":
                device_launcher.launch_all(folder)
            paths = _travelling(tree.root, folder, arguments.outputs)
            device_launcher.launch_on(connection, arguments.name, paths, arguments.forward)
    test(folder, [*arguments.test, *passed])


if __name__ == "__main__":
    main()
