"""Write a model as ONNX with the entry point `main`, and with fixed input shapes unless they should stay open."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from crossrig_tasks.artifact.programs import signatures
from crossrig_tasks.artifact.programs.generated_models import build_convnet, build_matmul
from crossrig_tasks.artifact.programs.resnet import build_resnet
from crossrig_tasks.program_api.file_formats import require_format
from crossrig_tasks.program_api.importing import import_parser, with_sizes, write_signature
from crossrig_tasks.program_api.inputs import find_input, lookup_input

_REDUCED = (onnx.TensorProto.INT8, onnx.TensorProto.UINT8, onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16)


def load(path: Path, *, with_weights: bool = True) -> onnx.ModelProto:
    require_format(path, "onnx")
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        sys.exit(f"{path.name} is not an ONNX model, or not a whole one.")
    if with_weights:
        for file in (path.parent / name for name in weights_files(model)):
            if not file.is_file():
                sys.exit(f"{path.name} keeps weights in {file.name}, which is not beside it.")
            if not lookup_input(name := os.path.relpath(file, os.environ["CROSSRIG_ROOT"])):
                print(f'crossrig warning: add {name} to the model\'s "data", or a change to it will not be noticed.')
        onnx.load_external_data_for_model(model, str(path.parent))
    return model


def weights_files(model: onnx.ModelProto) -> list[str]:
    entries = (entry for constant in model.graph.initializer for entry in constant.external_data)
    return sorted({entry.value for entry in entries if entry.key == "location"})


def drop_weights_from_inputs(model: onnx.ModelProto) -> None:
    """Old exporters list them there too."""
    weights = {constant.name for constant in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)


def fix_shapes(model: onnx.ModelProto, arguments: argparse.Namespace) -> None:
    inputs = with_sizes(signatures.of_onnx(model.graph.input, least=1), arguments)
    if arguments.dynamic:
        return
    sizes = {}
    for value, tensor in zip(model.graph.input, inputs, strict=True):
        for dim, size in zip(value.type.tensor_type.shape.dim, tensor.shape, strict=True):
            sizes[dim.dim_param] = size
            dim.dim_value = size
    for value in (*model.graph.output, *model.graph.value_info):
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param and dim.dim_param in sizes:
                dim.dim_value = sizes[dim.dim_param]


def main() -> None:
    parser = import_parser(__doc__)
    parser.add_argument("--format", choices=["onnx", "graph", "resnet", "convnet", "matmul"], default="onnx")
    parser.add_argument("--weights", help="write the weights to this file, and leave the shapes open")
    arguments = parser.parse_args()
    builders: dict[str, Callable[..., onnx.ModelProto]] = {
        "onnx": lambda path: load(path, with_weights=not arguments.describe),
        "graph": lambda path: load(path, with_weights=False),
        "resnet": build_resnet,
        "convnet": build_convnet,
        "matmul": lambda: build_matmul(dict(arguments.dimension)),
    }
    model = builders[arguments.format](*map(find_input, arguments.file))
    model.graph.name = "main"
    drop_weights_from_inputs(model)
    if arguments.describe:
        is_reduced = any(constant.data_type in _REDUCED for constant in model.graph.initializer)
        inputs = signatures.of_onnx(model.graph.input, least=1)
        write_signature(arguments.describe, inputs, is_reduced=is_reduced, data=weights_files(model))
    elif arguments.weights:
        onnx.save(model, arguments.output, save_as_external_data=True, location=arguments.weights)
        open(arguments.weights, "ab").close()  # A model may have none.
    else:
        if not arguments.new_tokens:
            fix_shapes(model, arguments)
        onnx.save(model, arguments.output)


if __name__ == "__main__":
    main()
