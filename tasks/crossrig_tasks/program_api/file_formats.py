"""Saying what a file that should be a model looks like."""

from __future__ import annotations

import re
import sys
from pathlib import Path

_LOOKS = (
    (rb".{4}TFL3", "tflite", "a TFLite model"),
    (rb"version https://git-lfs", None, "a pointer to Git LFS. Run `git lfs pull`"),
    (rb"(?i)\s*<(!doctype|html)", None, "a web page. Give the address of the file itself"),
    (rb".{4}\0{4}\{\s*\"", None, 'weights in safetensors. With their config.json, those are "format: torch"'),
    (rb"PK\x03\x04.*(data\.pkl|\.pt2)|\x80[\x02-\x05]", None, 'a pickle, as PyTorch saves. Use "format: torch"'),
    (rb"PK\x03\x04|\x1f\x8b", None, "an archive. Unpack it"),
    (rb"ML\xefR|\s*(module|func\.func) ", None, 'MLIR. Set "format: stablehlo" or "format: linalg"'),
    (rb"GGUF", None, "a model in GGUF, which no built-in importer reads"),
    (rb"\x89HDF", None, "a Keras model. Convert it to TFLite or ONNX"),
    (rb"\x93NUMPY", None, "a NumPy array"),
    (rb"\x08[\x01-\x20][\x12\x1a\x22\x28\x32\x3a\x42]", "onnx", "an ONNX model"),
    (rb"\Z", None, "an empty file"),
)
"""How each kind of file begins, its `format` if it has one, and what to call it."""


def require_format(path: Path, declared: str) -> None:
    """End the program if a file begins as another kind of file does. `declared` is a model's `format`."""
    with open(path, "rb") as stream:
        start = stream.read(256)
    for pattern, name, description in _LOOKS:
        if re.match(pattern, start, re.DOTALL):
            if name != declared:
                remedy = f'. Set "format: {name}"' if name else ""
                sys.exit(f"{path.name} is not in the format {declared}. It looks like {description}{remedy}.")
            return
