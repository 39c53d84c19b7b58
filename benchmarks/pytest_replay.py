"""Twenty drawn one-function edits of real Python projects: `incremental: true`, beside plain pytest and pytest-testmon.

./bootstrap python benchmarks/pytest_replay.py [NAME ...] [--edits 20] [--seed 1] [--keep FOLDER]

An edit adds a statement at the start of a function, drawn from all of the package's. It changes no result, so plain
pytest is timed only twice, and crossrig without the key once. crossrig's time includes building and installing the
project's wheel, and the others import the sources. Each tool has one CPU.
"""

import argparse
import ast
import os
import random
import resource
import shutil
import statistics
import sys
import tempfile
import time
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import NamedTuple

import yaml
from real_projects import Failure, from_pypi, outcomes, run

PROJECTS = {
    # Quick suites. In one, most files run most of the package. The other has many small files.
    "parso": ("0.8.4", "test", ""),
    "boltons": ("25.0.0", "tests", ""),
    # It takes a minute, and its package imports all of itself.
    "networkx": ("3.4.2", "networkx", "pytest-cov"),
}
"""A version, where its tests are, and what they need besides pytest."""
COLLECT = ("--logs=all", "--", "--collect-only")


class Sample(NamedTuple):
    seconds: float
    cpu: float
    tests: int
    """Those that ran."""


def timed(folder: Path, report: Path, *command: object) -> Sample:
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    run(folder, *command)
    seconds, after = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cases = ET.parse(report).iter("testcase")
    ran = (case for case in cases if case.find(".//property[@name='crossrig.cached'][@value='true']") is None)
    return Sample(seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, len([*ran]))


def first_statements(package: Path) -> list[tuple[Path, str, ast.stmt]]:
    """Of each function that is not a test, after its docstring."""
    found = []
    for path in sorted(path for path in package.rglob("*.py") if "tests" not in path.relative_to(package).parts):
        lines = path.read_bytes().splitlines()
        for node in ast.walk(ast.parse(path.read_bytes())):
            body = node.body[ast.get_docstring(node) is not None :] if isinstance(node, ast.FunctionDef) else []
            if body and not lines[body[0].lineno - 1][: body[0].col_offset].strip():
                found.append((path, node.name, body[0]))
    return found


def edit(copies: list[Path], package: str, chance: random.Random) -> str:
    path, name, statement = chance.choice(first_statements(copies[0] / package))
    lines, relative = path.read_bytes().splitlines(keepends=True), path.relative_to(copies[0])
    at = min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ()))) - 1
    lines.insert(at, lines[at][: statement.col_offset] + b"assert True, %d\n" % chance.randrange(1000))
    for copy in copies:
        (copy / relative).write_bytes(b"".join(lines))
    return f"{relative}: {name}"


def replay(name: str, folder: Path, edits: int, seed: int) -> None:
    version, tests, needs = PROJECTS[name]
    theirs, ours, venv, report = (folder / one for one in ("hand", "crossrig", "venv", "report.xml"))
    from_pypi(name, version, folder, theirs)
    shutil.copytree(theirs, ours)
    (folder / "requirements.in").write_text(f"pytest<9\n{needs}")  # boltons' conftest.py needs that.
    run(ours, "uv", "pip", "compile", folder / "requirements.in", "--output-file", lock := ours / "requirements.lock")
    run(ours, "crossrig", "init")
    written = yaml.safe_load((ours / "tasks.yaml").read_text())
    written["tasks"]["pytest"] |= {"args": [tests], "lock": lock.name, "python": "{}.{}".format(*sys.version_info)}
    written["tasks"]["whole"] = written["tasks"]["pytest"] | {"incremental": False}
    (ours / "tasks.yaml").write_text(yaml.safe_dump(written))
    run(folder, "uv", "venv", "--no-project", "--python", sys.executable, venv)
    run(folder, "uv", "pip", "install", "--python", venv, "-r", lock, "pytest-testmon")
    pytest, junit = [venv / "bin/python", "-m", "pytest", f"--junitxml={report}", tests], "build/results/junit.xml"

    def crossrig(task: str) -> Sample:
        return timed(ours, ours / junit, "crossrig", "run", f"//:{task}")

    # Each side first makes its venv and its bytecode. crossrig has then built the wheel for its first run.
    run(theirs, *pytest, "--collect-only")
    for task in ("pytest", "whole"):
        if "tests collected" not in (said := run(ours, "crossrig", "run", f"//:{task}", *COLLECT, check=False)):
            raise Failure(said)
    plain = [timed(theirs, report, *pytest, "-p", "no:pytest-testmon")]
    expected, chance = outcomes(report), random.Random(seed)
    samples = {"crossrig": [crossrig("pytest")], "pytest-testmon": [timed(theirs, report, *pytest, "--testmon")]}
    print("First runs", *(f"{found[0].cpu:.1f} s" for found in (plain, *samples.values())), sep="; ")
    for _ in range(edits):
        edited = edit([theirs, ours], name, chance)
        samples["crossrig"].append(crossrig("pytest"))
        assert outcomes(ours / junit) == expected
        samples["pytest-testmon"].append(timed(theirs, report, *pytest, "--testmon"))
        print(edited, *(f"{found[-1].tests} tests in {found[-1].cpu:.1f} s" for found in samples.values()), sep="; ")
    plain.append(timed(theirs, report, *pytest, "-p", "no:pytest-testmon"))
    edit([theirs, ours], name, chance)
    base = mean(plain)
    print(f"\n| {name} | Tests rerun | First run, CPU | After an edit, CPU | First run, wall | After an edit, wall |")
    print("|---" * 6 + "|")
    print_row("pytest", base, base, base)
    print_row("crossrig without the key", base, None, crossrig("whole"))
    for tool, (first, *later) in samples.items():
        print_row(tool, base, first, mean(later))


def mean(samples: list[Sample]) -> Sample:
    return Sample(*map(statistics.mean, zip(*samples, strict=True)))


def print_row(tool: str, base: Sample, first: Sample | None, later: Sample) -> None:
    cells = [f"{one[at]:.1f} s, {one[at] / base[at]:.2f}" if one else "" for at in (1, 0) for one in (first, later)]
    print(f"| {tool} | {later.tests:.0f} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(PROJECTS)}")
    parser.add_argument("--edits", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the projects there")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - PROJECTS.keys():
        parser.error(f"there is no project named {min(unknown)}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as temporary:
        for name in arguments.names or PROJECTS:
            shutil.rmtree(folder := (arguments.keep or Path(temporary)).absolute() / name, ignore_errors=True)
            folder.mkdir(parents=True)
            os.environ["CROSSRIG_CACHE_DIR"] = str(folder / "cache")
            replay(name, folder, arguments.edits, arguments.seed)


if __name__ == "__main__":
    main()
