"""Write a model as ONNX with fixed input shapes and the entry point `main`."""

import argparse
import sys

import onnx

from crossrig_tasks.programs.generated import build_convnet, build_matmul
from crossrig_tasks.programs.inputs import find
from crossrig_tasks.programs.resnet import build_resnet


def fix_shapes(model: onnx.ModelProto, batch: int, dimensions: dict[str, int]) -> None:
    weights = {constant.name for constant in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    del model.graph.input[:]  # Old exporters list the weights as inputs too.
    model.graph.input.extend(inputs)
    sizes = dict(dimensions)
    unused = set(dimensions)
    for value in model.graph.input:
        for at, dim in enumerate(value.type.tensor_type.shape.dim):
            name = dim.dim_param
            if dim.dim_value > 0:
                if at == 0 and dim.dim_value != batch:
                    sys.exit(
                        f'The input "{value.name}" has a fixed batch of {dim.dim_value}, so it cannot take {batch}.'
                    )
            elif at == 0:
                sizes[name] = dim.dim_value = batch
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
    parser.add_argument("--format", choices=["onnx", "resnet", "convnet", "matmul"], required=True)
    parser.add_argument("--file", action="append", default=[], type=find)
    parser.add_argument("--batch", type=int, required=True)
    parser.add_argument("--dimension", action="append", default=[], metavar="NAME=SIZE")
    parser.add_argument("--output", required=True)
    arguments = parser.parse_args()
    dimensions = {name: int(size) for name, _, size in (text.rpartition("=") for text in arguments.dimension)}
    builders = {
        "onnx": onnx.load,
        "resnet": build_resnet,
        "convnet": build_convnet,
        "matmul": lambda: build_matmul(dimensions),
    }
    model = builders[arguments.format](*arguments.file)
    fix_shapes(model, arguments.batch, dimensions)
    model.graph.name = "main"
    onnx.save(model, arguments.output)


if __name__ == "__main__":
    main()
