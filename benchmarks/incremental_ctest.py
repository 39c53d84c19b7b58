"""Drawn one-function edits of a real CMake project: `incremental: true`, beside `ninja && ctest`.

./bootstrap python benchmarks/incremental_ctest.py [NAME ...] [--edits 20] [--first-runs 3] [--seed 0] [--keep FOLDER]

An edit changes no result, so plain CTest, and crossrig without the key, are timed only beside the first runs.
Both sides use one core. It needs Debian with binutils, cmake, dpkg-dev, gcc and ninja-build.
With --keep, the downloads are used again.
"""

import argparse
import json
import os
import random
import re
import resource
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from real_projects import Failure, from_debian, outcomes, run

JPEG = {"ENABLE_SHARED": "OFF", "WITH_SIMD": "OFF", "CMAKE_BUILD_TYPE": "Release"}
PROJECTS = {
    # A static library, a program for each part of its API, and one that is given many data files.
    "jansson": {"JANSSON_BUILD_DOCS": "OFF", "JANSSON_EXAMPLES": "OFF"},
    # A static library, three programs and a checker.
    "libjpeg-turbo": JPEG | {"WITH_TURBOJPEG": "OFF"},
    # The same with TurboJPEG, whose tests take far longer than all the others.
    "libjpeg-turbo+long": JPEG,
    # A static library, and many test programs.
    "libsndfile": {"BUILD_EXAMPLES": "OFF", "ENABLE_EXTERNAL_LIBS": "OFF", "ENABLE_MPEG": "OFF"},
}
DEFINITION = re.compile(r"^(?:\w[\w \t*]*?)?\b(\w+)\s*\([^;{}()]*\)\s*\{", re.MULTILINE)


class Cost(NamedTuple):
    seconds: float
    cpu: float


class Pair(NamedTuple):
    plain: Cost
    ours: Cost


def timed(folder: Path, *command: object) -> Cost:
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    run(folder, *command, check="ctest" not in command and "//:c-test" not in command)
    seconds, after = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


class Sides:
    def __init__(self, define: dict[str, str], source: Path) -> None:
        self.plain, self.ours = source.with_name("plain"), source.with_name("crossrig")
        os.environ["CROSSRIG_CACHE_DIR"] = str(source.with_name("cache"))
        for folder in (self.plain, self.ours):
            shutil.copytree(source, folder, symlinks=True)
        self._task = {"uses": "cmake", "test": True, "define": define}
        (self.ours / "registry.yaml").write_text("version: 1\n")
        options = (f"-D{key}={value}" for key, value in define.items())
        run(self.plain, "cmake", "-GNinja", "-Bby-hand", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)

    def declare(self, *, incremental: bool) -> None:
        (self.ours / "tasks.yaml").write_text(json.dumps({"tasks": {"c": self._task | {"incremental": incremental}}}))

    def build(self) -> Pair:
        return Pair(timed(self.plain, "ninja", "-j1", "-Cby-hand"), timed(self.ours, "crossrig", "run", "-j1", "//:c"))

    def plain_test(self) -> Cost:
        cost = timed(self.plain / "by-hand", "ctest", "--output-junit", report := self.plain.with_suffix(".xml"))
        self.expected = outcomes(report)
        return cost

    def test(self, *options: str) -> tuple[Cost, int]:
        """With how many tests crossrig ran."""
        summary = self.ours.with_suffix(".json")
        cost = timed(self.ours, "crossrig", "run", "-j1", "//:c-test", "--summary", summary, *options)
        task = next(one for one in json.loads(summary.read_bytes())["tasks"] if one["kind"] == "test")
        if outcomes(self.ours / task["report"]) != self.expected:
            raise Failure(f"The results differ from those of plain CTest: see {task['log']} in {self.ours}.")
        return cost, 0 if task["status"] == "cached" else self.expected.total() - task["cached_tests"]

    def functions(self) -> list[tuple[str, str]]:
        """All that are compiled, in the library, the programs and the tests, each with its file."""
        found, tree = set(), self.plain / "by-hand"
        for entry in json.loads((tree / "compile_commands.json").read_bytes()):
            source, built = Path(entry["file"]), tree / re.findall(r" -o (\S+)", entry["command"])[0]
            if built.exists() and not source.is_relative_to(tree):
                symbols = re.findall(r"(?m) [Tt] (\w+)$", run(tree, "nm", built))
                names, path = DEFINITION.findall(source.read_text()), str(source.relative_to(self.plain))
                found |= {(path, name) for name in names if name in symbols and names.count(name) == 1}
        return sorted(found)

    def edit(self, path: str, function: str, number: int) -> None:
        """It changes the function's code, and not what it does."""
        text = (self.plain / path).read_text()
        end = next(found.end() for found in DEFINITION.finditer(text) if found[1] == function)
        for folder in (self.plain, self.ours):
            (folder / path).write_text(f"{text[:end]} {{ volatile int edited = {number}; (void)edited; }}{text[end:]}")


def print_row(title: str, pairs: list[Pair]) -> None:
    cells = []
    for unit in (1, 0):
        plain, ours = (sum(pair[side][unit] for pair in pairs) for side in (0, 1))
        cells += [f"{plain:.2f} s", f"{ours:.2f} s", f"{ours / plain:.2f}"]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def measure(name: str, source: Path, arguments: argparse.Namespace) -> None:
    sides, builds, tests, reruns = Sides(PROJECTS[name], source), [], [], []
    medians = []
    for incremental in (False, True):
        sides.declare(incremental=incremental)
        sides.build()
        pairs = [Pair(sides.plain_test(), sides.test("--force")[0]) for _ in range(arguments.first_runs)]
        medians.append(
            Pair(*(Cost(*map(statistics.median, zip(*side, strict=True))) for side in zip(*pairs, strict=True)))
        )
    plain, total = medians[1].plain, sides.expected.total()
    for number, (path, function) in enumerate(random.Random(arguments.seed).sample(sides.functions(), arguments.edits)):
        sides.edit(path, function, number)
        builds.append(sides.build())
        cost, rerun = sides.test()
        tests.append(Pair(plain, cost))
        reruns.append(rerun)
        print(f"{function} in {path}: {rerun} of {total} tests, {cost.cpu:.1f} s beside {plain.cpu:.1f} s")
    print(f"\n{name}: {sum(reruns)} of {total * len(reruns)} tests ran again.")
    print("| | Plain, CPU | crossrig, CPU | Ratio | Plain, wall | crossrig, wall | Ratio |\n" + "|---" * 7 + "|")
    print_row("Tests, without the key (median)", medians[:1])
    print_row("Tests, with no records (median)", medians[1:])
    print_row(f"Tests, after {len(tests)} edits", tests)
    print_row(f"Builds and tests, after {len(tests)} edits", builds + tests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(PROJECTS)} (default: all)")
    parser.add_argument("--edits", type=int, default=20)
    parser.add_argument("--first-runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the downloads there")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed crossrig has its bytecode.
    if unknown := set(arguments.names) - PROJECTS.keys():
        parser.error(f"there is no project named {min(unknown)}")
    if min(arguments.edits, arguments.first_runs) < 1:
        parser.error("--edits and --first-runs must be at least 1")
    with tempfile.TemporaryDirectory() as temporary:
        (downloads := (arguments.keep or Path(temporary)).absolute() / "downloads").mkdir(parents=True, exist_ok=True)
        try:
            for name in arguments.names or PROJECTS:
                (source := Path(temporary, name.replace("+", "-"), "source")).parent.mkdir()
                from_debian(name.partition("+")[0], "bookworm", downloads, source)
                measure(name, source, arguments)
        except Failure as failure:
            sys.exit(str(failure))


if __name__ == "__main__":
    main()
