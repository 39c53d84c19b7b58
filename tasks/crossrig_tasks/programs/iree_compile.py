"""Compile MLIR to a module."""

import argparse
import os
import subprocess
import sys

from crossrig_tasks.programs.inputs import find
from crossrig_tasks.programs.iree_tools import announce, require_success, tool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", required=True, type=find)
    parser.add_argument("--flags-in", type=find, help="a file with one more flag on each line")
    parser.add_argument("--flag", action="append", default=[])
    parser.add_argument("--output", required=True)
    arguments = parser.parse_args()
    # From the root, so that flags can name workspace files and the module records no absolute path.
    root = os.environ["CROSSRIG_ROOT"]
    source, output = (os.path.relpath(path, root) for path in (arguments.source, arguments.output))
    more = arguments.flags_in.read_text().split() if arguments.flags_in else []
    command = [tool("iree-compile"), source, "-o", output, *arguments.flag, *more]
    announce(command)
    complained = False
    with subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE) as compiler:
        for line in compiler.stderr or ():
            sys.stderr.buffer.write(line)
            sys.stderr.flush()
            complained |= line.startswith(b"ERROR")
    require_success(command, compiler.returncode)
    if complained:
        sys.exit("iree-compile reported an error and went on without it, so the module is not what was asked for.")


if __name__ == "__main__":
    main()
