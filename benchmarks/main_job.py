"""The main job on the real models, from a fresh clone and empty caches. It takes about ten minutes.

./bootstrap python benchmarks/main_job.py [--short]

With --short it stops after the first two runs.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RESULTS = "build/results/benchmark-results-local.json"
PAIRS = 30


class Clone:
    def __init__(self, folder: Path) -> None:
        self.root = folder / "clone"
        self.cache = folder / "crossrig"
        subprocess.run(["git", "clone", "--quiet", ROOT, self.root], check=True)
        self.variables = os.environ | {
            "CROSSRIG_CACHE_DIR": str(self.cache),
            "DOCKER_HOST": f"unix://{folder}/no-engine.sock",
            "HF_HOME": str(folder / "hf"),
            "PIP_CACHE_DIR": str(folder / "pip"),
            "UV_CACHE_DIR": str(folder / "uv"),
        }

    def run(self, *command: str, status: int = 0) -> tuple[float, str, list[str]]:
        """The seconds that it took, what it printed, and the tasks that ran."""
        began = time.monotonic()
        command = ("./bootstrap", *command, "--summary", "build/summary.json")
        done = subprocess.run(command, cwd=self.root, env=self.variables, capture_output=True, text=True)
        seconds = time.monotonic() - began
        if done.returncode != status:
            raise SystemExit(done.stdout + done.stderr)
        tasks = json.loads((self.root / "build/summary.json").read_bytes())["tasks"]
        return seconds, done.stdout, [task["label"] for task in tasks if task["status"] == "ran"]

    def main_job(self, status: int = 0) -> tuple[float, str, list[str]]:
        return self.run("nox", "-s", "benchmark-x86", "--", status=status)

    def results(self) -> list[dict]:
        return json.loads((self.root / RESULTS).read_bytes())["benchmarks"]

    def edit_registry(self, old: str, new: str) -> None:
        path = self.root / "registry.yaml"
        path.write_text(path.read_text().replace(old, new))


def first_and_second(clone: Clone) -> None:
    for name in ("First", "Second"):
        seconds, printed, ran = clone.main_job()
        print(f"{name} run: {seconds:.0f} s; {len(ran) - len(clone.results())} tasks ran before the measurements")
    print(printed[printed.index("\nlocal:") :])


def changed_flag(clone: Clone) -> None:
    clone.edit_registry("--iree-opt-level=O3", "--iree-opt-level=O2")
    _, _, ran = clone.run("crossrig", "run", "//...", "--kind", "artifact", "--target", "x86")
    print("After one flag of `tuned` changed, these ran:", *ran, sep="\n  ")
    clone.edit_registry("--iree-opt-level=O2", "--iree-opt-level=O3")


def by_hand(clone: Clone, model: str) -> float:
    (tool,) = clone.cache.glob("venvs/iree-runtime-*/bin/iree-benchmark-module")
    folder = f"build/models/{model}"
    command = [tool, "--device=local-task", f"--module={folder}/b1/x86/tuned/module.vmfb", "--function=main"]
    command += [f"--flagfile={folder}/b1/reference/inputs.flags", "--benchmark_repetitions=3"]
    command += [f"--parameters=model={path}" for path in clone.root.glob(f"{folder}/*.irpa")]
    printed = subprocess.check_output([*command, "--benchmark_format=json"], cwd=clone.root, stderr=subprocess.DEVNULL)
    (median,) = (row for row in json.loads(printed)["benchmarks"] if row.get("aggregate_name") == "median")
    return median["real_time"] * {"ns": 1, "us": 1e3, "ms": 1e6}[median["time_unit"]]


def against_the_tool(clone: Clone) -> None:
    clone.edit_registry("version: 1\n", "version: 1\nmeasuring: {runs: 1}\n")
    for model in ("resnet50", "minilm"):
        ours, theirs = [], []
        for _ in range(PAIRS):
            clone.run("crossrig", "run", f"//models:{model}-b1+tuned@x86")
            ours.append(clone.results()[0]["median_ns"])
            theirs.append(by_hand(clone, model))
        our, their = statistics.median(ours) / 1e6, statistics.median(theirs) / 1e6
        print(f"{model}, {PAIRS} alternating runs: ours {our:.1f} ms, by hand {their:.1f} ms, ratio {our / their:.3f}")


def wrong_weights(clone: Clone) -> None:
    clone.variables["PYTHONPATH"] = str(clone.root / "tests/data/wrong_weights")
    clone.edit_registry("\ncompile_configs:\n", "\ncompile_configs:\n  wrong: {toolchain: wrong-weights}\n")
    _, printed, _ = clone.main_job(status=1)
    print("With one tensor of weights 2% too large:")
    print(*(line for line in printed.splitlines() if line.startswith(("FAILED", "  |", "resnet", "minilm"))), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        fresh = Clone(Path(temporary))
        for demonstration in (first_and_second, changed_flag, against_the_tool, wrong_weights):
            if demonstration is first_and_second or "--short" not in sys.argv:
                demonstration(fresh)
                print(flush=True)
