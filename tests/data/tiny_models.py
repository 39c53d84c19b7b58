"""Writes two small models with the structure of the real ones. Runs in the `iree` environment."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import save_file

random = np.random.default_rng(0)


def normal(*shape):
    return random.normal(size=shape).astype(np.float32)


def text_model(folder):
    words = ["[UNK]", "fast", "and", "right"]
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
            helper.make_node("MatMul", ["rows", "mix"], ["out"]),
        ],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "length"])],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, ["batch", "length", 8])],
        [numpy_helper.from_array(normal(len(words), 8), "table"), numpy_helper.from_array(normal(8, 8), "mix")],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=6), folder / "model.onnx"
    )
    vocabulary = {word: at for at, word in enumerate(words)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": vocabulary,
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


def resnet(folder):
    # The bias makes it see a cat in any photo.
    weights = {"classifier.1.weight": normal(2, 8) / 100, "classifier.1.bias": np.array([0, 50], np.float32)}
    block = "resnet.encoder.stages.0.layers.0"
    for name, shape in {
        "resnet.embedder.embedder": (4, 3, 7, 7),
        f"{block}.layer.0": (2, 4, 1, 1),
        f"{block}.layer.1": (2, 2, 3, 3),
        f"{block}.layer.2": (8, 2, 1, 1),
        f"{block}.shortcut": (8, 4, 1, 1),
    }.items():
        weights[f"{name}.convolution.weight"] = normal(*shape) / 4
        for part in ("weight", "bias", "running_mean", "running_var"):
            weights[f"{name}.normalization.{part}"] = 1 + np.abs(normal(shape[0]))
    save_file(weights, folder / "model.safetensors")
    config = {
        "layer_type": "bottleneck",
        "hidden_act": "relu",
        "depths": [1],
        "id2label": {0: "pug", 1: "tabby, tabby cat"},
    }
    (folder / "config.json").write_text(json.dumps(config))
    preprocessor = {"crop_pct": 0.875, "resample": 3, "image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessor))


for make, name in ((text_model, "text"), (resnet, "resnet")):
    Path("hub/tiny", name).mkdir(parents=True)
    make(Path("hub/tiny", name))

# Beside the hub: the text model with its weights shuffled, and with them a little wrong.
for name, change in {"shuffled": random.permutation, "rough": lambda rows: rows + normal(8, 8) / 8}.items():
    model = onnx.load("hub/tiny/text/model.onnx")
    mix = model.graph.initializer[1]
    mix.CopyFrom(numpy_helper.from_array(change(numpy_helper.to_array(mix)), "mix"))
    onnx.save(model, f"{name}.onnx")
Path("exported").mkdir()
apart = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
onnx.save(onnx.load("hub/tiny/text/model.onnx"), "exported/model.onnx", **apart)
