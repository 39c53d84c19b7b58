"""Models that are compared with another."""

import json
import shutil

import pytest

BENCHMARK = ("run", "//...", "--kind=benchmark")
TEXT = {"path": "model.onnx", "tokenizer": "tokenizer.json", "sentences": ["fast"], "dimensions": {"length": 6}}
ONNXRUNTIME = {"ort": {"toolchain": "onnxruntime"}}


@pytest.fixture
def text(rig, maker):
    for path in [*(maker.root / "hub/tiny/text").iterdir(), *maker.root.glob("*.onnx")]:
        shutil.copy(path, rig.root)


def test_derived_models_pass_with_their_accuracy_and_a_shuffled_one_fails(rig, declare, text, measured):
    models = {name: {"reference": "text", "precision": name} for name in ("fp16", "int8", "int8-static")}
    models |= {"text": TEXT, "shuffled": {"path": "shuffled.onnx", "reference": "text"}}
    declare(models=models, compile_configs=ONNXRUNTIME)
    result = rig(*BENCHMARK, status=1)
    assert [label.partition("-verify")[0] for label in result.having("failed")] == ["//models:shuffled-b1"]
    assert "It disagrees with text in onnxruntime: over 4 inputs it has cosine" in result.stdout
    assert '"min_cosine" is 0.95' in result.stdout
    cosines = {name: one["metrics"].get("accuracy_cosine", {}).get("values") for name, one in measured().items()}
    assert cosines["text-b1+ort"] is None
    assert 0.99 < cosines["int8-b1+ort"][0] < cosines["fp16-b1+ort"][0] <= 1
    assert 0.99 < cosines["int8-static-b1+ort"][0] < 1


def test_a_loss_of_accuracy_is_a_regression_though_the_model_still_passes(rig, declare, text):
    declare(models={"text": TEXT, "low": {"path": "low.onnx", "reference": "text"}}, compile_configs=ONNXRUNTIME)
    for side, file in (("base", "model.onnx"), ("head", "rough.onnx")):
        shutil.copy(rig.root / file, rig.root / "low.onnx")
        rig("run", "//models:low-b1", "--kind=benchmark")
        shutil.copy(rig.root / "build/results/benchmark-results-local.json", rig.root / f"{side}.json")
    verdicts = json.loads(rig("compare", "base.json", "head.json", "--json", status=1).stdout)["benchmarks"]
    assert {one["metric"]: one["verdict"] for one in verdicts}["accuracy_cosine"] == "regressed"


def test_shapes_can_stay_open_and_an_archive_holds_each_size_with_its_reference(rig, declare, text):
    models = {"text": TEXT | {"dynamic": True, "dimensions": {"length": [3, 5]}}}
    declare(models=models | {"half": {"reference": "text", "precision": "fp16"}}, compile_configs=ONNXRUNTIME)
    rig("run", "//...", "--kind=artifact")
    graphs = [path.read_bytes() for path in rig.root.glob("build/models/text/*/model.onnx")]
    assert len(graphs) == 2 and graphs[0] == graphs[1]
    (archive,) = rig.root.glob("build/artifacts/*.tar")
    (folder := rig.outside / "other").mkdir()
    (folder / "registry.yaml").write_text("prebuilt: archive\nmeasuring: {runs: 1, min_time: 1ms}")
    said = rig("benchmark", str(archive), f"--into={folder}").stdout
    assert "half-b1-length-5 agrees with text in onnxruntime over 4 inputs" in said
