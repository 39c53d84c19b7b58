"""Models and devices that a user adds, and what can be asked of any model."""

import hashlib
import json
import os
import subprocess

import pytest

from checkout import ROOT
from crossrig import machine

NATIVE = "x86" if machine.architecture() == "x86_64" else "arm64"
OURS = ROOT / "registry.yaml"
BENCHMARK = ("run", "//...", "--kind", "benchmark")
LINALG = """
    func.func @square(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
      %y = linalg.map { arith.mulf } ins(%x, %x : tensor<?x8xf32>, tensor<?x8xf32>) outs(%x : tensor<?x8xf32>)
      return %y : tensor<?x8xf32>
    }
"""


def suite(**more):
    return {"groups": {"all": ["*"]}, "suites": {"s": {"targets": [NATIVE], "groups": ["all"], **more}}}


def test_a_device_and_a_model_are_added_to_our_registry_and_nowhere_else(rig, hub, measured):
    checksum = hashlib.sha256((hub.folder / "tiny/text/model.onnx").read_bytes()).hexdigest()
    url = f"{hub.address}/tiny/text/model.onnx"
    model = f"mine: {{url: '{url}', sha256: '{checksum}', dimensions: {{length: 6}}, batches: [1]}}"
    device = f"desk: {{targets: [{NATIVE}], manual: true, expect: {{cpus: {os.cpu_count()}}}}}"
    text = OURS.read_text().replace("\nmodels:\n", f"\nmodels:\n  {model}\n") + "measuring: {runs: 1, min_time: 10ms}\n"
    rig.write({"registry.yaml": text.replace("\ndevices:\n", f"\ndevices:\n  {device}\n")})
    rig(*BENCHMARK, "--device", "desk", "--filter", "mine", "--no-skip")
    assert {name: entry["verified"] for name, entry in measured("benchmark-results-desk").items()} == {
        f"mine-b1+{config},desk": True for config in ("default", "tuned", "onnxruntime")
    }


def test_mlir_is_verified_if_it_has_outputs_and_marked_if_not(rig, declare, measured):
    rig.write({"my [models]/square.mlir": LINALG})
    square = {"path": "my [models]/square.mlir", "format": "linalg", "function": "square", "inputs": ["3x8xf32"]}
    declare(models={"double": declare.double, "square": square})
    assert f"Unverified: nothing has checked the output of square-b1+default@{NATIVE}." in rig(*BENCHMARK).stdout
    assert [(entry["status"], entry["verified"]) for entry in measured().values()] == [("ran", True), ("ran", False)]

    rig.write({"double.mlir": rig.read("double.mlir").replace("add", "multiply")})
    assert "disagrees with the expected output" in rig(*BENCHMARK, status=1).stdout
    assert [entry["status"] for entry in measured().values()] == ["failed", "ran"]


def test_what_is_wrong_with_a_model_is_named(rig, declare, hub):
    address, mlir = f"{hub.address}/tiny/text", {"path": "double.mlir", "format": "stablehlo"}
    faults = {
        "wrong checksum": {"url": f"{address}/model.onnx", "sha256": "0" * 64},
        "404": {"url": f"{address}/absent.onnx", "sha256": "0" * 64},
        'has no function "forward"': mlir | {"function": "forward"},
        "is float32[5], but the input 0 is float32[4]": mlir | {"inputs": ["5xf32"]},
        "is not MLIR": mlir | {"path": "in.npy"},
    }
    declare(models={f"m{at}": model for at, model in enumerate(faults.values())})
    result = rig("run", *(f"//models:m{at}-b1-reference" for at in range(len(faults))), "--keep-going", status=1)
    assert "Traceback" not in result.stdout
    assert [text for text in faults if text not in result.stdout] == []
    declare(models={"m": mlir | {"path": "duble.mlir"}})
    assert 'Did you mean "double.mlir"?' in rig("list", status=2).stderr


def test_batches_share_one_file_of_weights_and_the_listed_commands_do_the_same_work(rig, registry, measured):
    registry("resnet", batches=[1, 2], external_weights=True)
    content = json.loads(rig.read("registry.yaml")) | {"run_configs": {"one": {"threads": 1}}, "targets": [NATIVE]}
    rig.write({"registry.yaml": json.dumps(content)})
    rig(*BENCHMARK)
    assert {name: entry["verified"] for name, entry in measured().items()} == {
        f"resnet-b{size}+default,one": True for size in (1, 2)
    }
    assert len(list(rig.root.rglob("*.irpa"))) == 1
    assert "--task_topology_group_count=1" in rig.read(f".crossrig/logs/models/resnet-b2+default,one@{NATIVE}.log")

    module = rig.root / f"build/models/resnet/b2/{NATIVE}/default/module.vmfb"
    ours = module.read_bytes()
    module.unlink()
    (row,) = json.loads(rig("list", "--kind", "benchmark", "--filter", "b2", "--commands", "--json").stdout)
    (tools,) = {path.parent for path in rig.cache.glob("venvs/*/bin/iree-compile")}
    variables = rig.variables | {"PATH": f"{tools}:{rig.variables['PATH']}"}
    script = " && ".join(row["commands"][1:])
    done = subprocess.run(script, shell=True, cwd=rig.root, env=variables, capture_output=True, check=True)
    assert module.read_bytes() == ours
    assert json.loads(done.stdout)["benchmarks"][0]["real_time"] > 0


def test_statistics_are_gathered_with_nothing_run_and_a_cache_hit_keeps_the_compile_time(rig, declare, measured):
    declare(**suite(statistics=["sizes"]), presets={"sizes": {}})
    assert not [label for label in rig("run", "//...", "--preset", "sizes").tasks if "outputs" in label]
    (first,) = measured(f"compile-statistics-{NATIVE}", "modules").values()
    assert first["file_bytes"] == (rig.root / f"build/models/double/b1/{NATIVE}/default/module.vmfb").stat().st_size
    assert first["dispatch_count"] == 1
    assert min(first["vm_bytes"], first["dispatch_bytes"], first["compile_seconds"]) > 0
    assert first["vm_bytes"] + first["dispatch_bytes"] + first["constant_bytes"] <= first["file_bytes"]
    assert rig(*BENCHMARK).statuses[first["label"]] == "cached"
    assert list(measured(key="modules").values()) == [first]


def test_tracy_captures_a_benchmark(rig, declare, need):
    """In the sandbox, which has no network for Tracy to announce itself on."""
    need("bwrap")
    if NATIVE != "x86":
        pytest.skip("only IREE's wheel for x86-64 has Tracy")
    declare(**suite(traces=["tracy"]), presets={"tracy": {}})
    printed = rig("run", "//...", "--preset", "tracy", "--sandbox").stdout
    assert (rig.root / "build/models/double/b1/x86/default/trace.tracy").read_bytes()[:2] in (b"tr", b"tl", b"tZ")
    assert "Zones: 0\n" not in printed and "Zones: " in printed
