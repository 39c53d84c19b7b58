"""Run the program that counts a benchmark's instructions, and find how many of them each function took."""

from __future__ import annotations

import json
import os
import struct
import subprocess
from collections import Counter
from pathlib import Path

from crossrig_tasks.benchmark.profile.programs.symbols import PAGE, Function, frames_of, objects_in, require_binutils
from crossrig_tasks.program_api.measuring.usage import USAGE, end_as
from crossrig_tasks.program_api.profiles import Frame, StackSample, refuse_profile, report_profile
from crossrig_tasks.program_api.subprocesses import wrapped_command

# The layout of the file that qemu_blocks.h fills.
_HEADER, _BLOCK = struct.Struct("QQ"), struct.Struct("QQII")
_MOST_LIBRARIES, _PATH_BYTES, _MOST_BLOCKS = 1024, 1024, 1 << 24
_LEAST_GROWTH = 200_000
"""Instructions. With fewer, the framework has a fixed number of iterations."""


def count(command: list[str], *, slow_clock: bool) -> Counter[Function]:
    path = Path(os.environ["TMPDIR"], "blocks")
    with open(path, "wb") as file:
        file.truncate(_HEADER.size + _MOST_LIBRARIES * _PATH_BYTES + _MOST_BLOCKS * _BLOCK.size)
    variables = os.environ | {"QEMU_BLOCK_FILE": str(path)} | ({"QEMU_COUNT_SLOW_CLOCK": "1"} if slow_clock else {})
    if status := subprocess.run(command, env=variables, stdout=subprocess.DEVNULL if slow_clock else None).returncode:
        end_as(status)
    with open(path, "rb") as file:
        blocks, libraries = _HEADER.unpack(file.read(_HEADER.size))
        if blocks > _MOST_BLOCKS or libraries >= _MOST_LIBRARIES:
            refuse_profile(f"It runs more than {_MOST_BLOCKS:,} blocks of code or {_MOST_LIBRARIES:,} files")
        paths = [os.fsdecode(file.read(_PATH_BYTES).partition(b"\0")[0]) for _ in range(_MOST_LIBRARIES)]
        counts: Counter[Function] = Counter()
        for runs, offset, library, instructions in _BLOCK.iter_unpack(file.read(blocks * _BLOCK.size)):
            objects = objects_in(paths[library]) if library else []
            symbol = objects[0].function_at(offset) if objects else None
            function = (
                Function(paths[library], symbol.name, symbol.address % PAGE)
                if symbol
                else Function(paths[library], None)
            )
            counts[function] += runs * instructions
    return counts


def main() -> None:
    options, command = wrapped_command()
    require_binutils()
    # With a clock of half the speed, a framework does twice the iterations, and its set-up as before.
    longer = count(command, slow_clock=True) if "--framework" in options else Counter()
    counts = count(command, slow_clock=False)
    if has_grown := sum(longer.values()) > sum(counts.values()) + _LEAST_GROWTH:
        counts = longer - counts
    frames = frames_of(counts)
    samples = (
        StackSample([*([Frame(os.path.basename(one.library))] if one.symbol else ()), frames[one]], cost)
        for one, cost in counts.items()
    )
    is_concurrent = json.loads(Path(os.environ[USAGE]).read_bytes())["concurrent"]
    report_profile(samples, "instructions", exact=not is_concurrent, without_setup=has_grown)


if __name__ == "__main__":
    main()
