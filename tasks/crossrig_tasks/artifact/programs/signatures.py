"""The inputs that a model takes."""

import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx

_ELEMENTS = {"f": "float", "i": "int", "si": "int", "ui": "uint"}


class Tensor(NamedTuple):
    name: str
    shape: tuple[int | None, ...]
    """None for a dimension that is open."""
    dtype: Any

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join('?' if size is None else str(size) for size in self.shape)}]"

    def takes(self, values: Any) -> bool:
        sizes = zip(self.shape, values.shape, strict=False)
        fits = len(self.shape) == values.ndim and all(wanted in (None, found) for wanted, found in sizes)
        return fits and values.dtype == self.dtype


def parse_type(name: str, text: str) -> Tensor:
    """As in `1x?x3xf32`."""
    *sizes, element = text.split("x")
    found = re.fullmatch(r"(f)(16|32|64)|([su]?i)(8|16|32|64)|i1", element)
    if not found or not all(re.fullmatch(r"\d+|\?", size) for size in sizes):
        sys.exit(f"The input {name} is {text}, which a .npy file cannot hold.")
    dtype = "bool" if element == "i1" else _ELEMENTS[found[1] or found[3]] + (found[2] or found[4])
    return Tensor(name, tuple(None if size == "?" else int(size) for size in sizes), np.dtype(dtype))


def of_onnx(path: Path) -> list[Tensor]:
    return [
        Tensor(
            value.name,
            tuple(dim.dim_value for dim in value.type.tensor_type.shape.dim),
            onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type),
        )
        for value in onnx.load(path, load_external_data=False).graph.input
    ]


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
