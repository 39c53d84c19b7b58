"""Write a model's inputs, and the outputs that are expected for them: onnxruntime's, or those of some files."""

import argparse
import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from crossrig_tasks.artifact.programs import model_inputs, signatures
from crossrig_tasks.artifact.programs.input_files import write_inputs
from crossrig_tasks.artifact.programs.preprocessing import photo_settings, prompt_tokens
from crossrig_tasks.program_api.decoding import DECODING, Decoder
from crossrig_tasks.program_api.importing import SIGNATURE, Tensor, add_sizes, read_signature, sizes_of, write_signature
from crossrig_tasks.program_api.inputs import find_input, find_tensors, input_sets, lookup_input
from crossrig_tasks.program_api.model_runner import Infer

CLASSES = "classes.json"
_PROMPT = Tensor("input_ids", [1, "length"], "int64")


def signature_of(arguments: argparse.Namespace) -> tuple[list[Tensor], list[Tensor]]:
    """Its inputs, and those of its outputs that are known."""
    if arguments.mlir:
        return signatures.of_mlir(arguments.mlir, arguments.function), []
    if arguments.signature:
        inputs, outputs = read_signature(arguments.signature)
    else:
        graph = onnx.load(arguments.onnx, load_external_data=False).graph
        inputs, outputs = signatures.of_onnx(graph.input), signatures.of_onnx(graph.output)
    return [one._replace(shape=sizes_of(one, arguments.batch, dict(arguments.dimension))) for one in inputs], outputs


def make_inputs(arguments: argparse.Namespace, signature: Sequence[Tensor]) -> Iterator[list[Any]]:
    """The arrays of each inference."""
    if source := arguments.inputs_from:
        theirs = read_signature(f"{source}/{SIGNATURE}")[0]
        for folder in input_sets(source):
            yield model_inputs.from_other_model([*map(np.load, find_tensors(folder, "input"))], theirs, signature)
    elif arguments.inputs:
        yield from (model_inputs.given(texts, signature) for texts in arguments.inputs)
    elif arguments.photo:
        settings = photo_settings(arguments.preprocessor)
        yield from (model_inputs.from_photo(photo, settings, signature) for photo in arguments.photo)
    elif arguments.new_tokens:
        yield [prompt_tokens(arguments.sentence[0], arguments.tokenizer)]
    elif sentences := arguments.sentence:
        for start in (at * (arguments.batch or 1) for at in range(arguments.sets)):
            yield model_inputs.from_sentences(sentences[start:] + sentences[:start], arguments.tokenizer, signature)
    else:
        yield [model_inputs.made_up(at, wanted) for at, wanted in enumerate(signature)]


def unoptimised(model: Path) -> Infer:
    """So that the optimised onnxruntime that is timed is checked against something else too."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # At a large batch, the arena doubles the memory that is needed.
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    names = [wanted.name for wanted in session.get_inputs()]
    return lambda arrays: session.run(None, dict(zip(names, arrays, strict=True)))


def expected_outputs(
    arguments: argparse.Namespace, inputs: Sequence[Sequence[Any]], decoder: Decoder | None
) -> list[Sequence[Any]]:
    """Those of each inference. Another model's are real numbers, even if it gives them quantised."""
    if source := arguments.outputs_from:
        folders = (folder.replace(arguments.inputs_from, source, 1) for folder in input_sets(arguments.inputs_from))
        theirs = dict(enumerate(read_signature(f"{arguments.inputs_from}/{SIGNATURE}")[1]))
        is_own = source != arguments.inputs_from
        return [
            [
                np.load(path) if is_own or at not in theirs else theirs[at].dequantised(np.load(path))
                for at, path in enumerate(find_tensors(folder, "output"))
            ]
            for folder in folders
        ]
    if not arguments.run:
        return [[model_inputs.load(path) for path in arguments.expected] for _ in inputs]
    try:
        infer = unoptimised(arguments.onnx)
        return [[np.array([*decoder.tokens(infer, one[0])])] if decoder else infer(one) for one in inputs]
    except Exception as error:
        sys.exit(f'onnxruntime cannot run this model: {error}\nGive it "outputs", or set "verify: false".')


def class_names(arguments: argparse.Namespace) -> list[str] | None:
    if not arguments.classes:
        theirs = arguments.inputs_from and lookup_input(f"{arguments.inputs_from}/{CLASSES}")
        return json.loads(theirs.read_bytes()) if theirs else None
    config = json.loads(arguments.classes.read_bytes())
    names = config.get("id2label") or {}  # timm's configs give only their number.
    return [names.get(str(at), str(at)) for at in range(len(names) or config.get("num_classes", 0))]


def shipped(name: str) -> Path:
    return Path(os.environ["CROSSRIG_PROGRAM"], name)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--onnx", type=find_input)
    add("--signature", help="that of a graph in another format")
    add("--mlir", type=find_input)
    add("--function")
    add_sizes(parser)
    add("--inputs", action="append", nargs="+", help="those of one inference: each a .npy file, or a type")
    add("--inputs-from", help="another reference folder")
    add("--photo", action="append", type=find_input)
    add("--shipped-photo", action="append", type=shipped, dest="photo", help="a file of this program")
    add("--preprocessor", type=find_input)
    add("--sentence", action="append")
    add("--tokenizer", type=find_input)
    add("--sets", type=int, default=1, help="how many batches to make of the sentences")
    add("--run", action="store_true", help="keep onnxruntime's outputs")
    add("--expected", action="append", default=[], help="a .npy file")
    add("--outputs-from", help="a folder with the outputs for --inputs-from")
    add("--classes", type=find_input, help="a config.json")
    add("--into", required=True, help="relative to the root")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    signature, results = signature_of(arguments)
    tensors = {"inputs": [one._asdict() for one in signature], "outputs": [one._asdict() for one in results]}
    decoding = tensors | {"new_tokens": arguments.new_tokens}
    decoder = Decoder(decoding) if arguments.new_tokens else None
    signature, results = ([_PROMPT], []) if decoder else (signature, results)
    inputs = list(make_inputs(arguments, signature))
    for at, (arrays, outputs) in enumerate(zip(inputs, expected_outputs(arguments, inputs, decoder), strict=True)):
        if not arguments.expected and not all(np.isfinite(output).all() for output in outputs):
            sys.exit("The expected output holds NaN or infinity, so it cannot serve as a reference.")
        into = f"{arguments.into}/{at + 1}" if at else arguments.into
        (folder := Path(os.environ["CROSSRIG_ROOT"], into)).mkdir()
        write_inputs(into, arrays)
        for place, values in enumerate(outputs):
            np.save(folder / f"output-{place}.npy", values)
    folder = Path(os.environ["CROSSRIG_ROOT"], arguments.into)
    write_signature(folder / SIGNATURE, signature, results)
    for name, content in {CLASSES: class_names(arguments), DECODING: decoder and decoding}.items():
        if content:
            (folder / name).write_text(json.dumps(content))


if __name__ == "__main__":
    main()
