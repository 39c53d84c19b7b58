"""Compile MLIR to a module."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from crossrig_tasks.programs.inputs import find
from crossrig_tasks.programs.iree_tools import announce, require_success, tool


def parse(description: str | None) -> tuple[Path, Path, list[str]]:
    """The source, the output and the flags."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--source", required=True, type=find)
    parser.add_argument("--flags-in", type=find, help="a file with one more flag on each line")
    parser.add_argument("--flag", action="append", default=[])
    parser.add_argument("--output", required=True, type=Path)
    arguments = parser.parse_args()
    more = arguments.flags_in.read_text().split() if arguments.flags_in else []
    return arguments.source, arguments.output, [*arguments.flag, *more]


def compile_with(source: Path, output: Path, flags: Sequence[str]) -> None:
    # From the root, so that flags can name workspace files and the module records no absolute path.
    root = os.environ["CROSSRIG_ROOT"]
    command = [tool("iree-compile"), os.path.relpath(source, root), "-o", os.path.relpath(output, root), *flags]
    announce(command)
    # IREE gives its linker's path to a shell as it is, and ours may have spaces.
    variables = os.environ | {"IREE_LLVM_EMBEDDED_LINKER_PATH": shlex.quote(tool("iree-lld"))}
    complained = False
    with subprocess.Popen(command, cwd=root, env=variables, stderr=subprocess.PIPE) as compiler:
        for line in compiler.stderr or ():
            sys.stderr.buffer.write(line)
            sys.stderr.flush()
            complained |= line.startswith(b"ERROR")
    require_success(command, compiler.returncode)
    if complained:
        sys.exit("iree-compile reported an error and went on without it, so the module is not what was asked for.")


def write_record(path: Path, flags: Sequence[str]) -> None:
    path.write_text(json.dumps({"flags": flags, "tools": {"iree-base-compiler": version("iree-base-compiler")}}))


def main() -> None:
    source, output, flags = parse(__doc__)
    compile_with(source, output, flags)
    write_record(output.with_name("module.json"), flags)


if __name__ == "__main__":
    main()
