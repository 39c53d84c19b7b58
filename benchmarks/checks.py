"""The format and lint checks on projects that were not written for them, beside each tool run by hand.

./bootstrap python benchmarks/checks.py

It compares which files fail, and every byte after a fix. clang-tidy runs after a cache hit in another checkout. At
the end, `crossrig clean` must leave just the sources. It needs Debian with cmake, dpkg-dev, clang-format-19 and
clang-tidy-19.
"""

import json
import os
import re
import shutil
import sys
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import NamedTuple

from real_projects import from_debian, from_pypi, run

CROSSRIG = (sys.executable, "-m", "crossrig")
C_FILES = "$(find . -type f -name '*.[ch]' -o -type f -name '*.cc')"
TIDY_CONFIG = "Checks: '-*,bugprone-macro-parentheses,readability-else-after-return,readability-isolate-declaration'\n"
CONFIGURE = "cmake -S . -B ../tree -DCMAKE_EXPORT_COMPILE_COMMANDS=ON > /dev/null"
RUFF_RULES = "--extend-select=RET,SIM,C4"


class Comparison(NamedTuple):
    project: str
    keys: dict[str, object]
    check: str
    """By hand."""
    failing: str
    """Finds a failing file in what that prints."""
    fix: str


COMPARISONS = {
    "clang-format": Comparison(
        "json-c",
        {"uses": "clang-format", "program": "clang-format-19"},
        f"clang-format-19 --dry-run {C_FILES}",
        r"^(\S+):\d+:\d+: warning",
        f"clang-format-19 -i {C_FILES}",
    ),
    "clang-tidy": Comparison(
        "json-c",
        {"uses": "clang-tidy", "program": "clang-tidy-19", "deps": [":build"]},
        f"{CONFIGURE} && run-clang-tidy-19 -p ../tree -quiet",
        r"^(\S+):\d+:\d+: warning",
        "run-clang-tidy-19 -p ../tree -quiet -fix",
    ),
    "ruff check": Comparison(
        "flask",
        {"uses": "ruff", "args": [RUFF_RULES]},
        f"ruff check --no-cache --no-fix --output-format=concise {RUFF_RULES}",
        r"^(\S+):\d+:\d+: ",
        f"ruff check --no-cache --fix {RUFF_RULES}",
    ),
    "ruff format": Comparison(
        "flask",
        {"uses": "ruff", "command": "format", "args": ["--line-length=100"]},
        "ruff format --no-cache --check --output-format=concise --line-length=100",
        r"^(\S+):\d+:\d+: ",
        "ruff format --no-cache --line-length=100",
    ),
}


def sources(folder: Path) -> dict[Path, bytes]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path: (folder / path).read_bytes() for path in paths if path.parts[0] != ".crossrig"}


def compare(name: str, source: Path, folder: Path) -> bool:
    project, keys, check, failing, fix = COMPARISONS[name]
    tasks = {"check": keys} | ({"build": {"uses": "cmake"}} if "deps" in keys else {})
    (source / "registry.yaml").write_text("version: 1\n")
    (source / "tasks.yaml").write_text(json.dumps({"tasks": tasks}))
    hand, first, ours = (shutil.copytree(source, folder / one, symlinks=True) for one in ("hand", "first", "ours"))
    expected = re.findall(failing, run(hand, "sh", "-c", check, check=False), re.MULTILINE)
    expected_files = {os.path.relpath(hand / path, hand) for path in expected}
    run(hand, "sh", "-c", fix, check=False)

    if "build" in tasks:
        run(first, *CROSSRIG, "run", ":build")
    shutil.rmtree(first)
    run(ours, *CROSSRIG, "run", ":check", "--junit", folder / "junit.xml", check=False)
    cases = list(ET.parse(folder / "junit.xml").iter("testcase"))
    failed = {case.get("name") for case in cases if case.find("failure") is not None}
    run(ours, *CROSSRIG, "run", ":check", "--fix", "--junit", folder / "junit.xml", check=False)
    run(ours, *CROSSRIG, "clean")

    before, by_hand, after = map(sources, (source, hand, ours))
    changed = [sum(tree.get(path) != content for path, content in before.items()) for tree in (by_hand, after)]
    differing = (failed ^ expected_files) | {str(path) for path, _ in by_hand.items() ^ after.items()}
    print(
        f"| {name} | {project} | {len(cases)} | {len(expected_files)} | {len(failed)} | {changed[0]} | {changed[1]} "
        f"| {', '.join(sorted(map(str, differing))[:5]) or 'none'} |",
        flush=True,
    )
    return not differing


def main() -> int:
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary).resolve()
        os.environ["CROSSRIG_CACHE_DIR"] = str(top / "cache")
        from_debian("json-c", "bookworm", top, top / "json-c")
        (top / "json-c/.clang-tidy").write_text(TIDY_CONFIG)  # It has a .clang-format, but none of these.
        from_pypi("flask", "3.1.0", top, top / "flask")
        print("| Check | Project | Files | Fail by hand | By crossrig | Fixed by hand | By crossrig | Differences |")
        print("|---" * 8 + "|")
        agreed = [compare(name, top / one.project, top / name.replace(" ", "-")) for name, one in COMPARISONS.items()]
    return int(not all(agreed))


if __name__ == "__main__":
    sys.exit(main())
