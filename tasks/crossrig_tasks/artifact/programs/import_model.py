"""Write a model as ONNX with fixed input shapes and the entry point `main`."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from crossrig_tasks.artifact.programs.generated_models import build_convnet, build_matmul
from crossrig_tasks.artifact.programs.resnet import build_resnet
from crossrig_tasks.program_api.inputs import find_input


def load(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf")
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        sys.exit(f"{path.name} is not an ONNX model. If git keeps it in LFS, run `git lfs pull`.")
    return model


def drop_weights_from_inputs(model: onnx.ModelProto) -> None:
    """Old exporters list them there too."""
    weights = {constant.name for constant in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)


def fix_shapes(model: onnx.ModelProto, batch: int | None, dimensions: dict[str, int]) -> None:
    """With no `batch`, a first dimension may be anything, and an open one is 1."""
    drop_weights_from_inputs(model)
    sizes = dict(dimensions)
    unused = set(dimensions)
    for value in model.graph.input:
        for at, dim in enumerate(value.type.tensor_type.shape.dim):
            name = dim.dim_param
            if dim.dim_value > 0:
                if at == 0 and batch not in (None, dim.dim_value):
                    sys.exit(
                        f'The input "{value.name}" has a fixed batch of {dim.dim_value}, so it cannot take {batch}.'
                    )
            elif at == 0 and name not in dimensions:
                sizes[name] = dim.dim_value = batch or 1
            elif name in dimensions:
                unused.discard(name)
                dim.dim_value = dimensions[name]
            else:
                sys.exit(
                    f'The input "{value.name}" has the open dimension "{name}". Give it a size under "dimensions".'
                )
    if unused:
        sys.exit(f'"dimensions" names {", ".join(sorted(unused))}, which no input of this model has.')
    for value in (*model.graph.output, *model.graph.value_info):
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param and dim.dim_param in sizes:
                dim.dim_value = sizes[dim.dim_param]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=["onnx", "graph", "resnet", "convnet", "matmul"], required=True)
    parser.add_argument("--file", action="append", default=[], type=find_input)
    parser.add_argument("--batch", type=int)
    parser.add_argument("--weights", help="write the weights to this file, and leave the shapes open")
    parser.add_argument("--dimension", action="append", default=[], metavar="NAME=SIZE")
    parser.add_argument("--output", required=True)
    arguments = parser.parse_args()
    dimensions = {name: int(size) for name, _, size in (text.rpartition("=") for text in arguments.dimension)}
    builders: dict[str, Callable[..., onnx.ModelProto]] = {
        "onnx": load,
        "graph": lambda path: onnx.load(path, load_external_data=False),
        "resnet": build_resnet,
        "convnet": build_convnet,
        "matmul": lambda: build_matmul(dimensions),
    }
    model = builders[arguments.format](*arguments.file)
    model.graph.name = "main"
    if arguments.weights:
        drop_weights_from_inputs(model)
        onnx.save(model, arguments.output, save_as_external_data=True, location=arguments.weights)
        open(arguments.weights, "ab").close()  # A model may have none.
        return
    fix_shapes(model, arguments.batch, dimensions)
    onnx.save(model, arguments.output)


if __name__ == "__main__":
    main()
