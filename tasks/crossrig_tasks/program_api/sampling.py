"""What the toolchains' sample programs share: their arguments, and what they add to Google Benchmark's JSON."""

import argparse
import json
import resource
import sys
from typing import Any

from crossrig_tasks.program_api.inputs import find_input


def sample_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser of the arguments that a `SingleProgramToolchain` gives its program.

    `module` is the compiled file, and `reference` the folder of its inputs. With `outputs`, the program makes that
    folder, runs the module once, and saves `output-0.npy` and so on there. Without, it times `repetitions` runs of at
    least `min_time` seconds each, and calls `report_sample`. `run_model` does both. `option` is a list of names and
    values, as text.
    """
    made = argparse.ArgumentParser(description=description, conflict_handler="resolve")
    made.add_argument("--module", required=True, type=find_input)
    made.add_argument("--reference", required=True, help="the folder that holds input-0.npy")
    made.add_argument("--outputs", help="a folder to make")
    made.add_argument("--repetitions", type=int, default=1)
    made.add_argument("--min-time", type=float, default=0.0, metavar="SECONDS")
    made.add_argument("--inferences", type=int, default=0, help="the fewest to time, in all")
    made.add_argument("--threads", type=int, help="the run config's")
    made.add_argument("--option", action="append", default=[], type=_option, help="one of the compile config's")
    return made


def _option(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    return name, value


def report_sample(sample: dict[str, Any], whose_memory: int | None, tools: dict[str, str]) -> None:
    """Print a sample, which is Google Benchmark's JSON, with the peak memory and the tools' versions added.

    The least is `{"benchmarks": [{"name": "run", "real_time": 1.5, "time_unit": "ms"}]}`, with a row for each
    repetition. `whose_memory` is `resource.RUSAGE_SELF` or `RUSAGE_CHILDREN`, or None for work done elsewhere.
    """
    context = sample.setdefault("context", {})
    context["tools"] = tools
    if whose_memory is not None:
        context["peak_memory_bytes"] = resource.getrusage(whose_memory).ru_maxrss * (
            1 if sys.platform == "darwin" else 1024
        )
    json.dump(sample, sys.stdout)


parser, report = sample_parser, report_sample  # The first release's names.
