"""Compile MLIR to a module."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

from crossrig_tasks.programs.inputs import find
from crossrig_tasks.programs.iree_tools import (
    COMPILER_TOOLS,
    add_tools_arguments,
    announce,
    own_tool,
    require_success,
    tool,
)

_DUMP = "iree-scheduling-dump-statistics"
_COMPONENTS = {
    "vm_bytes": r"module\.fb",
    "constant_bytes": r".*_const.*\.bin",
    "dispatch_bytes": r".*_(embedded_elf_.*\.so|system_.*\.(so|dylib)|(vulkan_spirv|cuda_nvptx|vmvx_bytecode)_fb\.fb)",
}


class Compiler:
    def __init__(self, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--source", required=True, type=find)
        parser.add_argument("--flags-in", type=find, help="a file with one more flag on each line")
        parser.add_argument("--flag", action="append", default=[])
        parser.add_argument("--output", required=True, type=Path)
        add_tools_arguments(parser)
        self._arguments = arguments = parser.parse_args()
        self.source: Path = arguments.source
        self.output: Path = arguments.output
        self.flags: list[str] = arguments.flag + (arguments.flags_in.read_text().split() if arguments.flags_in else [])
        self._statistics = Path(os.environ["TMPDIR"], "statistics.json")

    def compile(self, source: Path, output: Path, *more: str) -> None:
        # From the root, so that flags can name workspace files and the module records no absolute path.
        root = os.environ["CROSSRIG_ROOT"]
        compiler, linker = (own_tool(name, self._arguments.tools) or tool(name) for name in COMPILER_TOOLS)
        command = [compiler, os.path.relpath(source, root), "-o", os.path.relpath(output, root), *self.flags, *more]
        announce(command)
        if not any(_DUMP in flag for flag in self.flags):
            command += [f"--{_DUMP}-format=json", f"--{_DUMP}-file={self._statistics}"]
        # IREE gives its linker's path to a shell as it is, and ours may have spaces.
        variables = os.environ | {"IREE_LLVM_EMBEDDED_LINKER_PATH": shlex.quote(linker)}
        complained = False
        with subprocess.Popen(command, cwd=root, env=variables, stderr=subprocess.PIPE) as process:
            for line in process.stderr or ():
                sys.stderr.buffer.write(line)
                sys.stderr.flush()
                complained |= line.startswith(b"ERROR")
        require_success(command, process.returncode)
        if complained:
            sys.exit("iree-compile reported an error and went on without it, so the module is not what was asked for.")

    def write_record(self, path: Path, sizes: dict[str, int]) -> None:
        """It holds no time, or a module that comes out the same would be checked again."""
        tools = {"iree-base-compiler": self._arguments.tools_name or version("iree-base-compiler")}
        record: dict[str, object] = {"flags": self.flags, "tools": tools, **sizes}
        if self._statistics.exists():
            found = re.search(r'"dispatch-count": *(\d+)', self._statistics.read_text())
            record["dispatch_count"] = found and int(found[1])
        path.write_text(json.dumps(record))


def component_sizes(module: Path) -> dict[str, int]:
    """A module can be read as a zip file, unless a flag has turned that off."""
    if not zipfile.is_zipfile(module):
        return {}
    with zipfile.ZipFile(module) as parts:
        entries = parts.infolist()
    return {
        name: sum(entry.file_size for entry in entries if re.fullmatch(pattern, entry.filename))
        for name, pattern in _COMPONENTS.items()
    }


def main() -> None:
    compiler = Compiler(__doc__)
    compiler.compile(compiler.source, compiler.output)
    compiler.write_record(compiler.output.with_name("module.json"), component_sizes(compiler.output))


if __name__ == "__main__":
    main()
