"""Profiles of a model, by dispatch and by node."""

import json

import pytest

from crossrig import machine

NATIVE = "x86" if machine.architecture() == "x86_64" else "arm64"


@pytest.mark.parametrize("toolchain", ["iree", "onnxruntime"])
def test_a_models_time_is_divided_among_its_operations(rig, declare, toolchain):
    declare(
        models={"convnet": {"format": "convnet", "dimensions": {"size": 32}}},
        compile_configs={"default": {"toolchain": toolchain}},
    )
    report = json.loads(rig("profile", f"//models:convnet-b1+default@{NATIVE}", "--json").stdout)
    costs = {one["detail"].partition(";")[0]: one for one in report["costs"]}
    assert (report["profiler"], report["unit"]) == (toolchain, "ns")
    first = next(one for operation, one in costs.items() if operation.startswith("Conv 1x3x32x32, "))
    assert first["cost"] > 0 and any(operation.startswith("MaxPool 1x") for operation in costs)
    assert toolchain != "iree" or first["name"].startswith(("conv_8x32x32x3x3x3", "slow_memcpy"))
