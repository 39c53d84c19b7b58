"""Build a Cargo package, or run its tests."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from crossrig_tasks.build.cargo.programs.project import Built, Project
from crossrig_tasks.build.cargo.programs.sources import LOCK
from crossrig_tasks.build.cargo.programs.tests import run_tests
from crossrig_tasks.program_api.portability import native_flags_in, report_cpu_use
from crossrig_tasks.program_api.test_choice import skip

_MOST_WARNINGS = 3


def build(project: Project, words: Sequence[str], outputs: Path) -> None:
    afresh = "CROSSRIG_FORCE" in os.environ
    if afresh and not project.sources.is_locked:
        (project.sources.top / LOCK).unlink(missing_ok=True)
    with project.opened(afresh=afresh):
        built = project.compile("build", words)
        _export(project, built, outputs)
    if reason := project.toolchain.unhonoured:
        print(f"crossrig warning: {reason}, so this is not instrumented.")
    warnings = list(dict.fromkeys(built.warnings))
    for warning in warnings[:_MOST_WARNINGS]:
        print("crossrig warning:", warning)
    if more := len(warnings[_MOST_WARNINGS:]):
        print(f"crossrig warning: and {more} more, in its log.")
    report_cpu_use(native_flags_in(_configurations(project), "Cargo's configuration"))


def _configurations(project: Project) -> list[Path]:
    home = Path(project.variables.get("CARGO_HOME") or os.path.expanduser("~/.cargo"))
    folders = [home, *(folder / ".cargo" for folder in (Path.cwd(), *Path.cwd().parents))]
    return [folder / name for folder in folders for name in ("config", "config.toml")]


def test(project: Project, words: Sequence[str], for_tests: Sequence[str], outputs: Path) -> None:
    if reason := project.toolchain.unhonoured:
        skip(f"cannot run in the mode {os.environ['CROSSRIG_MODE']}: {reason}.")
    with project.opened():
        if not project.sources.is_locked and (outputs / LOCK).exists():
            # The build may have come from the cache, with other versions than Cargo would now choose.
            lock = project.sources.top / LOCK
            if not lock.exists() or lock.read_bytes() != (outputs / LOCK).read_bytes():
                os.replace(shutil.copy(outputs / LOCK, f"{lock}.{os.urandom(4).hex()}"), lock)
        run_tests(project, words, for_tests)


def _export(project: Project, built: Built, outputs: Path) -> None:
    """As an install prefix. They are copies, since `cargo test` may link the programs again."""
    outputs.mkdir(parents=True, exist_ok=True)
    for artifact in built.artifacts:
        kind, is_test = artifact["target"]["kind"][0], artifact["profile"]["test"]
        folder = outputs / {"bin": "bin", "example": "examples"}.get(kind, "lib")
        for path in map(Path, () if is_test or kind in ("custom-build", "proc-macro") else artifact["filenames"]):
            if path.parent.name != "deps" and path.suffix != ".rmeta" and path.is_file():
                folder.mkdir(exist_ok=True)
                shutil.copy(path, folder)
    if not project.sources.is_locked:
        shutil.copy(project.sources.top / LOCK, outputs)
    origin = {"root": str(project.sources.root), "tree": project.variables["CARGO_TARGET_DIR"]}
    (outputs / ".built-in.json").write_text(json.dumps(origin))
    if outputs.parts[0] == "crossrig-out":
        (outputs / ".gitignore").write_text("*\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["build", "test"])
    parser.add_argument("--outputs", required=True, type=Path)
    for name in ("build-type", "profile", "target"):
        parser.add_argument(f"--{name}")
    for name in ("without-glibc", "mode-has-rustflags", "uncached"):
        parser.add_argument(f"--{name}", action="store_true")
    parser.add_argument("--common", action="append", default=[], help="an argument for both actions")
    parser.add_argument("--own", action="append", default=[], help="an argument for this one")
    end = sys.argv.index("--")
    arguments, passed = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    (own, for_tests), (more, more_for_tests) = _split(arguments.own), _split(passed)
    words = [*arguments.common, *own, *more]
    try:
        if arguments.action == "build":
            build(Project(arguments), words, arguments.outputs)
        else:
            test(Project(arguments), words, [*for_tests, *more_for_tests], arguments.outputs)
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode if failure.returncode > 0 else 128 - failure.returncode)


def _split(words: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Cargo's own arguments, and those for the test programs."""
    end = words.index("--") if "--" in words else len(words)
    return words[:end], words[end + 1 :]


if __name__ == "__main__":
    main()
