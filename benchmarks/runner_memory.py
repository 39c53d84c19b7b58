"""The runner's own peak memory while tasks write large outputs and logs. Linux only.

./bootstrap python benchmarks/runner_memory.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

TASKS = """
tasks:
  one: {run: head -c 100000000 /dev/urandom > one.vmfb, outputs: [one.vmfb]}
  two: {run: head -c 100000000 /dev/urandom > two.vmfb, outputs: [two.vmfb]}
  lines: {run: yes a line of a log | head -c 1000000000}
  unbroken: {run: head -c 1000000000 /dev/zero; false}
"""
# The high-water mark of this process alone: `wait4` would count the tasks too.
RUNNER = """
import sys
from crossrig.cli.main import main
main()
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1], file=sys.stderr)
"""


def peak(root: Path, *labels: str) -> str:
    variables = os.environ | {"CROSSRIG_CACHE_DIR": str(root.parent / "cache")}
    command = [sys.executable, "-c", RUNNER, "run", *labels]
    done = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True, check=True)
    tally = next(line for line in reversed(done.stdout.splitlines()) if " in " in line)
    return f"{int(done.stderr) * 1024 / 1e6:.0f} MB ({tally})"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary, "workspace")
        root.mkdir()
        (root / "registry.yaml").write_text("version: 1\n")
        (root / "tasks.yaml").write_text(TASKS)
        print("Storing two 100 MB outputs:", peak(root, ":one", ":two"))
        for path in root.glob("*.vmfb"):
            path.unlink()
        print("Restoring them:", peak(root, ":one", ":two"))
        print("1 GB of log:", peak(root, ":lines"))
        (root / ".crossrig/logs/lines.log").unlink()
        print("Restoring it:", peak(root, ":lines"))
        print("1 GB of log on one line, from a task that fails:", peak(root, ":unbroken"))
