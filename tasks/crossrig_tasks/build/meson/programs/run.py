"""Configure and build a Meson project, or run its tests."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from crossrig_tasks.build.clean_build.programs.actions import build_or_test
from crossrig_tasks.build.clean_build.programs.project import Project
from crossrig_tasks.build.meson.programs.cross_file import cross_file_text
from crossrig_tasks.build.meson.programs.testing import run_tests
from crossrig_tasks.program_api.portability import cpu_query, native_flags_in
from crossrig_tasks.program_api.subprocesses import attempt, call

_MACHINERY = re.compile(
    r"meson-(private|info|logs|uninstalled)/|\.ninja_|(build\.ninja|\.hgignore)$|.*\.p/.*\.(o|d|symbols|gch|pch|gcda)$"
)
_TEST_PROGRAMS = "meson-test-prereq"
_EVERYTHING = ("all", _TEST_PROGRAMS)
_ABOUT_THE_ABI = re.compile(rb"\(long\)\(sizeof\(|offsetof\(struct tmp, target\)")
_NODE = re.compile(r'"\w+" \[label="(.*)"\]')
_UNTRACKED = re.compile(r"CUSTOM_COMMAND|(?!(c|cpp)_COMPILER$)\w+_COMPILER")


class MesonProject(Project):
    logs = (".ninja_", "meson-logs")

    def configure(self) -> None:
        command = ["meson", "setup", str(self.tree), str(self.root / self.arguments.source)]
        command += [f"--prefix={self.prefix}", "--libdir=lib"] if self.arguments.install else []
        tools = {}
        if triple := os.environ.get("CROSSRIG_TRIPLE"):
            path = self.tree.with_name("cross.ini")
            path.write_bytes(os.fsencode(cross_file_text(triple, os.environ["CROSSRIG_LAUNCH"])))
            command.append(f"--cross-file={path}")
            # When cross-compiling, Meson looks for none of these by itself.
            tools = {"PKG_CONFIG": "pkg-config", "CMAKE": "cmake", "STRIP": f"{triple}-strip"}
            tools = {name: tool for name, tool in tools.items() if shutil.which(tool)}
        tools["CROSSRIG_MESON_SETUP"] = "1"  # A target's compiler may have to answer Meson's questions specially.
        with self.running_built_programs() as variables:
            call([*command, *self.arguments.configure], variables=tools | variables)

    def build(self, passed: Sequence[str], targets: Sequence[str]) -> int:
        if self.arguments.build and not targets:
            return self._run(["meson", "compile", *self._where(), *self.arguments.build, *passed])
        return self._run(["ninja", *self._where(), *(targets or _EVERYTHING), *passed])

    def generators(self, passed: Sequence[str]) -> list[str] | None:
        """Ninja knows what links what, but not what a custom command reads, or a compiler that has no wrapper."""
        # "-t inputs" leaves out what only a phony target needs.
        needed = {found[1] for found in map(_NODE.fullmatch, self._ask_ninja("graph", *_EVERYTHING)) if found}
        if passed or self.arguments.build or not needed:
            return None
        rules = filter(_UNTRACKED.match, self._ask_ninja("rules"))
        names = (name for rule in rules for name in self._ask_ninja("targets", "rule", rule))
        return sorted(name for name in names if name.replace("\\", "/") in needed)

    def cpu_uses(self) -> Iterator[str]:
        log = self.tree / "meson-logs/meson-log.txt"
        yield from native_flags_in([self.tree / "build.ninja"], "its build commands")
        yield from native_flags_in([log], "its checks")
        text = log.read_bytes()
        if query := cpu_query(b"\n".join(re.findall(rb"(?m)^Running command: .*", text))):
            yield f"configuring it uses {query}"
        runs = (check for check in text.split(b"Running compile:") if b"\nProgram stdout:" in check)
        if not all(map(_ABOUT_THE_ABI.search, runs)) and not os.environ.get("CROSSRIG_TRIPLE"):
            yield "configuring it runs a program, with compiler.run()"

    def is_product(self, path: Path) -> bool:
        return not _MACHINERY.match(str(path.relative_to(self.tree)))

    def install(self, staging: str) -> None:
        command = ["meson", "install", "-C", str(self.tree), "--destdir", staging]
        with self.running_built_programs() as variables:
            call([*command, *([] if self.arguments.build else ["--no-rebuild"])], variables=variables)

    def test(self, passed: Sequence[str]) -> int:
        status = self._run(["ninja", *self._where(), _TEST_PROGRAMS]) if self.arguments.build else 0
        return status or run_tests(self.tree, self.arguments, passed, self.variables)

    def _ask_ninja(self, *tool: str) -> list[str]:
        done = subprocess.run(["ninja", "-C", str(self.tree), "-t", *tool], capture_output=True)
        return os.fsdecode(done.stdout).splitlines()

    def _where(self) -> list[str]:
        return ["-C", str(self.tree), "-j", os.environ["CROSSRIG_CPUS"]]

    def _run(self, command: Sequence[str]) -> int:
        with self.running_built_programs() as variables:
            return attempt(command, variables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("target-label", "include-label", "exclude-label", "test"):
        parser.add_argument(f"--{name}", action="append", default=[])
    parser.add_argument("--target-labels-are-optional", action="store_true", help="if no test has one, all run")
    build_or_test(parser, MesonProject)


if __name__ == "__main__":
    main()
