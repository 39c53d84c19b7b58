"""Turn an ONNX model into the MLIR that IREE compiles."""

import argparse
import os
from pathlib import Path

import onnx

from crossrig_tasks.program_api.inputs import find_input
from crossrig_tasks.program_api.iree_tools import call

_OLDEST_OPSET = 17
"""IREE implements many operators only in their recent forms."""


def narrow(graph: onnx.GraphProto) -> None:
    """Make each 64-bit integer input and output a 32-bit one, which is cast just inside."""
    wide, slim = onnx.TensorProto.INT64, onnx.TensorProto.INT32
    for value in (*graph.input, *graph.output):
        if value.type.tensor_type.elem_type == wide:
            inner, is_input = value.name, any(value.name == other.name for other in graph.input)
            value.name, value.type.tensor_type.elem_type = f"{inner}.i32", slim
            if is_input:
                graph.node.insert(0, onnx.helper.make_node("Cast", [value.name], [inner], to=wide))
            else:
                graph.node.append(onnx.helper.make_node("Cast", [inner], [value.name], to=slim))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, type=find_input)
    parser.add_argument("--output", default=os.path.join(os.environ["TMPDIR"], "unwanted.mlir"))
    parser.add_argument("--narrow", action="store_true")
    parser.add_argument("--parameters", help="write the weights to this file")
    parser.add_argument("--without-weights", action="store_true", help="refer to that file's instead")
    arguments = parser.parse_args()
    path, model = arguments.model, onnx.load(arguments.model)
    if arguments.narrow:
        narrow(model.graph)
    if arguments.narrow or model.graph.name != "main":
        model.graph.name = "main"
        onnx.save(model, path := Path(os.environ["TMPDIR"], "model.onnx"))
    opset = max(used.version for used in model.opset_import if used.domain in ("", "ai.onnx"))
    upgrade = [f"--opset-version={_OLDEST_OPSET}"] if opset < _OLDEST_OPSET else []
    weights = [f"--save-params-to={arguments.parameters}"] if arguments.parameters else ["--no-save-params"]
    apart = ["--externalize-params", *weights] if arguments.parameters or arguments.without_weights else []
    call(["iree-import-onnx", str(path), *upgrade, *apart, "-o", arguments.output])


if __name__ == "__main__":
    main()
