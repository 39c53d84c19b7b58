"""What the toolchains' sample programs share: their arguments, and what they add to Google Benchmark's JSON."""

import argparse
import json
import resource
import sys
from typing import Any

from crossrig_tasks.programs.inputs import find


def parser(description: str | None) -> argparse.ArgumentParser:
    """With --outputs, a program runs the module once and keeps its outputs. Without, it takes one sample."""
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--module", required=True, type=find)
    made.add_argument("--reference", required=True, help="the folder that holds input-0.npy")
    made.add_argument("--outputs", help="a folder to make")
    made.add_argument("--repetitions", type=int, default=1)
    made.add_argument("--min-time", type=float, default=0.0, metavar="SECONDS")
    return made


def report(sample: dict[str, Any], whose_memory: int | None, tools: dict[str, str]) -> None:
    """`whose_memory` is RUSAGE_SELF or RUSAGE_CHILDREN, or None if the work was not done by a process here."""
    context = sample.setdefault("context", {})
    context["tools"] = tools
    if whose_memory is not None:
        context["peak_memory_bytes"] = resource.getrusage(whose_memory).ru_maxrss * (
            1 if sys.platform == "darwin" else 1024
        )
    json.dump(sample, sys.stdout)
