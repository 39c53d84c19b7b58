"""Write a model's real inputs, and the outputs that onnxruntime gives for them."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from crossrig_tasks.programs.generated import seeded
from crossrig_tasks.programs.inputs import find
from crossrig_tasks.programs.samples import photo_batch, token_batch

_TYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, type=find)
    parser.add_argument("--files", required=True, help="the folder of the model's downloads")
    parser.add_argument("--photo", type=find)
    parser.add_argument("--shipped-photo", help="a file of this program")
    parser.add_argument("--sentence", action="append")
    parser.add_argument("--classes", action="store_true", help="keep the class names of config.json")
    parser.add_argument("--into", required=True, type=Path)
    arguments = parser.parse_args()

    # Unoptimised, so that the optimised onnxruntime that is timed is checked against something else too.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(arguments.model, options, providers=["CPUExecutionProvider"])

    feeds: dict[str, Any] = {}
    for wanted in session.get_inputs():
        if not (arguments.sentence or arguments.photo or arguments.shipped_photo):
            feeds[wanted.name] = seeded(1000 + len(feeds), wanted.shape).astype(np.float32)
            continue
        if len(wanted.shape) != (2 if arguments.sentence else 4):
            sys.exit(f'The input "{wanted.name}" has the shape {wanted.shape}, which this kind of sample cannot fill.')
        if arguments.sentence:
            values = token_batch(
                arguments.sentence, find(f"{arguments.files}/tokenizer.json"), wanted.name, wanted.shape
            )
        else:
            photo = arguments.photo or Path(__file__).parents[2] / arguments.shipped_photo
            values = photo_batch(photo, find(f"{arguments.files}/preprocessor_config.json"), wanted.shape)
        feeds[wanted.name] = values.astype(_TYPES.get(wanted.type) or wanted.type.removeprefix("tensor(")[:-1])
    outputs = session.run(None, feeds)
    if not all(np.isfinite(output).all() for output in outputs):
        sys.exit("onnxruntime's output holds NaN or infinity, so it cannot serve as a reference.")

    arguments.into.mkdir()
    for role, arrays in (("input", feeds.values()), ("output", outputs)):
        for at, array in enumerate(arrays):
            np.save(arguments.into / f"{role}-{at}.npy", array)
    if arguments.classes:
        names = json.loads(find(f"{arguments.files}/config.json").read_bytes())["id2label"]
        (arguments.into / "classes.json").write_text(json.dumps([names[str(at)] for at in range(len(names))]))


if __name__ == "__main__":
    main()
