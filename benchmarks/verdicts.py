"""`ab` and `bisect` on real timings: the models, and a C program that one of 32 commits makes 15% slower.

./bootstrap python benchmarks/verdicts.py [ab] [bisect]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from crossrig.testing import Rig

ROOT = Path(__file__).resolve().parents[1]
COMMITS, PLANTED, BROKEN = 32, 21, (15, 16)
TASKS = """
    tasks:
      build: {run: mkdir -p out && cc -O2 work.c -o out/work, inputs: [work.c], outputs: [out]}
      speed: {uses: benchmark, run: [out/work], deps: [":build"]}
"""
WORK = """
    #include <stdio.h>
    int main(void) {{
      unsigned long state = {seed};
      for (long step = 0; step < {steps}; step++) state = (state ^ state >> 29) * 6364136223846793005ul + 1;
      printf("%lu\\n", state){end}
    }}
"""


def ab(*arguments):
    print(f"$ crossrig ab {' '.join(arguments)}", flush=True)
    began = time.monotonic()
    done = subprocess.run([sys.executable, "-m", "crossrig", "ab", "--method=pairs", *arguments], cwd=ROOT)
    print(f"exit {done.returncode}, {time.monotonic() - began:.0f} s\n", flush=True)


def models():
    ab("--variants", "default", "tuned", "//models:resnet50-b1", "--preset", "x86")
    ab("--base", "HEAD", "//models:minilm-b1+default", "--preset", "x86")


def planted():
    with tempfile.TemporaryDirectory() as folder:
        rig, commits = Rig(Path(folder)), []
        for at in range(COMMITS + 1):
            steps = 57_500_000 if at >= PLANTED else 50_000_000
            work = WORK.format(seed=at + 1, steps=steps, end="" if at in BROKEN else ";")
            rig.write({"tasks.yaml": TASKS, ".gitignore": "out/\n", "work.c": work})
            commits.append(rig.commit())
        began = time.monotonic()
        found = json.loads(rig.start("bisect", "--good", commits[0], ":speed", "--json").wait().stdout)
    for step in found["steps"]:
        places = [commits.index(step[key]) for key in ("commit", "against")]
        figures = f"{step['change']:+.1%} in {step['pairs']} pairs" if step["pairs"] else step["reason"]
        print(f"commit {places[0]} against {places[1]}: {step['verdict']}, {figures}")
    candidates = [commits.index(commit) for commit in found["candidates"]]
    result = "found" if found["culprit"] else "left"
    print(f"Planted in {PLANTED}; {result} {candidates} in {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("ab", "bisect"):
        {"ab": models, "bisect": planted}[name]()
