"""What a container task costs, beside `docker run --rm` on the same engine. It starts its own engine, as root.

./bootstrap python tests/support/services.py python benchmarks/container_cost.py
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TASKS = 100
ROUNDS = 3


def timed(command: list[str], times: int, root: Path) -> float:
    began = time.monotonic()
    for _ in range(times):
        subprocess.run(command, cwd=root, check=True, capture_output=True)
    return (time.monotonic() - began) / TASKS * 1000


if __name__ == "__main__":
    if "CROSSRIG_BASE_IMAGE" not in os.environ:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["CROSSRIG_CACHE_DIR"] = f"{temporary}/cache"
        root = Path(temporary, "workspace")
        (root / "docker/plain").mkdir(parents=True)
        (root / "docker/plain/Dockerfile").write_text("ARG BASE_IMAGE\nFROM $BASE_IMAGE\n")
        (root / "registry.yaml").write_text("version: 1\n")
        tasks = {f"t{number}": {"run": "true", "image": "plain", "inputs": []} for number in range(TASKS)}
        (root / "tasks.yaml").write_text(json.dumps({"tasks": tasks}))
        ours = ["crossrig", "run", "//...", "-j", "1", "--force", "--executor", "docker"]
        theirs = ["docker", "run", "--rm", "--network=none", os.environ["CROSSRIG_BASE_IMAGE"], "sh", "-c", "true"]
        timed(ours, 1, root)  # Builds the image.
        rounds = [(timed(ours, 1, root), timed(theirs, TASKS, root)) for _ in range(ROUNDS)]
    our, their = map(statistics.median, zip(*rounds, strict=True))
    print(f"crossrig, start-up and container included: {our:.1f} ms a task")
    print(f"docker run --rm: {their:.1f} ms a task\nratio: {our / their:.3f}")
