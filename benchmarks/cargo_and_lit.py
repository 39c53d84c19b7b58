"""`uses: cargo` and `uses: lit` on projects that were not written for crossrig, beside a run by hand.

./bootstrap python benchmarks/cargo_and_lit.py [NAME ...]

It needs Debian with cargo and llvm-19-tools. Crates come from Debian too, so no registry is asked for one.
"""

import argparse
import json
import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml
from real_projects import Failure, counted, from_pypi, outcomes, run

LIT = Path(__file__).parents[1] / "docker/lit/requirements.txt"
PROJECTS = {
    "strsim": {"task": {"uses": "cargo"}},
    "semver": {"task": {"uses": "cargo"}, "crates": ["librust-serde-dev"]},
    "lit": {"task": {"uses": "lit"}, "pypi": "23.1.8"},
}
VERDICTS = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def from_debian_crate(name: str, downloads: Path, source: Path) -> None:
    """Debian's package of a crate holds its sources, with their tests."""
    if not list(downloads.glob(pattern := f"librust-{name}-dev_*.deb")):
        run(downloads, "apt-get", "download", f"librust-{name}-dev")
    run(downloads, "dpkg-deb", "--extract", next(downloads.glob(pattern)), source.with_name("package"))
    next(source.with_name("package").glob("usr/share/cargo/registry/*")).rename(source)


def configure_cargo(project: dict, home: Path) -> None:
    """As a user would for a mirror, in Cargo's home."""
    (home / "crates").mkdir(parents=True)
    crates = Path("/usr/share/cargo/registry") if "crates" in project else home / "crates"
    if missing := [
        one for one in project.get("crates", ()) if "ok installed" not in run(home, "dpkg", "-s", one, check=False)
    ]:
        raise Failure(f"First: apt-get install --no-install-recommends {' '.join(missing)}")
    (home / "config.toml").write_text(f'source.crates-io.replace-with = "debian"\nsource.debian.directory = "{crates}"')
    os.environ["CARGO_HOME"] = str(home)


def cargo_by_hand(root: Path) -> Counter[tuple[str, str]]:
    said = run(root, "cargo", "test", "--no-fail-fast", check=False)
    root.with_suffix(".log").write_text(said)
    lines = re.findall(
        r"(?m)^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok|FAILED|ignored)", said
    )
    totals = sum(int(number) for number in re.findall(r"(\d+) (?:passed|failed|ignored);", said))
    if totals != len(lines):
        raise Failure(f"Cargo counts {totals} tests, and names {len(lines)}.")
    return Counter((name, VERDICTS[verdict]) for name, verdict in lines)


def lit_by_hand(project: dict, root: Path) -> Counter[tuple[str, str]]:
    venv, report = root.with_name("venv"), root.with_suffix(".xml")
    run(root, "uv", "venv", "--no-project", "--python", sys.executable, venv)
    run(root, "uv", "pip", "install", "--python", venv, "--requirement", LIT)
    path = f"PATH={venv}/bin:{os.environ['PATH']}:/usr/lib/llvm-19/bin"
    suite = project["task"].get("suite", "tests")
    said = run(root, "env", path, "lit", "--verbose", suite, f"--xunit-xml-output={report}", check=False)
    root.with_suffix(".log").write_text(said)
    return outcomes(report)


def files(root: Path) -> dict[str, bytes]:
    """But for those in crossrig's own folders."""
    found = {path.relative_to(root): path for path in root.rglob("*") if path.is_file()}
    own = (".crossrig", "crossrig-out", "build")
    return {str(name): path.read_bytes() for name, path in found.items() if name.parts[0] not in own}


def compare(name: str, folder: Path, downloads: Path) -> bool:
    project, theirs, ours = PROJECTS[name], folder / "hand", folder / "crossrig"
    if "pypi" in project:
        from_pypi(name, project["pypi"], downloads, theirs)
    else:
        from_debian_crate(name, downloads, theirs)
        configure_cargo(project, folder / "cargo")
        (theirs / "Cargo.lock").unlink(missing_ok=True)  # It names other versions than Debian has.
    shutil.copytree(theirs, ours, symlinks=True)
    expected = lit_by_hand(project, theirs) if "pypi" in project else cargo_by_hand(theirs)

    (ours / "registry.yaml").write_text("version: 1\n")
    (ours / "tasks.yaml").write_text(yaml.safe_dump({"tasks": {"all": project["task"]}}))
    before, summary = files(ours), ours.with_suffix(".json")
    command = ["crossrig", "run", "//...", "--keep-going", "--summary", summary]
    ours.with_suffix(".log").write_text(run(ours, *command, check=False))
    found = outcomes(ours / "build/results/junit.xml")
    written = sorted({path for path, _ in before.items() ^ files(ours).items()})
    run(ours, *command, check=False)
    again = [task["label"] for task in json.loads(summary.read_bytes())["tasks"] if task["status"] != "cached"]

    agree = bool(expected) and expected == found
    row = [name, project["task"]["uses"], counted(expected), "the same" if agree else counted(found)]
    print(f"| {' | '.join([*row, ', '.join(written[:3]) or 'nothing', ', '.join(again) or 'nothing'])} |", flush=True)
    return agree and not written and not again


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(PROJECTS)}")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the downloads, builds and logs there")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - PROJECTS.keys():
        parser.error(f"there is no project named {min(unknown)}")
    print("| Project | Type | By hand | By crossrig | Written among the sources | Second run executes |")
    print("|---|---|---|---|---|---|")
    results = []
    with tempfile.TemporaryDirectory() as temporary:
        top = (arguments.keep or Path(temporary)).absolute()
        (top / "downloads").mkdir(parents=True, exist_ok=True)
        for name in arguments.names or PROJECTS:
            shutil.rmtree(top / name, ignore_errors=True)
            (top / name).mkdir()
            os.environ["CROSSRIG_CACHE_DIR"] = str(top / name / "cache")
            try:
                results.append(compare(name, top / name, top / "downloads"))
            except Failure as failure:
                results.append(False)
                print(f"{name} could not be compared: {failure}", flush=True)
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
