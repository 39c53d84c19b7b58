"""Find which operation of a model's source each dispatch is called for, by compiling it as far as the calls."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from crossrig_tasks.artifact.programs.operations import operation_name
from crossrig_tasks.program_api.iree_compiler import IreeCompiler

_FLAGS = (
    "--compile-to=stream",
    "--mlir-print-debuginfo",
    "--mlir-print-local-scope",
    "--mlir-elide-resource-strings-if-larger=8",
    "--mlir-elide-elementsattrs-if-larger=8",
)
_EXECUTABLE = re.compile(r"^  stream\.executable \w+ @(\S+) \{$(.*?)^  \}", re.M | re.S)
_FUNCTION = re.compile(r"^  util\.func .*?\{$(.*?)^  \}", re.M | re.S)
_CALL = re.compile(r"stream\.cmd\.dispatch @(\S+?)::@([^\s(\[]+).*?^ +\} loc\((.*?)$", re.M | re.S)
_LINE = re.compile(r'"([^"]*)":(\d+):\d+')
_OPERATION = re.compile(r'\s*%\S+ = (?:torch\.operator "onnx\.(\w+)"|"?(\w+\.[\w.]+))')
_SHAPE = re.compile(r"vtensor<\[([^]]*)\]|tensor<((?:[\d?]+x)*)")
_LONGEST_LINE = 10_000


def operations_in(source: Iterable[str]) -> dict[int, str]:
    """By line. A constant is no operation."""
    found = {}
    for number, line in enumerate(source, 1):
        if len(line) < _LONGEST_LINE and (match := _OPERATION.match(line)):
            kind, types = match[1] or match[2], line.rpartition(" : ")[2].partition("->")
            inputs, outputs = (
                [re.findall(r"[\d?]+", "".join(one)) for one in _SHAPE.findall(part)] for part in types[::2]
            )
            if "const" not in kind.lower():
                found[number] = operation_name(kind, inputs, outputs)
    return found


def origins(stream: str, source_name: str, operations: dict[int, str]) -> dict[str, dict[str, list[str]]]:
    """For each dispatch: the operation of each call, and all that its code computes."""

    def named(text: str) -> list[str]:
        lines = (int(line) for file, line in _LINE.findall(text) if os.path.basename(file) == source_name)
        return list(dict.fromkeys(operations[line] for line in lines if line in operations))

    computed = {name: named(body) for name, body in _EXECUTABLE.findall(stream)}
    found: dict[str, dict[str, list[str]]] = {}
    for executable, name, location in (call for body in _FUNCTION.findall(stream) for call in _CALL.findall(body)):
        own = found.setdefault(name, {"calls": [], "fused": computed.get(executable, [])})
        own["calls"] += named(location)[:1]
    return found


def main() -> None:
    compiler = IreeCompiler(__doc__)
    compiler.compile(compiler.source, stream := Path(os.environ["TMPDIR"], "stream.mlir"), *_FLAGS)
    with open(compiler.source, encoding="utf-8", errors="replace") as source:
        operations = operations_in(source)
    compiler.output.write_text(json.dumps(origins(stream.read_text("utf-8"), compiler.source.name, operations)))


if __name__ == "__main__":
    main()
