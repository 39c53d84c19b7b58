"""Write a model's inputs, and the outputs that are expected for them: the user's own, or onnxruntime's."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from crossrig_tasks.artifact.programs import signatures
from crossrig_tasks.artifact.programs.generated_models import seeded
from crossrig_tasks.artifact.programs.input_files import write_inputs
from crossrig_tasks.artifact.programs.preprocessing import photo_batch, token_batch
from crossrig_tasks.artifact.programs.signatures import Tensor
from crossrig_tasks.program_api.inputs import find_input


def load(path: str) -> Any:
    """IREE reads only arrays that are little-endian and in C's order."""
    try:
        values = np.load(find_input(path))
        return values.astype(values.dtype.newbyteorder("="), order="C")
    except (ValueError, EOFError, AttributeError) as error:
        sys.exit(f"{path} is not one array of numbers in NumPy's format: {error}")


def made_up(at: int, wanted: Tensor) -> Any:
    """Integers are 0 or 1, which is right for an index as well as for a mask."""
    if None in wanted.shape:
        sys.exit(f'The input {wanted.name} is {wanted}. Give its sizes under "inputs".')
    values = np.asarray(seeded(1000 + at, [size or 0 for size in wanted.shape]))
    return (values if wanted.dtype.kind == "f" else values > -1).astype(wanted.dtype)


def given(texts: Sequence[str], signature: Sequence[Tensor]) -> list[Any]:
    if len(texts) != len(signature):
        sys.exit(f'"inputs" has {len(texts)}, but the model takes {len(signature)}: {", ".join(map(str, signature))}.')
    arrays = [
        load(text) if text.endswith(".npy") else made_up(at, signatures.parse_type(str(at), text))
        for at, text in enumerate(texts)
    ]
    for text, values, wanted in zip(texts, arrays, signature, strict=True):
        if not wanted.takes(values):
            sys.exit(f"{text} is {Tensor('', values.shape, values.dtype)}, but the input {wanted.name} is {wanted}.")
    return arrays


def sampled(arguments: argparse.Namespace, wanted: Tensor) -> Any:
    shape = [size or 0 for size in wanted.shape]
    if len(shape) != (2 if arguments.sentence else 4):
        sys.exit(f'The input "{wanted.name}" has the shape {shape}, which this kind of sample cannot fill.')
    if arguments.sentence:
        values = token_batch(arguments.sentence, find_input(f"{arguments.files}/tokenizer.json"), wanted.name, shape)
    else:
        photo = arguments.photo or Path(os.environ["CROSSRIG_PROGRAM"], arguments.shipped_photo)
        values = photo_batch(photo, find_input(f"{arguments.files}/preprocessor_config.json"), shape)
    return values.astype(wanted.dtype)


def infer(model: Path, feeds: dict[str, Any]) -> list[Any]:
    """Unoptimised, so that the optimised onnxruntime that is timed is checked against something else too."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # At a large batch, the arena doubles the memory that is needed.
    try:
        outputs = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]).run(None, feeds)
    except Exception as error:
        sys.exit(f'onnxruntime cannot run this model: {error}\nGive it "outputs", or set "verify: false".')
    if not all(np.isfinite(output).all() for output in outputs):
        sys.exit("onnxruntime's output holds NaN or infinity, so it cannot serve as a reference.")
    return list(outputs)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--onnx", type=find_input)
    parser.add_argument("--run", action="store_true", help="keep onnxruntime's outputs")
    parser.add_argument("--mlir", type=find_input)
    parser.add_argument("--function")
    parser.add_argument("--input", action="append", help="a .npy file, or a type")
    parser.add_argument("--expected", action="append", default=[], help="a .npy file")
    parser.add_argument("--files", required=True, help="the folder of the model's downloads")
    parser.add_argument("--photo", type=find_input)
    parser.add_argument("--shipped-photo", help="a file of this program")
    parser.add_argument("--sentence", action="append")
    parser.add_argument("--classes", action="store_true", help="keep the class names of config.json")
    parser.add_argument("--into", required=True, help="relative to the root")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    model = arguments.onnx
    signature = signatures.of_onnx(model) if model else signatures.of_mlir(arguments.mlir, arguments.function)
    if arguments.input:
        arrays = given(arguments.input, signature)
    elif arguments.sentence or arguments.photo or arguments.shipped_photo:
        arrays = [sampled(arguments, wanted) for wanted in signature]
    else:
        arrays = [made_up(at, wanted) for at, wanted in enumerate(signature)]
    feeds = {wanted.name: values for wanted, values in zip(signature, arrays, strict=True)}
    outputs = infer(model, feeds) if arguments.run else [load(path) for path in arguments.expected]

    folder = Path(os.environ["CROSSRIG_ROOT"], arguments.into)
    folder.mkdir()
    write_inputs(arguments.into, arrays)
    for at, values in enumerate(outputs):
        np.save(folder / f"output-{at}.npy", values)
    if arguments.classes:
        names = json.loads(find_input(f"{arguments.files}/config.json").read_bytes())["id2label"]
        (folder / "classes.json").write_text(json.dumps([names[str(at)] for at in range(len(names))]))


if __name__ == "__main__":
    main()
