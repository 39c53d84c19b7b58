"""Every `<kind>-<target>` session in a fresh clone, each target from an empty cache. About a quarter of an hour.

./bootstrap python benchmarks/targets.py [TARGET...]                              # in venvs, if no engine answers
./bootstrap python tests/support/services.py python benchmarks/targets.py         # in images; as root
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TARGETS = ("swiftshader", "x86-turing", "cuda", "android", "riscv", "mali")
KINDS = ("benchmark", "test", "artifact", "build")
"""The first needs nearly all that the others do, so it shows the longest that any of them can take."""


def session(folder: Path, name: str) -> str:
    summary = folder / "summary.json"
    command = [sys.executable, "-m", "nox", "-s", name, "--", "--summary", summary]
    variables = os.environ | {"CROSSRIG_CACHE_DIR": str(folder / "cache")}
    began = time.monotonic()
    done = subprocess.run(command, cwd=folder / "clone", env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout[-6000:] + done.stderr)
    tasks = [task for task in json.loads(summary.read_bytes())["tasks"] if task["selected"]]
    counts = Counter("skipped" if task["status"] == "skipped" else "done" for task in tasks)
    places = {task["environment"].rpartition(" ")[0] for task in tasks if task["environment"]} - {""}
    cells = [name, f"{time.monotonic() - began:.0f} s", counts["done"], counts["skipped"], ", ".join(sorted(places))]
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    print("| Session | Wall | Tasks done | Skipped | Ran in |\n|---|---|---|---|---|")
    for target in sys.argv[1:] or TARGETS:
        with tempfile.TemporaryDirectory() as temporary:
            subprocess.run(["git", "clone", "--quiet", ROOT, f"{temporary}/clone"], check=True)
            for kind in KINDS:
                print(session(Path(temporary), f"{kind}-{target}"), flush=True)
