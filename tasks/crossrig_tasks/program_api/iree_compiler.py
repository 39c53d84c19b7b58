"""Running iree-compile with the arguments that the IREE toolchain gives a compile program."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from crossrig_tasks.program_api.inputs import find_input
from crossrig_tasks.program_api.iree_tools import (
    COMPILER_TOOLS,
    add_tools_arguments,
    announce,
    own_tool,
    require_success,
    tool,
)

_DUMP = "iree-scheduling-dump-statistics"
_LONGEST_LINE = 1000
"""An error quotes its operation, with any weights that it holds."""
_OPERATORS = (
    rb'operator_name = "([\w.]+)"',
    rb'torch\.operator "(onnx\.\w+)"',
    rb"error: .*?'(?!torch\.operator)(\w+\.[\w.]+)'",
)


def operator_in(line: bytes) -> str | None:
    """That which a line of an error is about."""
    found = (re.search(pattern, line) for pattern in _OPERATORS) if b"warning: " not in line else ()
    return next((one[1].decode() for one in found if one), None)


class IreeCompiler:
    """For a program named in `Iree.compile_tasks`: reads its command line into `source`, `output` and `flags`."""

    def __init__(self, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--source", required=True, type=find_input)
        parser.add_argument("--flags-in", type=find_input, help="a file with one more flag on each line")
        parser.add_argument("--flag", action="append", default=[])
        parser.add_argument("--output", required=True, type=Path)
        add_tools_arguments(parser)
        self._arguments = arguments = parser.parse_args()
        self.source: Path = arguments.source
        self.output: Path = arguments.output
        self.flags: list[str] = arguments.flag + (arguments.flags_in.read_text().split() if arguments.flags_in else [])
        self._statistics = Path(os.environ["TMPDIR"], "statistics.json")

    def compile(self, source: Path, output: Path, *more: str) -> None:
        """Run iree-compile with `flags` and `more`. The program ends if it fails."""
        # From the root, so that flags can name workspace files and the module records no absolute path.
        root = os.environ["CROSSRIG_ROOT"]
        compiler, linker = (own_tool(name, self._arguments.tools) or tool(name) for name in COMPILER_TOOLS)
        command = [compiler, os.path.relpath(source, root), "-o", os.path.relpath(output, root), *self.flags, *more]
        announce(command)
        if not any(_DUMP in flag for flag in self.flags):
            command += [f"--{_DUMP}-format=json", f"--{_DUMP}-file={self._statistics}"]
        # IREE gives its linker's path to a shell as it is, and ours may have spaces.
        variables = os.environ | {"IREE_LLVM_EMBEDDED_LINKER_PATH": shlex.quote(linker)}
        complained, operator = False, None
        with subprocess.Popen(command, cwd=root, env=variables, stderr=subprocess.PIPE) as process:
            for line in process.stderr or ():
                sys.stderr.buffer.write(line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + b" ...\n")
                sys.stderr.flush()
                complained |= line.startswith(b"ERROR")
                operator = operator or operator_in(line)
        if process.returncode and operator:
            sys.exit(f"IREE cannot compile the operator {operator}.")
        require_success(command, process.returncode)
        if complained:
            sys.exit("iree-compile reported an error and went on without it, so the module is not what was asked for.")

    def write_record(self, path: Path, sizes: dict[str, int]) -> None:
        """Write `module.json`. It holds no time, or a module that comes out the same would be checked again."""
        from importlib.metadata import version

        tools = {"iree-base-compiler": self._arguments.tools_name or version("iree-base-compiler")}
        record: dict[str, object] = {"flags": self.flags, "tools": tools, **sizes}
        if self._statistics.exists():
            found = re.search(r'"dispatch-count": *(\d+)', self._statistics.read_text())
            record["dispatch_count"] = found and int(found[1])
        path.write_text(json.dumps(record))
