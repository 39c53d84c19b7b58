"""Convert an ONNX model to floats of 16 bits, or quantise it to 8. Its inputs and outputs keep their types."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime import quantization
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

from crossrig_tasks.program_api.inputs import find_input, find_tensors, input_sets

_PER_CHANNEL_OPSET = 13
_SETTINGS = {"per_channel": True, "reduce_range": True}
"""Without VNNI, x86 adds products of 8-bit numbers in 16 bits, which weights of the full range overflow."""


class CalibrationInputs:
    """As onnxruntime's `CalibrationDataReader`."""

    def __init__(self, names: Sequence[str], folder: str) -> None:
        sets = (map(np.load, find_tensors(one, "input")) for one in input_sets(folder))
        self._feeds = (dict(zip(names, arrays, strict=True)) for arrays in sets)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, type=find_input)
    parser.add_argument("--precision", required=True, choices=["fp16", "int8", "int8-static"])
    parser.add_argument("--calibration", help="the folder that holds input-0.npy")
    parser.add_argument("--output", required=True, type=Path)
    arguments = parser.parse_args()
    model, made = onnx.load(arguments.model), Path(os.environ["TMPDIR"], "model.onnx")
    del model.graph.value_info[:]  # The quantiser transposes some weights, and then trips over their old shapes.
    if arguments.precision == "fp16":
        model = convert_float_to_float16(model, keep_io_types=True)
        OnnxModel(model).topological_sort()  # It adds its casts at the end.
    elif arguments.precision == "int8":
        # ConvInteger has one scale for all its channels, and loses too much.
        quantization.quantize_dynamic(model, made, ["MatMul", "Gather"], **_SETTINGS)
        model = onnx.load(made)
    else:
        if max(one.version for one in model.opset_import if one.domain in ("", "ai.onnx")) < _PER_CHANNEL_OPSET:
            model = onnx.version_converter.convert_version(model, _PER_CHANNEL_OPSET)
        inputs = CalibrationInputs([value.name for value in model.graph.input], arguments.calibration)
        quantization.quantize_static(model, made, inputs, activation_type=quantization.QuantType.QUInt8, **_SETTINGS)
        model = onnx.load(made)
    model.graph.name = "main"
    onnx.save(model, arguments.output)


if __name__ == "__main__":
    main()
