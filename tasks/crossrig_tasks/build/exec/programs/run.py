"""Find a program among a build's outputs, and run it."""

from __future__ import annotations

import argparse
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.launch.launcher import is_debugging, launching
from crossrig_tasks.program_api.test_choice import nearest
from crossrig_tasks.program_api.transport.connect import connect_to_device
from crossrig_tasks.program_api.transport.workspace_copy import WorkspaceCopy, forwarded


def find_program(name: str | None, programs: Sequence[str], label: str, prefix: str | None) -> str:
    """An installed copy is taken only if there is no other."""
    ending = f"/{os.path.normpath(name)}" if name else ""
    found = [path for path in programs if f"/{path}".endswith(ending)]
    found = [path for path in found if not path.startswith(f"{prefix}/")] or found
    if len(found) == 1:
        return found[0]
    if found:
        sys.exit(f"{label} has several such programs. After --, name one: {', '.join(found[:8])}")
    wanted = f' "{name}"' if name else "s"
    sys.exit(f"{label} has no program{wanted}.{nearest(name or '', map(os.path.basename, programs))}")


def _is_program(path: Path) -> bool:
    return ".so" not in path.suffixes and path.is_file() and os.access(path, os.X_OK)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("label", "folder", "prefix"):
        parser.add_argument(f"--{name}")
    parser.add_argument("--outputs", action="append")
    end = sys.argv.index("--")
    arguments, passed = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    root = Path(os.environ["CROSSRIG_ROOT"])
    outputs = [path for path in input_paths() if any(map(PurePosixPath(path).is_relative_to, arguments.outputs))]
    programs = [path for path in outputs if _is_program(root / path)]
    program = find_program(next(iter(passed), None), programs, arguments.label, arguments.prefix)
    # An installed program has no RPATH to the build's own libraries, and nor do most that make builds.
    alike = (path for path in outputs if len({one.startswith(f"{arguments.prefix}/") for one in (path, program)}) == 1)
    folders = sorted({str((root / path).parent) for path in alike if ".so" in PurePosixPath(path).suffixes})
    os.environ["CROSSRIG_LIBRARY_PATH"] = os.pathsep.join([*folders, os.environ.get("CROSSRIG_LIBRARY_PATH", "")])
    os.chdir(root / arguments.folder)
    argv = [str(root / program), *passed[1:]]
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the program.
    with connect_to_device() as connection:
        if connection.route.remote and not is_debugging():
            copy = WorkspaceCopy.send(connection, os.environ["CROSSRIG_DEVICE_FOLDER"], input_paths())
            sys.exit(copy.interact([*shlex.split(os.environ.get("CROSSRIG_UNDER", "")), *argv], forwarded()))
    with open(argv[0], "rb") as content:
        is_script = content.read(2) == b"#!"
    with launching(intercept=is_script) as launcher:
        command = argv if is_script else [*launcher.command, *argv]
        status = subprocess.run(command, env=os.environ | launcher.variables).returncode
    if status < 0:
        print(f"{os.path.basename(program)}: {signal.strsignal(-status)}", file=sys.stderr)
    sys.exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main()
