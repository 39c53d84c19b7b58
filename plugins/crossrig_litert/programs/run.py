"""Run a model under LiteRT, or time it."""

import argparse
import os
import sys
from importlib.metadata import version

from crossrig_litert.programs.interpreter import allocate, as_function, open_interpreter
from crossrig_tasks.program_api import Infer, run_model, sample_parser


def load(arguments: argparse.Namespace) -> Infer:
    options = dict(arguments.option)
    xnnpack = {"true": True, "false": False}.get(options.pop("xnnpack", "true"))
    if options or xnnpack is None:
        sys.exit('The only option of LiteRT is "xnnpack", which is true or false.')
    # Its own default is one thread, where the other runtimes take all the cores.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    allocate(interpreter := open_interpreter(arguments.module, xnnpack=xnnpack, threads=arguments.threads or cores))
    return as_function(interpreter)


def main() -> None:
    arguments = sample_parser(__doc__).parse_args()
    run_model(arguments, lambda: load(arguments), {"ai-edge-litert": version("ai-edge-litert")})


if __name__ == "__main__":
    main()
