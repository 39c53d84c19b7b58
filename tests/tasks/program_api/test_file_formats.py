import pickle

import pytest

from crossrig_tasks.program_api import require_format
from crossrig_tasks.program_api.iree_compiler import operator_in

TFLITE, ONNX = b"\x1c\0\0\0TFL3", b"\x08\x08\x12\x07pytorch"


@pytest.mark.parametrize(
    ("content", "declared", "expected"),
    [
        (TFLITE, "onnx", 'a TFLite model. Set "format: tflite"'),
        (ONNX, "tflite", 'an ONNX model. Set "format: onnx"'),
        (b"version https://git-lfs.github.com/spec/v1\n", "onnx", "git lfs pull"),
        (b"\n<!DOCTYPE html>", "tflite", "a web page"),
        (b'\x40\x1f\0\0\0\0\0\0{"a":', "onnx", "safetensors"),
        (pickle.dumps({}), "onnx", "a pickle"),
        (b"PK\x03\x04\0\0model/data.pkl", "onnx", "a pickle"),
        (b"", "onnx", "an empty file"),
    ],
)
def test_a_file_of_another_format_says_what_it_looks_like(tmp_path, content, declared, expected):
    (path := tmp_path / "m").write_bytes(content)
    with pytest.raises(SystemExit, match=f"m is not in the format {declared}. It looks like .*{expected}"):
        require_format(path, declared)
    path.write_bytes({"onnx": ONNX, "tflite": TFLITE}[declared])
    require_format(path, declared)


@pytest.mark.parametrize(
    ("line", "operator"),
    [
        (b"""error: failed to legalize operation 'tosa.custom': <{operator_name = "Blur"}>""", "Blur"),
        (b"m.mlir:4:1: error: failed to legalize operation 'torch.operator' that was marked illegal", None),
        (b"""    %0 = torch.operator "onnx.Det"(%arg0) : (""", "onnx.Det"),
        (b"m.mlir:9:3: error: 'linalg.generic' op inferred input has another shape", "linalg.generic"),
        (b"m.mlir:9:3: warning: 'linalg.generic' op is slow", None),
    ],
)
def test_the_operator_is_read_from_an_error_of_iree(line, operator):
    assert operator_in(line) == operator
