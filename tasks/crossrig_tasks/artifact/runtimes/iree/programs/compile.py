"""Compile MLIR to a module."""

import re
import zipfile
from pathlib import Path

from crossrig_tasks.program_api.iree_compiler import IreeCompiler

_COMPONENTS = {
    "vm_bytes": r"module\.fb",
    "constant_bytes": r".*_const.*\.bin",
    "dispatch_bytes": r".*_(embedded_elf_.*\.so|system_.*\.(so|dylib)|(vulkan_spirv|cuda_nvptx|vmvx_bytecode)_fb\.fb)",
}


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
    compiler = IreeCompiler(__doc__)
    compiler.compile(compiler.source, compiler.output)
    compiler.write_record(compiler.output.with_name("module.json"), component_sizes(compiler.output))


if __name__ == "__main__":
    main()
