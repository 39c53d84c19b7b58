"""Time one run of a command, and print that as Google Benchmark would. What the command prints goes to the log."""

from __future__ import annotations

import json
import os
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import NoReturn

from crossrig_tasks.program_api.subprocesses import missing

ON_A_DEVICE = r"""began=$(date +%s%N); "$@" >&2 || exit; ended=$(date +%s%N)
case $ended in *[!0-9]*) echo "This device's date has no nanoseconds." >&2; exit 1; esac
echo "$began $ended"
"""
"""A script that runs its arguments. It does no arithmetic, which Android's shell has only for 32 bits."""


def report(nanoseconds: int, peak_memory: int | None = None) -> None:
    sample = {"context": {"peak_memory_bytes": peak_memory}, "benchmarks": [{"name": "", "real_time": nanoseconds}]}
    json.dump(sample, sys.stdout)


def time_command(command: Sequence[str], *, emulated: bool = False) -> NoReturn:
    began = time.perf_counter_ns()
    try:
        status = subprocess.run(command, stdout=sys.stderr).returncode
    except FileNotFoundError:
        missing(command[0])
    elapsed = time.perf_counter_ns() - began
    if status < 0:
        os.kill(os.getpid(), -status)  # So that the runner names the signal.
    if not status:
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        report(elapsed, None if emulated else peak)
    sys.exit(status if status >= 0 else 128 - status)


def main() -> None:
    end = sys.argv.index("--")
    text, argv = "".join(sys.argv[1:end]).removeprefix("--shell="), sys.argv[end + 1 :]
    time_command(["sh", "-c", f"{text.strip()} {shlex.join(argv)}".strip()] if text else argv)


if __name__ == "__main__":
    main()
