"""Configure and build a Meson project, or run its tests."""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from crossrig_tasks.build.clean_build.programs.actions import build_or_test
from crossrig_tasks.build.clean_build.programs.project import Project
from crossrig_tasks.build.meson.programs.cross_file import cross_file_text
from crossrig_tasks.build.meson.programs.testing import run_tests
from crossrig_tasks.program_api.subprocesses import attempt, call

_MACHINERY = re.compile(
    r"meson-(private|info|logs|uninstalled)/|\.ninja_|(build\.ninja|\.hgignore)$|.*\.p/.*\.(o|d|symbols|gch|pch|gcda)$"
)
_TEST_PROGRAMS = "meson-test-prereq"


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
        with self.running_built_programs() as variables:
            call([*command, *self.arguments.configure], variables=tools | variables)

    def build(self, passed: Sequence[str]) -> int:
        if self.arguments.build:
            return self._run(["meson", "compile", *self._where(), *self.arguments.build, *passed])
        return self._run(["ninja", *self._where(), "all", _TEST_PROGRAMS, *passed])

    def rebuilds_all_but_objects(self) -> bool:
        """Ninja knows what links what. It does not know what a custom command reads, or a compiler that is not ours."""
        targets = json.loads((self.tree / "meson-info/intro-targets.json").read_bytes())
        groups = [group for one in targets if one["type"] not in ("run", "alias") for group in one["target_sources"]]
        return all(
            group.get("language", "c") in ("c", "cpp")
            and not group.get("generated_sources")
            and not any(source.endswith(".s") for source in group.get("sources", ()))
            for group in groups
        )

    def is_product(self, path: Path) -> bool:
        return not _MACHINERY.match(str(path.relative_to(self.tree)))

    def install(self, staging: str) -> None:
        command = ["meson", "install", "-C", str(self.tree), "--destdir", staging]
        with self.running_built_programs() as variables:
            call([*command, *([] if self.arguments.build else ["--no-rebuild"])], variables=variables)

    def test(self, passed: Sequence[str]) -> int:
        status = self._run(["ninja", *self._where(), _TEST_PROGRAMS]) if self.arguments.build else 0
        return status or run_tests(self.tree, self.arguments, passed, self.variables)

    def _where(self) -> list[str]:
        return ["-C", str(self.tree), "-j", os.environ["CROSSRIG_CPUS"]]

    def _run(self, command: Sequence[str]) -> int:
        with self.running_built_programs() as variables:
            return attempt(command, variables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("target-label", "include-label", "exclude-label", "test"):
        parser.add_argument(f"--{name}", action="append", default=[])
    build_or_test(parser, MesonProject)


if __name__ == "__main__":
    main()
