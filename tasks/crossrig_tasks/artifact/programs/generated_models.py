"""Small models that need no download. Their weights come from a fixed seed."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from crossrig_tasks.artifact.programs.onnx_graph import Graph


def seeded(seed: int, shape: Sequence[int]) -> Any:
    """NumPy promises that this old generator never changes."""
    return np.random.RandomState(seed).standard_normal(shape)


def build_convnet() -> onnx.ModelProto:
    """Padded, strided and 1x1 convolutions, a skip, pooling and a classifier: a ResNet in small."""
    graph = Graph()

    def weights(*shape: int) -> str:
        return graph.constant(seeded(len(graph.constants), shape) * (2 / np.prod(shape[1:])) ** 0.5)

    def convolution(source: str, inputs: int, outputs: int, size: int, stride: int = 1) -> str:
        settings: dict[str, Any] = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [size // 2] * 4}
        kernel = weights(outputs, inputs, size, size)
        return graph.add("Relu", graph.add("Conv", source, kernel, weights(outputs), **settings))

    flow = convolution("pixels", 3, 8, 3)
    flow = convolution(graph.add("MaxPool", flow, kernel_shape=[2, 2], strides=[2, 2]), 8, 16, 3, stride=2)
    flow = graph.add("Add", flow, convolution(convolution(flow, 16, 16, 3), 16, 16, 1))
    flow = graph.add("Flatten", graph.add("GlobalAveragePool", flow))
    graph.add("Gemm", flow, weights(10, 16), weights(10), name="logits", transB=1)
    return graph.model({"pixels": ["batch", 3, "size", "size"]}, {"logits": ["batch", 10]})


def build_matmul(dimensions: dict[str, int]) -> onnx.ModelProto:
    if dimensions.keys() != {"m", "k", "n"}:
        sys.exit('A matmul needs "dimensions" of m, k and n.')
    graph = Graph()
    graph.add("MatMul", "left", "right", name="product")
    return graph.model({"left": ["batch", "m", "k"], "right": ["batch", "k", "n"]}, {"product": ["batch", "m", "n"]})
