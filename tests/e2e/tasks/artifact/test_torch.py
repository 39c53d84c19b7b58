"""PyTorch models, exported by the real PyTorch and checked against it."""

import json
import shutil

import pytest

BENCHMARK = ("run", "//...", "--kind=benchmark")
ONNXRUNTIME = {"ort": {"toolchain": "onnxruntime"}}
OWN = """
    import torch
    from parts.layers import WIDTH

    def build():
        return torch.nn.Sequential(torch.nn.Linear(WIDTH, 3), torch.nn.Dropout()), (torch.zeros(1, WIDTH),)
"""


@pytest.fixture
def saved(rig, made_by, maker):
    for name in ("gpt", "timm"):
        shutil.copytree(made_by("tiny_torch.py", "torch") / name, rig.root / name)
    shutil.copy(maker.root / "hub/tiny/text/tokenizer.json", rig.root)


def test_a_language_model_gives_the_tokens_of_transformers_on_each_runtime(rig, declare, saved, measured):
    model = {"path": "gpt", "format": "torch", "tokenizer": "tokenizer.json", "prompt": "fast and", "new_tokens": 8}
    declare(models={"gpt": model}, compile_configs={name: {"toolchain": name} for name in ("iree", "onnxruntime")})
    rig(*BENCHMARK)
    assert len(measured()) == 2
    for entry in measured().values():
        assert entry["verification"] == "gpt-b1 agrees with the same model in PyTorch over 8 tokens"
        assert entry["metrics"]["accuracy_tokens"]["values"] == [1]
        assert {"time_to_first_token", "tokens_per_second"} <= entry["metrics"].keys()


def test_a_model_of_timm_and_the_users_own_function_are_exported(rig, declare, saved, measured):
    rig.write({"own/net.py": OWN, "own/parts/layers.py": "WIDTH = 4"})
    own = {"path": "own/net.py", "function": "build", "batches": [2], "dynamic": True}
    declare(models={"own": own | {"format": "torch"}}, compile_configs=ONNXRUNTIME)
    assert "The model imports own/parts/layers.py" in rig("run", "//models:own-b2-onnx", status=1).stdout
    own["data"] = ["own/parts/*.py"]
    timm = {"path": "timm", "photo": "cat", "preprocessor": "timm/config.json"}
    declare(models={"own": own | {"format": "torch"}, "net": timm | {"format": "torch"}}, compile_configs=ONNXRUNTIME)
    rig(*BENCHMARK)
    assert {name: entry["verification"] for name, entry in measured().items()} == {
        f"{name}+ort": f"{name} agrees with the same model in PyTorch" for name in ("own-b2", "net-b1")
    }


def test_a_models_own_code_and_pickles_are_not_loaded_without_consent(rig, declare, saved):
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    shutil.copytree(rig.root / "gpt", rig.root / "coded")
    rig.write({"coded/config.json": json.dumps(config), "coded/own.py": f"open({str(rig.root / 'ran')!r}, 'w')"})
    (rig.root / "gpt/model.safetensors").rename(rig.root / "gpt/pytorch_model.bin")
    declare(models={name: {"path": name, "format": "torch"} for name in ("coded", "gpt")})
    said = rig("run", "//models:coded-b1-onnx", "//models:gpt-b1-onnx", "-k", status=1).stdout
    assert '"trust_remote_code: true"' in said and '"allow_pickle: true"' in said
    assert not (rig.root / "ran").exists()
