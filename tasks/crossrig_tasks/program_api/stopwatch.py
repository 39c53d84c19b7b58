"""Time one run of a command, and print that as Google Benchmark would. What the command prints goes to the log."""

from __future__ import annotations

import json
import shlex
import sys
from collections.abc import Sequence
from typing import NoReturn

from crossrig_tasks.program_api.measuring.usage import run_measured, write_usage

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


def main() -> None:
    end = sys.argv.index("--")
    text, argv = "".join(sys.argv[1:end]).removeprefix("--shell="), sys.argv[end + 1 :]
    time_command(["sh", "-c", f"{text.strip()} {shlex.join(argv)}".strip()] if text else argv)


if __name__ == "__main__":
    main()
