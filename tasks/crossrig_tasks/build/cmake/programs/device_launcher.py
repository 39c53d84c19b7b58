"""`crossrig-launch`, which CMake is given as its emulator. So one build serves every device of an architecture.

As a program, it runs one test on another machine, where its files already are.
"""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from crossrig_tasks.build.cmake.programs.ctest import ListedTest
from crossrig_tasks.program_api.subprocesses import without_test_protocol
from crossrig_tasks.program_api.transport.connect import connect_to_device
from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.workspace_copy import WorkspaceCopy, forwarded

NAME = "crossrig-launch"
_WRAPPER = """
function(add_test name)
  set(arguments "")
  math(EXPR last "${ARGC} - 1")
  foreach(at RANGE 1 ${last})
    string(APPEND arguments " \\"\\${ARGV${at}}\\"")
  endforeach()
  string(HEX "${name}" key)
  if(DEFINED launched_${key})
    string(REPLACE "\\${ARGV1}" "\\${launched_${key}}" arguments "%s${arguments}")
  endif()
  cmake_language(EVAL CODE "_add_test(\\"\\${name}\\" ${arguments})")
endfunction()
"""
"""CTest's add_test, wrapped. Arguments go by reference, so that empty ones and semicolons stay as they are."""
_SHELLS_OWN = ("_", "PWD", "OLDPWD", "SHLVL", "PATH", "LC_CTYPE")


def launch_with(command: Sequence[str]) -> None:
    """From now on, a launched program is this command's argument."""
    script = Path(os.environ["TMPDIR"], "bin", NAME)
    if not script.exists():
        script.parent.mkdir()
        os.environ["PATH"] = f"{script.parent}{os.pathsep}{os.environ['PATH']}"
    # It is both the emulator and the test launcher, and some policies have CMake use the two.
    script.write_text(f'#!/bin/sh\n[ "$1" = {NAME} ] && shift\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o755)


def launch_all(folder: Path, tests: Iterable[ListedTest]) -> None:
    """CMake launches only a program that a test names by its target. Do so for those that it names by path, too."""
    script = ""
    for test in tests:
        if not test.command or os.path.basename(program := test.command[0]) == NAME:
            continue
        if _is_built(Path(program)):
            script += f"set(launched_{os.fsencode(test.name).hex()} [====[{program}]====])\n"
        else:
            print(f"{program} is not a program that was built for the device, so its test runs on this machine.")
    if script:
        listing = folder / "CTestTestfile.cmake"
        listing.write_bytes(os.fsencode(script + _WRAPPER % NAME) + listing.read_bytes())


def _is_built(program: Path) -> bool:
    if not program.is_relative_to(os.environ["CROSSRIG_ROOT"]):
        return False
    with open(program, "rb") as content:
        return content.read(4) == b"\x7fELF"


def launch_on(connection: Connection, name: str, paths: Iterable[str], variable_names: Sequence[str]) -> None:
    if not connection.route.remote:
        launch_with(connection.route.command)
        return
    told = Path(os.environ["TMPDIR"], "launcher.json")
    going = forwarded(variable_names)
    usual = {key: _digest(value) for key, value in without_test_protocol().items() if key not in going}
    copy = WorkspaceCopy.send(connection, name, paths)
    told.write_text(json.dumps({"root": copy.root_there, "libraries": copy.libraries, "usual": usual}))
    launch_with([sys.executable, "-I", os.environ["CROSSRIG_PROGRAM"], __name__, str(told)])


def _digest(value: str) -> str:
    """It may be a secret, and is written to a file."""
    return hashlib.sha256(os.fsencode(value)).hexdigest()


def main() -> None:
    told = json.loads(Path(sys.argv[1]).read_bytes())
    # What differs from the task's own variables is the test's ENVIRONMENT property.
    variables = {
        name: value
        for name, value in os.environ.items()
        if told["usual"].get(name) != _digest(value) and name not in _SHELLS_OWN and name.isidentifier()
    }
    with connect_to_device() as connection:
        sys.exit(WorkspaceCopy(connection, told["root"], told["libraries"]).run(sys.argv[2:], variables))


if __name__ == "__main__":
    main()
