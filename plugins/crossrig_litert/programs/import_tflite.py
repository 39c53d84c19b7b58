"""Write a TFLite model with fixed shapes, describe it, or run it for its expected outputs."""

import argparse
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import flatbuffers
from ai_edge_litert.schema_py_generated import BuiltinOperator, ModelT

from crossrig_litert.programs.interpreter import allocate, as_function, open_interpreter
from crossrig_tasks.program_api import (
    Tensor,
    find_input,
    import_parser,
    require_format,
    save_outputs,
    with_sizes,
    write_signature,
)


def tensors(details: Iterable[Any], key: str) -> list[Tensor]:
    """TFLite does not name its open dimensions, so they are named by their places."""
    return [
        Tensor(
            one["name"],
            [int(size) if size >= 0 else f"{one['name']}_{at}" for at, size in enumerate(one[key])],
            one["dtype"].__name__,
            *one["quantization"],
        )
        for one in details
    ]


def with_fixed_shapes(model: Any, interpreter: Any) -> bytes:
    """Each tensor gets the shape that the interpreter has worked out from those of the inputs."""
    own = model.subgraphs[0].tensors
    for one in interpreter.get_tensor_details():
        if one["index"] < len(own):
            own[one["index"]].shape, own[one["index"]].shapeSignature = one["shape"], None
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def perform(path: Path, arguments: argparse.Namespace) -> None:
    interpreter = open_interpreter(path, xnnpack=False)
    inputs = tensors(interpreter.get_input_details(), "shape_signature")
    if arguments.describe:
        is_reduced = any(one["quantization_parameters"]["scales"].size for one in interpreter.get_tensor_details())
        write_signature(arguments.describe, inputs, is_reduced=is_reduced)
        return
    model, sized = ModelT.InitFromPackedBuf(path.read_bytes()), with_sizes(inputs, arguments)
    if any(code.deprecatedBuiltinCode == BuiltinOperator.CUSTOM for code in model.operatorCodes):
        interpreter = open_interpreter(path, xnnpack=True)  # It has some of MediaPipe's operators.
    if arguments.outputs or sized != inputs:
        allocate(interpreter, [one.shape for one in sized])
    if arguments.outputs:
        save_outputs(arguments, as_function(interpreter))
        return
    if sized == inputs:
        shutil.copyfile(path, arguments.output)
    else:
        arguments.output.write_bytes(with_fixed_shapes(model, interpreter))
    write_signature(Path("signature.json"), sized, tensors(interpreter.get_output_details(), "shape"))


def main() -> None:
    arguments = import_parser(__doc__).parse_args()
    path = find_input(next((name for name in arguments.file if name.endswith(".tflite")), arguments.file[0]))
    require_format(path, "tflite")
    perform(path, arguments)


if __name__ == "__main__":
    main()
