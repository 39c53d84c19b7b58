"""Whether crossrig's time for each runtime is that of a loop written by hand, and what it says of quantised models.

./bootstrap python benchmarks/runtimes.py loops      # about five minutes
./bootstrap python benchmarks/runtimes.py accuracy   # about three; it also draws models.png
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from models import BUILT_ON, NATIVE, crossrig, fetched

LOOPS = {"minilm": ("iree", "onnxruntime", "openvino"), "face-landmarks": ("iree", "openvino", "litert")}
SHUFFLING = """
import glob, numpy, onnx
model = onnx.load(glob.glob("build/models/int8/files/onnx/*.onnx")[0])
for weights in model.graph.initializer:
    if (values := onnx.numpy_helper.to_array(weights)).dtype.itemsize == 1 and values.ndim == 2:
        shuffled = numpy.random.default_rng(0).permutation(values.ravel()).reshape(values.shape)
        weights.CopyFrom(onnx.numpy_helper.from_array(shuffled, weights.name))
onnx.save(model, "shuffled.onnx")
"""


def edit_registry(root, change):
    change(registry := yaml.safe_load((root / "registry.yaml").read_bytes()))
    (root / "registry.yaml").write_text(json.dumps(registry))


def loops(root, arguments):
    def change(registry):
        configs = registry["compile_configs"]
        configs |= {f"{name}-loop": {"toolchain": "loop", "options": {"runtime": name}} for name in configs}
        configs["iree-loop"] = {"toolchain": "iree-loop"}
        registry |= {"run_configs": {"default": {"threads": 1}}, "measuring": {}}
        for model in registry["models"].values():
            model["verify"] = False  # The loops save no outputs.

    for name in LOOPS:
        crossrig(root, "models", "add", fetched(BUILT_ON[name], root), f"--name={name}").check_returncode()
    shutil.copytree(Path(__file__).with_name("by_hand"), root / "crossrig_plugins/by_hand")
    edit_registry(root, change)
    limits = (f"--threshold={arguments.threshold}", f"--budget={arguments.budget}")
    print("| Model | Runtime | By hand | crossrig's change | Interval | Verdict |\n|---|---|---|---|---|---|")
    for name, runtime in (
        (name, runtime) for name, runtimes in LOOPS.items() for runtime in runtimes if runtime in arguments.runtimes
    ):
        sides = ("--variants", f"{runtime}-loop", runtime, f"//models:{name}-b1+{runtime}@{NATIVE}")
        command = [sys.executable, "-m", "crossrig", "ab", *sides, "--method=duet", *limits]
        done = subprocess.run([*command, "--json", "--executor=host"], cwd=root, capture_output=True, text=True)
        (found,) = json.loads(done.stdout or sys.exit(done.stderr))["benchmarks"]
        interval = " to ".join(f"{end:+.1%}" for end in found["interval"] or sys.exit(found["reason"]))
        cells = [name, runtime, f"{found['base'] / 1e6:.3g} ms", f"{found['change']:+.1%}", interval]
        print(f"| {' | '.join(cells)} | {found['verdict']}, by {found['method']} | {found['reason'] or ''}", flush=True)


def accuracy(root, arguments):
    def change(registry):
        registry["compile_configs"] = {name: {"toolchain": name} for name in arguments.runtimes}
        registry["models"]["fp16"] = {"reference": "minilm", "precision": "fp16"}
        registry["models"]["shuffled"] = {"reference": "minilm", "path": "shuffled.onnx", "deps": ["//:shuffle"]}

    quantised = ("--name=int8", "--file=onnx/model_quantized.onnx", "--reference=minilm")
    for options in (["--name=minilm"], quantised):
        crossrig(root, "models", "add", BUILT_ON["minilm"], *options).check_returncode()
    task = {"run": ["python", "-c", SHUFFLING], "image": "iree", "deps": ["//models:int8-files"]}
    (root / "tasks.yaml").write_text(json.dumps({"tasks": {"shuffle": task | {"outputs": ["shuffled.onnx"]}}}))
    edit_registry(root, change)
    said = crossrig(root, "run", "//...", "--kind=benchmark", f"--target={NATIVE}").stdout
    print(*(line for line in said.splitlines() if not line.startswith(("start", "ran", "cached"))), sep="\n")
    subprocess.run([sys.executable, "-m", "crossrig", "models", "table", "-o", Path("models.png").resolve()], cwd=root)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", choices=["loops", "accuracy"])
    parser.add_argument("runtimes", nargs="*", default=["iree", "onnxruntime", "openvino", "litert"])
    parser.add_argument("--threshold", default="3%")
    parser.add_argument("--budget", default="60s", help="for each comparison")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"loops": loops, "accuracy": accuracy}[arguments.case](Path(folder).resolve(), arguments)


if __name__ == "__main__":
    main()
