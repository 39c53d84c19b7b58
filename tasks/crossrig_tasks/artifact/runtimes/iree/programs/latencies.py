"""Single inferences under iree-benchmark-module, which otherwise reports only the means of many."""

import json
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from crossrig_tasks.artifact.runtimes.iree.programs.dispatch_times import nanoseconds

Run = Callable[[Path, Sequence[str]], None]
"""Runs the tool with more flags, and keeps what it prints in a file."""


def single_inferences(run: Run, count: int, is_local: bool) -> dict[str, Any]:
    """The tool does not time its loading. On this machine, that is the rest of a run that infers once."""
    began = time.perf_counter_ns()
    (first,) = _times(run, 1)
    loading = {"load_ns": time.perf_counter_ns() - began - first} if is_local else {}
    return {**loading, "first_ns": first, "latencies_ns": _times(run, 1 + count)[1:]}


def _times(run: Run, count: int) -> list[float]:
    printout = Path(os.environ["TMPDIR"], "singles")
    run(printout, ["--benchmark_min_time=1x", "--benchmark_min_warmup_time=0", f"--benchmark_repetitions={count}"])
    return [
        nanoseconds(row) for row in json.loads(printout.read_bytes())["benchmarks"] if row["run_type"] == "iteration"
    ]
