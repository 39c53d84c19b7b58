"""`uses: make` and `uses: meson` on projects that were not written for them, on x86 and arm64, beside a run by hand.

./bootstrap python benchmarks/make_and_meson.py [NAME ...]

It needs Debian on x86, with autoconf, automake, autopoint, dpkg-dev, g++, gettext, libtool and meson, and with
g++-aarch64-linux-gnu and qemu-user. The run by hand is on x86, and both targets must report the same counts as it.
Then one source is edited, and the CPU time of building again is compared: the median of three rounds.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from real_projects import Failure, counted, from_debian, outcomes, run

PROJECTS = {
    "cjson": ("bookworm", "make", "a plain Makefile", "cJSON_Utils.c"),
    "zlib": ("bookworm", "make", "a hand-written configure", "adler32.c"),
    "libyaml": ("bookworm", "make", "automake and libtool", "src/api.c"),
    "libexif": ("bookworm", "make", "automake, libtool and tests in shell", "libexif/exif-mem.c"),
    "libinih": ("trixie", "meson", "Meson, with a test in shell", "ini.c"),
    "fribidi": ("bookworm", "meson", "Meson, with generators", "lib/fribidi-run.c"),
}
"""By Debian's source package: its suite, the task type, what it has, and a source to edit."""
TARGETS = ("x86", "arm64")
AUTOMAKE_OUTCOMES = {"PASS": "passed", "XFAIL": "passed", "SKIP": "skipped"}
JOBS = f"-j{len(os.sched_getaffinity(0))}"


def totals(tests: Counter[tuple[str, str]]) -> Counter[str]:
    return Counter(outcome for _, outcome in tests.elements())


def make_by_hand(root: Path) -> Counter[tuple[str, str]]:
    """Counted from what automake prints, and not from the files that crossrig reads."""
    if (root / "configure.ac").exists():
        run(root, "autoreconf", "--force", "--install")
    if (root / "configure").exists():
        run(root, "./configure")
    run(root, "make", JOBS)
    if not (root / "Makefile.am").exists():
        run(root, "make", "test")
        return Counter([("test", "passed")])
    found = re.findall(r"(?m)^(X?PASS|X?FAIL|SKIP|ERROR): (.*)", run(root, "make", "--keep-going", "check"))
    return Counter((name, AUTOMAKE_OUTCOMES.get(result, "failed")) for result, name in found)


def meson_by_hand(root: Path) -> Counter[tuple[str, str]]:
    run(root, "meson", "setup", "by-hand")
    run(root, "meson", "test", "-C", "by-hand")
    return outcomes(root / "by-hand/meson-logs/testlog.junit.xml")


def by_crossrig(root: Path, target: str) -> Counter[tuple[str, str]]:
    """A second run must execute nothing."""
    summary = root.with_suffix(".json")
    root.with_name(f"{target}.log").write_text(run(root, "crossrig", "run", f":build-test@{target}", "--logs", "all"))
    tests = outcomes(root / "build/results/junit.xml")
    run(root, "crossrig", "run", f":build-test@{target}", "--summary", summary)
    if again := [task["label"] for task in json.loads(summary.read_bytes())["tasks"] if task["status"] != "cached"]:
        raise Failure(f"a second run did not take {again[0]} from the cache")
    return tests


def cost_of_edit(root: Path, source: str, command: list[str]) -> float | None:
    """In seconds of CPU time. None if it fails, as a makefile may that was only ever run once."""
    with open(root / source, "a") as stream:
        stream.write(f"int added_{stream.tell()};\n")
    before = os.times()
    if subprocess.run(command, cwd=root, capture_output=True).returncode:
        return None
    return sum(os.times()[2:4]) - sum(before[2:4])


def compare(name: str, folder: Path, downloads: Path) -> bool:
    (suite, uses, shows, source), theirs, ours = PROJECTS[name], folder / "hand", folder / "crossrig"
    from_debian(name, suite, downloads, theirs)
    shutil.copytree(theirs, ours, symlinks=True)
    (ours / "registry.yaml").write_text("version: 1\n")
    (ours / "tasks.yaml").write_text(f"tasks:\n  build: {{uses: {uses}, targets: [{', '.join(TARGETS)}]}}\n")
    expected = (make_by_hand if uses == "make" else meson_by_hand)(theirs)
    found = [by_crossrig(ours, target) for target in TARGETS]
    rebuild = ["make", JOBS] if uses == "make" else ["ninja", "-C", "by-hand"]
    sides = [(theirs, rebuild), (ours, ["crossrig", "run", ":build@x86"])]
    rounds = [[cost_of_edit(root, source, command) for root, command in sides] for _ in range(3)]
    costs = ["fails" if None in times else f"{statistics.median(times):.1f} s" for times in zip(*rounds, strict=True)]
    print(f"| {' | '.join([name, shows, *map(counted, [expected, *found]), *costs])} |", flush=True)
    return bool(expected) and costs[-1] != "fails" and all(totals(tests) == totals(expected) for tests in found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(PROJECTS)}")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each project's files and logs there")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in PROJECTS]:
        parser.error(f"there is no project named {unknown[0]}")
    columns = ["Project", "It has", "By hand", *TARGETS, "An edit, by hand", "An edit, by crossrig"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    differing = []
    with tempfile.TemporaryDirectory() as temporary:
        downloads = (arguments.keep or Path(temporary)).absolute() / "downloads"
        downloads.mkdir(parents=True, exist_ok=True)
        for name in arguments.names or PROJECTS:
            shutil.rmtree(folder := downloads.with_name(name), ignore_errors=True)
            folder.mkdir()
            os.environ["CROSSRIG_CACHE_DIR"] = str(folder / "cache")
            try:
                differing += [] if compare(name, folder, downloads) else [name]
            except Failure as failure:
                differing.append(name)
                print(f"{name} failed: {failure}", flush=True)
    print(f"\nThese differ: {', '.join(differing)}." if differing else "\nAll agree.")
    return len(differing)


if __name__ == "__main__":
    sys.exit(main())
