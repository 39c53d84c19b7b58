"""A bottleneck ResNet as an ONNX graph, from the safetensors and config.json that transformers saves."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from safetensors.numpy import load_file

from crossrig_tasks.artifact.programs.onnx_graph import Graph

_EPSILON = 1e-5


class _Graph(Graph):
    def __init__(self, weights: dict[str, Any]) -> None:
        super().__init__()
        self.weights = weights

    def convolution(self, source: str, prefix: str, stride: int) -> str:
        """A convolution with the batch normalisation that follows it folded into its weights."""
        kernel = self.weights[f"{prefix}.convolution.weight"].astype(np.float64)
        scale, shift, mean, variance = (
            self.weights[f"{prefix}.normalization.{part}"].astype(np.float64)
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale /= np.sqrt(variance + _EPSILON)
        size = kernel.shape[-1]
        return self.add(
            "Conv",
            source,
            self.constant(kernel * scale[:, None, None, None]),
            self.constant(shift - mean * scale),
            kernel_shape=[size] * 2,
            strides=[stride] * 2,
            pads=[size // 2] * 4,
        )

    def bottleneck(self, source: str, prefix: str, stride: int, *, stride_first: bool) -> str:
        path = self.add("Relu", self.convolution(source, f"{prefix}.layer.0", stride if stride_first else 1))
        path = self.add("Relu", self.convolution(path, f"{prefix}.layer.1", 1 if stride_first else stride))
        path = self.convolution(path, f"{prefix}.layer.2", 1)
        if f"{prefix}.shortcut.convolution.weight" in self.weights:
            source = self.convolution(source, f"{prefix}.shortcut", stride)
        return self.add("Relu", self.add("Add", path, source))


def build_resnet(weights: Path, config_file: Path) -> onnx.ModelProto:
    config = json.loads(config_file.read_bytes())
    if (config.get("layer_type"), config.get("hidden_act")) != ("bottleneck", "relu"):
        sys.exit("config.json does not describe a ResNet of bottleneck layers with ReLU.")
    graph = _Graph(load_file(weights))
    flow = graph.add("Relu", graph.convolution("pixels", "resnet.embedder.embedder", 2))
    flow = graph.add("MaxPool", flow, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, depth in enumerate(config["depths"]):
        for layer in range(depth):
            halves = layer == 0 and (stage > 0 or config.get("downsample_in_first_stage"))
            prefix = f"resnet.encoder.stages.{stage}.layers.{layer}"
            flow = graph.bottleneck(
                flow, prefix, 2 if halves else 1, stride_first=config.get("downsample_in_bottleneck", False)
            )
    flow = graph.add("Flatten", graph.add("GlobalAveragePool", flow))
    classifier, bias = graph.weights["classifier.1.weight"], graph.weights["classifier.1.bias"]
    graph.add("Gemm", flow, graph.constant(classifier), graph.constant(bias), name="logits", transB=1)

    return graph.model({"pixels": ["batch", 3, "size", "size"]}, {"logits": ["batch", len(bias)]})
