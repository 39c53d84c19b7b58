"""The inputs and outputs of a model in ONNX or MLIR."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

import onnx

from crossrig_tasks.program_api.importing import Tensor

_ELEMENTS = {"f": "float", "i": "int", "si": "int", "ui": "uint"}


def parse_type(name: str, text: str) -> Tensor:
    """As in `1x?x3xf32`."""
    *sizes, element = text.split("x")
    found = re.fullmatch(r"(f)(16|32|64)|([su]?i)(8|16|32|64)|i1", element)
    if not found or not all(re.fullmatch(r"\d+|\?", size) for size in sizes):
        sys.exit(f"The input {name} is {text}, which a .npy file cannot hold.")
    dtype = "bool" if element == "i1" else _ELEMENTS[found[1] or found[3]] + (found[2] or found[4])
    return Tensor(name, [size if size == "?" else int(size) for size in sizes], dtype)


def of_onnx(values: Iterable[onnx.ValueInfoProto], least: int = 0) -> list[Tensor]:
    """A size below `least` stands for an open dimension. One with no name is named by its place."""
    found = []
    for value in values:
        if not value.type.HasField("tensor_type"):
            sys.exit(f'"{value.name}" is not a tensor, and only tensors can be given to a model or compared.')
        shape = [
            dim.dim_value
            if dim.HasField("dim_value") and dim.dim_value >= least
            else dim.dim_param or f"{value.name}_{at}"
            for at, dim in enumerate(value.type.tensor_type.shape.dim)
        ]
        found.append(
            Tensor(value.name, shape, onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type).name)
        )
    return found


def of_mlir(path: Path, function: str) -> list[Tensor]:
    from iree.compiler import ir

    with ir.Context():
        try:
            module = ir.Module.parse(path.read_bytes())
        except ir.MLIRError as error:
            sys.exit(f"{path.name} is not MLIR that IREE reads. {error}")
        functions = {
            operation.attributes["sym_name"].value: operation.attributes["function_type"].value
            for operation in module.body.operations
            if "function_type" in operation.attributes
        }
        if function not in functions:
            sys.exit(f'{path.name} has no function "{function}". Set "function" to one of: {", ".join(functions)}.')
        types = [str(argument) for argument in functions[function].inputs]
    if odd := next((text for text in types if not text.startswith("tensor<")), None):
        sys.exit(f'"{function}" takes {odd}, and only tensors can be given to it.')
    return [parse_type(str(at), text.removeprefix("tensor<")[:-1]) for at, text in enumerate(types)]
