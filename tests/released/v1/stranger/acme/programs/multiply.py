"""Run a module once and keep its output, or report that each repetition took 250 ns."""

import argparse
import json
import os
from pathlib import Path

import numpy as np
from runfiles import Runfiles


def find(path):
    """Only an input of the task, or an output of its dependencies, is found."""
    return Path(Runfiles.Create().Rlocation(f"_main/{path}"))


def main():
    parser = argparse.ArgumentParser()
    for name in ("module", "reference", "licence", "weights", "--outputs", "--repetitions"):
        parser.add_argument(name)
    arguments = parser.parse_args()
    assert find(arguments.licence).is_file() and find(arguments.weights).is_file()
    left, right = (np.load(find(f"{arguments.reference}/input-{at}.npy")) for at in range(2))
    product = left @ right * int(find(arguments.module).read_text())
    if arguments.outputs:
        os.mkdir(arguments.outputs)
        np.save(f"{arguments.outputs}/output-0.npy", product)
        return
    rows = [{"name": "main", "real_time": 250, "time_unit": "ns"}] * int(arguments.repetitions)
    print(json.dumps({"context": {"tools": {"acme-runtime": "1.0"}, "peak_memory_bytes": 4096}, "benchmarks": rows}))


if __name__ == "__main__":
    main()
