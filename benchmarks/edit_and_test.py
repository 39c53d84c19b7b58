"""A first build, and an edit with one test, in a real CMake project in Debug: by crossrig, and by hand.

./bootstrap python benchmarks/edit_and_test.py [NAME ...] [--keep FOLDER] [--builds 1] [--edits 9]

It needs Debian with cmake, dpkg-dev, gcc, ninja-build, perl and zlib1g-dev. On two cores, libzip takes about a
minute and libarchive about five. With --keep, the downloads are used again, and with --builds 0 so are the builds.
"""

import argparse
import os
import re
import resource
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from real_projects import Failure, from_debian, run


class Project(NamedTuple):
    test: str
    edited: list[str]
    """A source of the library, which every program is linked with, and one of a single program."""
    define: dict[str, str]


PROJECTS = {
    "libzip": Project("open_ok.test", ["lib/zip_get_num_entries.c", "src/ziptool.c"], {}),
    "libarchive": Project(
        "libarchive_test_archive_string",
        ["libarchive/archive_string.c", "tar/bsdtar.c"],
        {"ENABLE_WERROR": "OFF"},
    ),
}


class Sample(NamedTuple):
    seconds: float
    cpu: float
    compiled: list[str]


def timed(folder: Path, command: str) -> Sample:
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    said = run(folder, "sh", "-c", command)
    seconds, after = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    if "ctest" in command or "--test" in command:
        assert "0 tests failed out of 1" in said, said
    return Sample(seconds, cpu, sorted(re.findall(r"Building C object (\S+)", said)))


def compare(title: str, pairs: int, by_hand: Callable[[], Sample], by_crossrig: Callable[[], Sample]) -> bool:
    """Each side goes first in turn. Returns whether the two always compiled the same files."""
    theirs, ours = [], []
    for number in range(pairs):
        for samples, take in [(theirs, by_hand), (ours, by_crossrig)][:: -1 if number % 2 else 1]:
            os.sync()
            samples.append(take())
    both = list(zip(theirs, ours, strict=True))
    same = all(hand.compiled == rig.compiled != [] for hand, rig in both)
    cells = [f"{statistics.median(one.seconds for one in samples):.2f} s" for samples in (theirs, ours)]
    cells.append(f"{statistics.median(rig.seconds - hand.seconds for hand, rig in both):+.2f} s")
    cells.append(f"{statistics.median(rig.seconds / hand.seconds for hand, rig in both):.3f}")
    cells.append(f"{statistics.median(rig.cpu - hand.cpu for hand, rig in both):+.2f} s")
    cells.append(f"{len(theirs[0].compiled)}, the same" if same else "NOT the same")
    print(f"| {title} | {' | '.join(cells)} |", flush=True)
    return same


def measure(name: str, top: Path, builds: int, edits: int) -> bool:
    project, source, hand, rig = PROJECTS[name], *(top / name / part for part in ("source", "hand", "crossrig"))
    os.environ["CROSSRIG_CACHE_DIR"] = str(top / name / "cache")
    if not source.exists():
        for folder in (top / "downloads", source.parent):
            folder.mkdir(parents=True, exist_ok=True)
        from_debian(name, "bookworm", top / "downloads", source)

    def first_build(folder: Path, command: str) -> Sample:
        for old in (folder, *([top / name / "cache"] if folder == rig else [])):
            shutil.rmtree(old, ignore_errors=True)
        shutil.copytree(source, folder, symlinks=True)
        (folder / "registry.yaml").write_text("version: 1\n")
        keys = f"uses: cmake, build_type: Debug, test: true, define: {project.define}"
        (folder / "tasks.yaml").write_text(f"tasks: {{build: {{{keys}}}}}\n")
        return timed(folder, command)

    def edit(folder: Path, path: str, command: str) -> Sample:
        """It changes the object, and is new to the cache."""
        original = (source / path).read_text()
        (folder / path).write_text(f"{original}\nextern long edited;\nlong edited = {time.time_ns()};\n")
        time.sleep(0.2)  # As long as a person takes to reach the terminal.
        return timed(folder, command)

    same, options = True, " ".join(f"-D{key}={value}" for key, value in project.define.items())
    if builds or not rig.exists():
        configure = f"cmake -GNinja -B build -DCMAKE_BUILD_TYPE=Debug {options} && ninja -C build"
        sides = (lambda: first_build(hand, configure), lambda: first_build(rig, "crossrig run //:build"))
        same = compare(f"{name}: a first build", builds or 1, *sides)
    commands = {
        hand: f"cd build && ninja && ctest -R '^{project.test}$'",
        rig: f"crossrig run //:build --test {project.test} --logs all",
    }
    for path in project.edited:
        sides = [lambda side=side, path=path: edit(side, path, commands[side]) for side in commands]
        for side in sides:
            side()
        same &= compare(f"{name}: an edit of `{path}`", edits, *sides)
        for side in commands:
            shutil.copy(source / path, side / path)
    return same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(PROJECTS)} (default: all)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the downloads and builds there")
    parser.add_argument("--builds", type=int, default=1, help="pairs of first builds")
    parser.add_argument("--edits", type=int, default=9, help="pairs of edits of each file")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed crossrig has its bytecode.
    if unknown := set(arguments.names) - PROJECTS.keys():
        parser.error(f"there is no project named {min(unknown)}")
    print(
        "| Medians of pairs | By hand | By crossrig | More | Ratio | More CPU | Files compiled |\n" + "|---" * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as temporary:
        top = (arguments.keep or Path(temporary)).absolute()
        try:
            names = arguments.names or list(PROJECTS)
            return int(not min(measure(name, top, arguments.builds, arguments.edits) for name in names))
        except Failure as failure:
            sys.exit(str(failure))


if __name__ == "__main__":
    sys.exit(main())
