"""Writing an ONNX graph of floats."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx

_OPSET = 17
_IR_VERSION = 8

Shapes = Mapping[str, Sequence[int | str]]


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator}_{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, values: Any) -> str:
        self.constants.append(onnx.numpy_helper.from_array(values.astype(np.float32), f"w{len(self.constants)}"))
        return str(self.constants[-1].name)

    def model(self, inputs: Shapes, outputs: Shapes) -> onnx.ModelProto:
        ends = (
            [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in shapes.items()]
            for shapes in (inputs, outputs)
        )
        return onnx.helper.make_model(
            onnx.helper.make_graph(self.nodes, "main", *ends, self.constants),
            opset_imports=[onnx.helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
        )
