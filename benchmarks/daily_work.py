"""How long a run takes after an edit in GoogleTest, and for thirty Python packages. It takes about ten minutes.

apt-get install googletest cmake ninja-build g++
./bootstrap python benchmarks/daily_work.py [googletest] [thirty]
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/support"))
from pythons import two_pythons

EDITS = 7
GOOGLETEST = """\
tasks:
  build:
    uses: cmake
    define: {gtest_build_tests: ON, BUILD_GMOCK: OFF}
"""
THIRTY = """\
version: 1
templates:
  python:
    packages: ["libs/*"]
    tasks:
      test: {uses: pytest, matrix: {python: %s}}
"""


def run(folder: Path, *command: object, check: bool = True) -> float:
    began = time.monotonic()
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    if check and done.returncode:
        sys.exit(done.stdout[-5000:] + done.stderr[-5000:])
    return time.monotonic() - began


def crossrig(root: Path, *, check: bool = True) -> tuple[float, dict[str, int]]:
    summary = root.parent / "summary.json"
    seconds = run(root, "crossrig", "run", "//...", "--keep-going", "--summary", summary, check=check)
    return seconds, dict(Counter(task["status"] for task in json.loads(summary.read_bytes())["tasks"]))


def counts(report: Path) -> dict[str, int]:
    cases = list(ET.parse(report).iter("testcase"))
    failed, skipped = (sum(case.find(tag) is not None for case in cases) for tag in ("failure", "skipped"))
    return {"passed": len(cases) - failed - skipped, "failed": failed, "skipped": skipped}


def adopt(root: Path, tasks: str) -> None:
    (root / "registry.yaml").write_text("version: 1\n")
    (root / "tasks.yaml").write_text(tasks)
    print(f"  {len(tasks.splitlines()) + 1} lines of config")
    for name in ("first", "second"):
        seconds, statuses = crossrig(root)
        print(f"  {name} run: {seconds:.1f} s, {statuses}, tests {counts(root / 'build/results/junit.xml')}")


def googletest(folder: Path) -> None:
    ours, theirs, tree = folder / "ours", folder / "theirs", folder / "tree"
    for copy in (ours, theirs):
        shutil.copytree("/usr/src/googletest", copy)
    adopt(ours, GOOGLETEST)

    def by_hand() -> float:
        cpus = len(os.sched_getaffinity(0))
        built = run(folder, "cmake", "--build", tree, "-j", cpus)
        return built + run(tree, "ctest", "-j", cpus, "--output-junit", folder / "ctest.xml")

    run(folder, "cmake", "-GNinja", "-S", theirs, "-B", tree, "-Dgtest_build_tests=ON", "-DBUILD_GMOCK=OFF")
    print(f"  by hand: {by_hand():.1f} s, tests {counts(folder / 'ctest.xml')}")
    pairs = []
    for number in range(EDITS):
        for copy in (ours, theirs):
            with open(copy / "googletest/test/gtest_help_test_.cc", "a") as source:
                source.write(f"int edit_{number} = {number};\n")
        pairs.append((crossrig(ours)[0], by_hand()))
    our, their = map(statistics.median, zip(*pairs, strict=True))
    extra = statistics.median(one - other for one, other in pairs)
    print(f"  after a one-line edit, {EDITS} pairs: {our:.2f} s against {their:.2f} s; median difference {extra:.2f} s")


def thirty(folder: Path) -> None:
    versions, os.environ["PATH"] = two_pythons()
    root, chance = folder / "workspace", random.Random(0)
    files = {"registry.yaml": THIRTY % versions}
    for number in range(30):
        name, needs = f"lib{number}", [f"lib{other}" for other in chance.sample(range(number), min(number, 2))]
        files[f"libs/{name}/pyproject.toml"] = (
            '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
            f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {needs}\n'
        )
        imports = "".join(f"import {other}\n" for other in needs)
        files[f"libs/{name}/src/{name}/__init__.py"] = f"{imports}OK = all([{', '.join(f'{n}.OK' for n in needs)}])\n"
        files[f"libs/{name}/tests/test_it.py"] = f"import {name}\ndef test_ok(): assert {name}.OK\n"
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    for name in ("first", "second"):
        seconds, statuses = crossrig(root)
        print(f"  {name} run on {versions}: {seconds:.1f} s, {statuses}, {counts(root / 'build/results/junit.xml')}")
    (root / "libs/lib20/src/lib20/__init__.py").write_text("OK = False\n")
    print("  with lib20 broken: {:.1f} s, {}".format(*crossrig(root, check=False)))


if __name__ == "__main__":
    for demonstration in (googletest, thirty):
        if demonstration.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as temporary:
                os.environ["CROSSRIG_CACHE_DIR"] = f"{temporary}/cache"
                print(demonstration.__name__, flush=True)
                demonstration(Path(temporary))
