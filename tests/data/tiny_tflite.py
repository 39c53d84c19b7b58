"""Writes small TFLite models of one dense layer. Runs in the `litert` environment."""

from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

WEIGHTS = np.random.default_rng(0).uniform(-1, 1, (8, 16))
STEPS = 63
"""With more, OpenVINO's sums overflow on a CPU that has AVX2 and no VNNI."""
TYPES = {"float32": schema.TensorType.FLOAT32, "int8": schema.TensorType.INT8}


def made(kind, **fields):
    record = kind()
    vars(record).update(fields)
    return record


def tensor(name, shape, dtype, buffer, scale, zero_point=0):
    quantization = made(schema.QuantizationParametersT, scale=[scale], zeroPoint=[zero_point])
    return made(
        schema.TensorT,
        name=name,
        shape=[abs(size) for size in shape],
        shapeSignature=shape,
        type=TYPES[dtype],
        buffer=buffer,
        quantization=quantization if dtype == "int8" else None,
    )


def write(name, dtype="float32", custom=None):
    weights = (WEIGHTS if dtype == "float32" else np.rint(WEIGHTS * STEPS)).astype(dtype)
    tensors = [
        tensor("x", [-1, 16], dtype, 0, 1 / 32, 3),
        tensor("w", [8, 16], dtype, 1, 1 / STEPS),
        tensor("y", [-1, 8], dtype, 0, 1 / 12, -5),
    ]
    options = {"builtinOptionsType": schema.BuiltinOptions.FullyConnectedOptions}
    options["builtinOptions"] = schema.FullyConnectedOptionsT()
    operator = made(schema.OperatorT, outputs=[2], **{"inputs": [0]} if custom else {"inputs": [0, 1, -1], **options})
    code = schema.BuiltinOperator.CUSTOM if custom else schema.BuiltinOperator.FULLY_CONNECTED
    if custom:
        for one in tensors:
            one.shapeSignature = None
    model = made(
        schema.ModelT,
        version=3,
        operatorCodes=[made(schema.OperatorCodeT, builtinCode=code, deprecatedBuiltinCode=code, customCode=custom)],
        subgraphs=[made(schema.SubGraphT, tensors=tensors, inputs=[0], outputs=[2], operators=[operator], name="net")],
        buffers=[schema.BufferT(), made(schema.BufferT, data=np.frombuffer(weights.tobytes(), np.uint8))],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    Path(f"{name}.tflite").write_bytes(builder.Output())


write("dense")
write("dense-int8", "int8")
write("custom", custom="Sharpen")
