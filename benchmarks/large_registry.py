"""Listing a registry of 5,000 benchmarks, with crossrig installed from a wheel.

./bootstrap python benchmarks/large_registry.py
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 7


def registry() -> str:
    """25 models, at 5 batch sizes, with 2 compile configs and 4 run configs, on 5 devices."""
    model = {"format": "convnet", "batches": [1, 8, 64, 128, 256]}
    content = {
        "version": 1,
        "models": {f"net{at}": model | {"dimensions": {"size": 16 + at}} for at in range(25)},
        "groups": {"all": ["*"]},
        "compile_configs": {f"O{level}": {"flags": [f"--iree-opt-level=O{level}"]} for level in (1, 3)},
        "run_configs": {f"{count}-threads": {"threads": count} for count in (1, 2, 4, 8)},
        "devices": {f"box{at}": {"targets": ["x86"], "ssh": f"box{at}"} for at in range(4)},
        "suites": {"all": {"targets": ["x86"], "groups": ["all"]}},
    }
    return yaml.safe_dump(content)


def listing(command: list, folder: Path) -> float:
    began = time.monotonic()
    printed = subprocess.check_output([*command, "list", "--kind", "benchmark", "--json"], cwd=folder)
    seconds = time.monotonic() - began
    assert len(json.loads(printed)) == 5000
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        venv, workspace = Path(temporary, "venv"), Path(temporary, "workspace")
        os.environ["CROSSRIG_CACHE_DIR"] = f"{temporary}/cache"
        subprocess.run(["uv", "venv", "-q", venv], check=True)
        subprocess.run(["uv", "pip", "install", "-q", "--compile-bytecode", "--python", venv, ROOT], check=True)
        workspace.mkdir()
        edited, again = [], []
        for at in range(ROUNDS):
            (workspace / "registry.yaml").write_text(f"{registry()}# {at}\n")
            time.sleep(0.1)  # A file that has only just changed is not remembered.
            for times in (edited, again):
                times.append(listing([venv / "bin/crossrig"], workspace))
        print(f"After an edit: {statistics.median(edited):.2f} s. Again: {statistics.median(again):.2f} s.")
