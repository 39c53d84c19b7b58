"""`crossrig init` and `crossrig run //...` on projects that were not written for it, beside a run by hand.

./bootstrap python benchmarks/real_projects.py [NAME ...]

The projects are in real_projects.toml. It needs Debian with cmake, dpkg-dev, g++ and ninja-build, and names any other
package that is missing.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import xml.etree.ElementTree as ET
from collections import Counter
from pathlib import Path

import yaml

PROJECTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class Failure(Exception):
    pass


def run(folder: Path, *command: object, check: bool = True) -> str:
    words = list(map(str, command))
    done = subprocess.run(words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if check and done.returncode:
        raise Failure(f"{' '.join(words)}\n{done.stdout[-4000:]}")
    return done.stdout


def apt_options(suite: str, downloads: Path) -> list[str]:
    """For sources from this machine's mirror, with lists of its own, so that apt's settings stay as they are."""
    state = downloads / suite
    options = [f"-oDir::Etc::SourceList={state}/sources.list", "-oDir::Etc::SourceParts=-"]
    options += [f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}"]
    if not list(state.glob("lists/*Sources*")):
        (state / "lists/partial").mkdir(parents=True, exist_ok=True)
        mirror = run(downloads, "apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()[0]
        (state / "sources.list").write_text(f"deb-src [signed-by={KEYRING}] {mirror} {suite} main\n")
        run(downloads, "apt-get", *options, "update")
    return options


def from_debian(name: str, suite: str, downloads: Path, source: Path) -> None:
    run(downloads, "apt-get", *apt_options(suite, downloads), "source", "--download-only", name)
    run(downloads, "dpkg-source", "--extract", "--no-copy", next(downloads.glob(f"{name}_*.dsc")), source)


def from_pypi(name: str, version: str, downloads: Path, source: Path) -> None:
    if not (archive := downloads / f"{name}-{version}.tar.gz").exists():
        run(
            downloads, sys.executable, "-m", "pip", "download", "--no-deps", f"--no-binary={name}", f"{name}=={version}"
        )
    with tarfile.open(archive) as opened:
        opened.extractall(source.parent, filter="data")
    (source.parent / f"{name}-{version}").rename(source)


def outcomes(report: Path) -> Counter[tuple[str, str]]:
    """Each test's name and outcome. CTest repeats the name as the class, where crossrig may put a label."""
    found: Counter[tuple[str, str]] = Counter()
    for case in ET.parse(report).iter("testcase") if report.exists() else ():
        tags = {child.tag for child in case}
        outcome = "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
        found[case.get("name", ""), outcome] += 1
    return found


def counted(tests: Counter[tuple[str, str]]) -> str:
    totals = Counter(outcome for _, outcome in tests.elements())
    return ", ".join(f"{totals[one]} {one}" for one in ("passed", "failed", "skipped") if totals[one]) or "no tests"


def by_hand(project: dict, root: Path) -> Counter[tuple[str, str]]:
    """Failing tests are a result. Anything else that fails is not."""
    report = root.with_suffix(".xml")
    if "debian" in project:
        run(root, "cmake", "-GNinja", "-B", "by-hand", *project.get("configure", ()))
        run(root, "cmake", "--build", "by-hand", "--parallel", len(os.sched_getaffinity(0)))
        said = run(root, "ctest", "--test-dir", "by-hand", "--output-junit", report, check=False)
    else:
        venv = root.with_name("venv")
        run(root, "uv", "venv", "--no-project", "--python", sys.executable, venv)
        run(root, "uv", "pip", "install", "--python", venv, *project["install"])
        said = run(root, venv / "bin/pytest", f"--junitxml={report}", check=False)
    root.with_suffix(".log").write_text(said)
    return outcomes(report)


def by_crossrig(project: dict, root: Path) -> tuple[Counter[tuple[str, str]], list[str]]:
    """The tests, and the tasks that a second run did not take from the cache."""
    said = run(root, "crossrig", "init")
    if "edit" in project:
        written = yaml.load((root / "tasks.yaml").read_text(), yaml.BaseLoader)
        written["tasks"]["cmake"].setdefault("define", {}).update(yaml.load(project["edit"], yaml.BaseLoader))
        (root / "tasks.yaml").write_text(yaml.safe_dump(written))
    summary = root.with_suffix(".json")
    command = ["crossrig", "run", "//...", "--keep-going", "--summary", summary]
    said += run(root, *command, check=False)
    tests = outcomes(root / "build/results/junit.xml")
    root.with_suffix(".log").write_text(said + run(root, *command, check=False))
    if not summary.exists():
        raise Failure(said)
    return tests, [task["label"] for task in json.loads(summary.read_bytes())["tasks"] if task["status"] != "cached"]


def compare(name: str, folder: Path, downloads: Path) -> bool:
    project, theirs, ours = PROJECTS[name], folder / "hand", folder / "crossrig"
    if "debian" in project:
        from_debian(name, project["debian"], downloads, theirs)
    else:
        from_pypi(name, project["pypi"], downloads, theirs)
    shutil.copytree(theirs, ours, symlinks=True)
    expected, (found, again) = by_hand(project, theirs), by_crossrig(project, ours)
    agree = bool(expected) and expected == found
    row = [name, project["shows"], counted(expected), "the same" if agree else counted(found)]
    row += [f"`{project['edit']}`" if "edit" in project else "none", ", ".join(again) or "nothing"]
    print(f"| {' | '.join(row)} |", flush=True)
    for side, tests in (("by hand", expected - found), ("by crossrig", found - expected)):
        print(*(f"  only {side}: {test} {outcome}\n" for test, outcome in list(tests)[:5]), sep="", end="")
    return agree and not again


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(PROJECTS)}")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the downloads, builds and logs there")
    arguments = parser.parse_args()
    names = arguments.names or list(PROJECTS)
    if unknown := set(names) - PROJECTS.keys():
        parser.error(f"there is no project named {min(unknown)}")
    packages = sorted({package for name in names for package in PROJECTS[name].get("needs", ())})
    if missing := [one for one in packages if "ok installed" not in run(Path(), "dpkg", "--status", one, check=False)]:
        sys.exit(f"First: apt-get install --no-install-recommends {' '.join(missing)}")
    print("| Project | It has | By hand | By crossrig | Edit | Second run executes |\n|---|---|---|---|---|---|")
    good = 0
    with tempfile.TemporaryDirectory() as temporary:
        top = (arguments.keep or Path(temporary)).absolute()
        (downloads := top / "downloads").mkdir(parents=True, exist_ok=True)
        for name in names:
            shutil.rmtree(folder := top / name, ignore_errors=True)
            folder.mkdir()
            os.environ["CROSSRIG_CACHE_DIR"] = str(folder / "cache")
            try:
                good += compare(name, folder, downloads)
            except Failure as failure:
                print(f"{name} could not be compared: {failure}", flush=True)
    print(f"\n{good} of {len(names)} agree, and execute nothing the second time.")
    return int(good < len(names))


if __name__ == "__main__":
    sys.exit(main())
