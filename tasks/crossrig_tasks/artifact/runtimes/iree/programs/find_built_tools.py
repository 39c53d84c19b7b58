"""Find IREE's tools among a task's outputs, and write a script that starts each, so that they are in a known place."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from pathlib import Path

from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.iree_tools import COMPILER_TOOLS, DEVICE_TOOLS, TRACY_TOOLS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", required=True)
    parser.add_argument("--into", required=True, help="relative to the root")
    arguments = parser.parse_args()
    root = Path(os.environ["CROSSRIG_ROOT"])
    programs = [path for path in input_paths() if (root / path).is_file() and os.access(root / path, os.X_OK)]
    compilers = [path for path in programs if os.path.basename(path) == COMPILER_TOOLS[0]]
    if not compilers:
        sys.exit(f"{arguments.task} has no executable file named {COMPILER_TOOLS[0]} among its outputs.")
    if len({(root / path).resolve() for path in compilers}) > 1:
        sys.exit(f"{arguments.task} has several compilers: {', '.join(compilers)}. Narrow its outputs to one.")
    for name in (*COMPILER_TOOLS, *DEVICE_TOOLS, *TRACY_TOOLS):
        if (found := os.path.join(os.path.dirname(compilers[0]), name)) in programs:
            script = root / arguments.into / name
            script.parent.mkdir(parents=True, exist_ok=True)
            path = shlex.quote(os.path.relpath(root / found, script.parent))
            script.write_text(f'#!/bin/sh\nexec "${{0%/*}}"/{path} "$@"\n', "utf-8")
            script.chmod(0o755)
            print(f"{name} is {found}.")


if __name__ == "__main__":
    main()
