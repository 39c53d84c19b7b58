"""Time one run of a command, and print that as Google Benchmark would. What the command prints goes to the log."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from typing import NoReturn

from crossrig_tasks.program_api.measuring.usage import run_measured, write_usage
from crossrig_tasks.program_api.subprocesses import wrapped_command

ON_A_DEVICE = r"""began=$(date +%s%N); "$@" >&2 || exit; ended=$(date +%s%N)
case $ended in *[!0-9]*) echo "This device's date has no nanoseconds." >&2; exit 1; esac
echo "$began $ended"
"""
"""A script that runs its arguments. It does no arithmetic, which Android's shell has only for 32 bits."""


def report(nanoseconds: int, peak_memory: int | None = None, cpu_nanoseconds: int | None = None) -> None:
    row = {"name": "", "real_time": nanoseconds, "cpu_time": cpu_nanoseconds}
    json.dump({"context": {"peak_memory_bytes": peak_memory}, "benchmarks": [row]}, sys.stdout)


def time_command(command: Sequence[str], *, emulated: bool = False) -> NoReturn:
    write_usage(usage := run_measured(command, sys.stderr))
    report(usage.wall_ns, None if emulated else usage.peak_memory_bytes, usage.cpu_ns)
    sys.exit(0)


if __name__ == "__main__":
    time_command(wrapped_command()[1])
