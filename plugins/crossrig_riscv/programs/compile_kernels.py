"""Compile a model to a folder: an object file of its kernels, its weights, and the C that calls them in order."""

import os
import re
import sys
import zipfile
from pathlib import Path

from iree.compiler import ir

from crossrig_riscv.programs.hal_to_c import Schedule, Unsupported
from crossrig_tasks.program_api import IreeCompiler

_STRAIGHT_LINE = (
    "--iree-llvmcpu-link-embedded=false",
    "--iree-llvmcpu-link-static",
    "--iree-hal-indirect-command-buffers=false",
    "--iree-hal-memoization=false",
    "--iree-torch-emit-async-entry-points=false",
)
_NO_HOISTING = "--iree-opt-const-expr-hoisting=false"


def main() -> None:
    compiler = IreeCompiler(__doc__)
    output, temporary = compiler.output, Path(os.environ["TMPDIR"])
    output.mkdir()
    compiler.flags += _STRAIGHT_LINE
    hal, vmfb = temporary / "hal.mlirbc", temporary / "module.vmfb"
    library = f"--iree-llvmcpu-static-library-output-path={output.absolute()}/kernels.o"
    try:
        schedule = _schedule(compiler, hal, library)
    except Unsupported as what:
        sys.exit(f'This model needs IREE\'s runtime, for {what}. Run it on a device that has "iree_tools".')
    header = output / "kernels.h"
    query = re.findall(r"^(\w+_library_query)\(", header.read_text(), re.MULTILINE)
    header.unlink()
    compiler.compile(hal, vmfb, library, "--compile-from=hal")
    (output / "weights.bin").write_bytes(_weights(vmfb, schedule))
    (output / "schedule.c").write_text(schedule.source(query[0]))
    sizes = {"dispatch_bytes": (output / "kernels.o").stat().st_size, "constant_bytes": schedule.weights_size}
    compiler.write_record(output / "module.json", sizes)


def _schedule(compiler: IreeCompiler, hal: Path, library: str) -> Schedule:
    """IREE may leave constants to be computed when a module loads, which a static program has no step for."""
    compiler.compile(compiler.source, hal, library, "--compile-to=hal", "--emit-mlir-bytecode")
    try:
        with ir.Context():
            return Schedule(ir.Module.parse(hal.read_bytes()))
    except Unsupported:
        if _NO_HOISTING in compiler.flags:
            raise
    compiler.flags.append(_NO_HOISTING)
    return _schedule(compiler, hal, library)


def _weights(vmfb: Path, schedule: Schedule) -> bytes:
    if not schedule.weights_size:
        return b""
    with zipfile.ZipFile(vmfb) as module:
        (pool,) = (
            entry
            for entry in module.infolist()
            if entry.file_size == schedule.weights_size and "const" in entry.filename
        )
        return module.read(pool)


if __name__ == "__main__":
    main()
