"""Turn an ONNX model into the MLIR that IREE compiles."""

import argparse

import onnx

from crossrig_tasks.programs.inputs import find
from crossrig_tasks.programs.iree_tools import call

_OLDEST_OPSET = 17
"""IREE implements many operators only in their recent forms."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, type=find)
    parser.add_argument("--output", required=True)
    arguments = parser.parse_args()
    opset = max(used.version for used in onnx.load(arguments.model).opset_import if used.domain in ("", "ai.onnx"))
    upgrade = [f"--opset-version={_OLDEST_OPSET}"] if opset < _OLDEST_OPSET else []
    call(["iree-import-onnx", str(arguments.model), *upgrade, "-o", arguments.output])


if __name__ == "__main__":
    main()
