"""`crossrig coverage` on projects that were not written for it, beside gcovr and coverage.py by hand.

./bootstrap python benchmarks/real_coverage.py [NAME ...]

It takes the projects of real_projects.toml, and compares each file's covered and total lines and branches. It fails
if lines differ. Branches may: gcovr reads the text output of a gcov before 14, which can leave some out.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import yaml
from real_projects import PROJECTS, from_debian, from_pypi, run

PINS = Path(__file__).parents[1] / "docker/coverage/requirements.txt"
USUAL = ("sexpp", "cachetools", "itsdangerous")
Figures = dict[str, tuple[int, ...]]
"""By file: covered lines, lines, covered branches and branches."""


def from_gcovr(summary: Path) -> Figures:
    keys = ("line_covered", "line_total", "branch_covered", "branch_total")
    return {file["filename"]: tuple(map(file.get, keys)) for file in json.loads(summary.read_bytes())["files"]}


def cmake_by_hand(project: dict, root: Path, venv: Path) -> Figures:
    flags = [f"-DCMAKE_{language}_FLAGS=--coverage -fprofile-update=atomic" for language in ("C", "CXX")]
    run(root, "cmake", "-GNinja", "-B", "by-hand", "-DCMAKE_BUILD_TYPE=Debug", *flags, *project.get("configure", ()))
    run(root, "cmake", "--build", "by-hand", "--parallel", len(os.sched_getaffinity(0)))
    for counters in root.rglob("*.gcda"):  # Of programs that the build ran.
        counters.unlink()
    run(root, "ctest", "--test-dir", "by-hand")
    options = ["--merge-lines", "--exclude=by-hand/", "--gcov-ignore-errors=all"]
    run(root, venv / "bin/gcovr", *options, "--json-summary=summary.json", "--html-details=by-hand/index.html")
    return from_gcovr(root / "summary.json")


def python_by_hand(project: dict, root: Path, venv: Path) -> Figures:
    """The project is editable, so that coverage.py names the sources."""
    run(root, "uv", "pip", "install", "--python", venv, "--editable", *project["install"])
    coverage = [venv / "bin/python", "-m", "coverage"]
    run(root, *coverage, "run", "--branch", "-m", "pytest")
    run(root, *coverage, "json")
    keys = ("covered_lines", "num_statements", "covered_branches", "num_branches")
    files = json.loads((root / "coverage.json").read_bytes())["files"]
    return {name: tuple(map(file["summary"].get, keys)) for name, file in files.items() if file["summary"][keys[1]]}


def by_crossrig(project: dict, root: Path) -> Figures:
    run(root, "crossrig", "init")
    if "edit" in project:
        written = yaml.load((root / "tasks.yaml").read_text(), yaml.BaseLoader)
        written["tasks"]["cmake"].setdefault("define", {}).update(yaml.load(project["edit"], yaml.BaseLoader))
        (root / "tasks.yaml").write_text(yaml.safe_dump(written))
    root.with_suffix(".log").write_text(run(root, "crossrig", "coverage"))
    return from_gcovr(root / "crossrig-out/coverage-report/summary.json")


def totals(figures: Figures) -> str:
    return "{}/{} lines, {}/{} branches".format(*map(sum, zip(*figures.values(), strict=True)))


def compare(name: str, folder: Path) -> bool:
    project, theirs, ours, venv = PROJECTS[name], folder / "hand", folder / "crossrig", folder / "venv"
    if "debian" in project:
        from_debian(name, project["debian"], folder.parent, theirs)
    else:
        from_pypi(name, project["pypi"], folder.parent, theirs)
    shutil.copytree(theirs, ours, symlinks=True)
    run(folder, "uv", "venv", "--no-project", "--python", sys.executable, venv)
    run(folder, "uv", "pip", "install", "--python", venv, "--require-hashes", "-r", PINS)
    began = time.monotonic()
    expected = (cmake_by_hand if "debian" in project else python_by_hand)(project, theirs, venv)
    between = time.monotonic()
    found = by_crossrig(project, ours)
    ratio = (time.monotonic() - between) / (between - began)
    is_cached = "\nran " not in f"\n{run(ours, 'crossrig', 'coverage')}"
    row = [name, str(len(expected)), totals(expected), "the same" if found == expected else totals(found)]
    print(f"| {' | '.join(row)} | {ratio:.2f} | {'nothing' if is_cached else 'some tasks'} |", flush=True)
    for path in sorted(path for path in expected | found if expected.get(path) != found.get(path)):
        print(f"  {path}: by hand {expected.get(path)}, by crossrig {found.get(path)}")
    lines = [{path: figures[:2] for path, figures in side.items()} for side in (expected, found)]
    return lines[0] == lines[1] and is_cached


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(PROJECTS)}")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the downloads, builds and logs there")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - PROJECTS.keys():
        parser.error(f"there is no project named {min(unknown)}")
    print(
        "| Project | Files | By hand | By crossrig | Time, to that by hand | Second run executes |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as temporary:
        top, agreed = (arguments.keep or Path(temporary)).absolute(), []
        os.environ["CROSSRIG_CACHE_DIR"] = f"{temporary}/cache"
        for name in arguments.names or USUAL:
            shutil.rmtree(top / f"{name}.d", ignore_errors=True)
            (top / f"{name}.d").mkdir(parents=True)
            agreed.append(compare(name, top / f"{name}.d"))
    return int(not all(agreed))


if __name__ == "__main__":
    sys.exit(main())
