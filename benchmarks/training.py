"""SGD on every back end, and the live-range encoder with its default settings, each in a fresh clone.

./bootstrap python benchmarks/training.py [sgd] [encoder]                       # in venvs; about ten minutes
./bootstrap python tests/support/services.py python benchmarks/training.py      # in images; as root
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from large_batches import PeakMemory
from main_job import Clone

TARGETS = ("x86", "swiftshader", "android", "riscv", "x86-turing", "cuda", "mali")


def tasks_of(clone: Clone) -> list[dict]:
    return json.loads((clone.root / "build/summary.json").read_bytes())["tasks"]


def sgd(clone: Clone) -> None:
    clone.edit_registry("optimizers: [sgd]", "optimizers: [sgd, momentum, adam]")
    for target in TARGETS:
        seconds, _, _ = clone.run("nox", "-s", f"training-{target}", "--")
        print(
            f"training-{target}: {seconds:.0f} s; {sum(one['status'] == 'skipped' for one in tasks_of(clone))} skipped"
        )
        for task in (task for task in tasks_of(clone) if task.get("metrics")):
            print(f"  {task['label']}: {json.dumps(task['metrics'])}", flush=True)


def encoder(clone: Clone) -> None:
    memory = PeakMemory()
    memory.start()
    seconds, printed, _ = clone.run("nox", "-s", "training-x86", "--", "--preset", "encoder")
    memory.ended.set()
    print(*printed.splitlines()[-20:], sep="\n")
    print(f"The chain: {seconds:.0f} s; all its processes held at most {memory.peak / 1e9:.1f} GB")
    for report in clone.root.glob("build/live-ranges/x86/test-report/*.md"):
        print(report.read_text())
    _, printed, _ = clone.run("crossrig", "run", "//models/...", "--preset", "encoder")
    print(printed[printed.rindex("\nran ") :], flush=True)
    command = ["./bootstrap", "crossrig", "embed", "examples/kernels/src/kernels.c", "--", "-Iexamples/kernels/include"]
    lines = subprocess.check_output(command, cwd=clone.root, env=clone.variables, text=True).splitlines()
    print(f"The example has {len(lines)} live ranges. The first: {lines[0]}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("sgd", "encoder"):
        with tempfile.TemporaryDirectory() as temporary:
            fresh = Clone(Path(temporary))
            if "CROSSRIG_BASE_IMAGE" in os.environ:
                fresh.variables["DOCKER_HOST"] = os.environ["DOCKER_HOST"]
            {"sgd": sgd, "encoder": encoder}[name](fresh)
