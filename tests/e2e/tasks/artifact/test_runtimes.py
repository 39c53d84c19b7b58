"""TFLite models, and the runtimes beside IREE. All are the real ones."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import services

BENCHMARK = ("run", "//...", "--kind=benchmark")
RUNTIMES = {name: {"toolchain": name} for name in ("iree", "onnxruntime", "openvino", "litert")}
DENSE = {"path": "dense.tflite", "format": "tflite"}
NET = {"format": "convnet", "dimensions": {"size": 8}}


@pytest.fixture
def tflite(rig, made_by):
    for path in made_by("tiny_tflite.py", "litert").glob("*.tflite"):
        shutil.copy(path, rig.root)


def test_a_tflite_model_and_its_int8_form_run_on_each_runtime_that_reads_them(rig, declare, tflite, measured):
    models = {"dense": DENSE | {"batches": [3]}, "small": DENSE | {"path": "dense-int8.tflite", "reference": "dense"}}
    declare(models=models, compile_configs=RUNTIMES, measuring={"runs": 1, "min_time": "1ms", "inferences": 20})
    assert "models against runtimes" in rig(*BENCHMARK).stdout
    found = measured()
    assert set(found) == {f"{name}-b3+{runtime}" for name in models for runtime in ("iree", "openvino", "litert")}
    for name, entry in found.items():
        assert {"p50", "load_time", "first_inference", "model_bytes"} <= entry["metrics"].keys()
        if name.startswith("small"):
            assert entry["verification"] == "small-b3 agrees with dense in LiteRT over 1 input"
            assert 0.99 < entry["metrics"]["accuracy_cosine"]["values"][0] < 1
        else:
            assert entry["verification"] == "dense-b3 agrees with the same model in LiteRT"

    rig("models", "table", *(f"--output=table.{suffix}" for suffix in ("md", "csv", "svg")))
    assert "| `small-b3` |" in rig.read("table.md")
    assert len(rig.read("table.csv").splitlines()) == 7
    assert "dense-b3 on local" in rig.read("table.svg")


def test_each_runtime_names_the_operator_that_it_lacks(rig, declare, tflite):
    declare(models={"m": DENSE | {"path": "custom.tflite", "verify": False}}, compile_configs=RUNTIMES)
    said = rig(*BENCHMARK, status=1).stdout
    for words in ("IREE cannot compile", "OpenVINO cannot compile", "LiteRT cannot run"):
        assert f"{words} the operator Sharpen." in said


def test_options_reach_a_runtime_and_one_that_it_cannot_honour_is_named(rig, declare, tflite):
    def ort(**keys):
        return {"toolchain": "onnxruntime", **keys}

    saved = rig.root / "saved.onnx"
    configs = {
        "saving": ort(options={"graph_optimization_level": "ORT_ENABLE_BASIC", "optimized_model_filepath": str(saved)}),
        "typo": ort(options={"enable_mem_patern": False}),
        "level": ort(options={"execution_mode": "fast"}),
        "npu": ort(providers=["QNNExecutionProvider"]),
        "hint": {"toolchain": "openvino", "options": {"PERFORMANCE_HINT": "HASTE"}},
        "gpu": {"toolchain": "litert", "options": {"gpu": True}},
    }
    declare(models={"net": NET, "dense": DENSE}, compile_configs=configs)
    result = rig("run", "//...", "--kind=test", "-k", status=1)
    assert saved.exists()
    assert result.statuses[next(label for label in result.statuses if "verify+saving" in label)] == "ran"
    for words in (
        'Did you mean "enable_mem_pattern"?',
        "must be one of ORT_SEQUENTIAL, ORT_PARALLEL",
        'has no provider "QNNExecutionProvider"',
        "HASTE",
        'The only option of LiteRT is "xnnpack"',
    ):
        assert words in result.stdout


def test_no_runtime_keeps_an_identity_for_telemetry(rig, declare):
    """onnxruntime writes one to the home folder as it loads, unless its telemetry is off."""
    (home := rig.outside / "new home").mkdir()
    rig.variables |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    declare(models={"net": NET}, compile_configs={name: RUNTIMES[name] for name in ("onnxruntime", "openvino")})
    rig(*BENCHMARK)
    assert [path for path in home.rglob("*") if path.name.lower() in ("microsoft", "intel")] == []


def test_a_device_with_python_is_sent_the_runtime_and_runs_the_model(rig, declare, tflite, need, measured):
    need("sshd", "ssh")
    version = "{}.{}".format(*sys.version_info)
    with services.sshd(rig.outside) as keys:
        (rig.outside / f"bin/python{version}").symlink_to(Path(sys.executable).resolve())
        declare(models={"dense": DENSE}, compile_configs={"litert": RUNTIMES["litert"]})
        registry = json.loads(rig.read("registry.yaml"))
        board = {"targets": registry["targets"], "python": version, **keys}
        rig.write({"registry.yaml": json.dumps(registry | {"devices": {"board": board}})})
        rig(*BENCHMARK, "--device=board")
    (entry,) = measured("benchmark-results-board").values()
    assert entry["verified"] and entry["median_ns"] and "ai-edge-litert" in entry["tools"]
    assert list(Path(keys["folder"]).glob("*/ai_edge_litert"))
