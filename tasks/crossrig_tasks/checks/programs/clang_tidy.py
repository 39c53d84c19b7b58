"""Check the files that the task's builds compile with clang-tidy."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from crossrig_tasks.checks.programs.check import Check, Findings
from crossrig_tasks.checks.programs.tool_files import COMPILED
from crossrig_tasks.program_api.compile_commands import ORIGIN, relocated_commands

_APPLIER = "clang-apply-replacements"
_BROKEN_CONFIG = re.compile(r"(?m)^Error parsing .*")


class ClangTidy(Check):
    name = "clang-tidy"
    nothing_to_check = 'It needs a CMake or meson build among its "deps" that compiles some of its "inputs".'

    def choose(self, files: list[str]) -> list[str]:
        builds = [Path(path).parent for path in self.readable if os.path.basename(path) == ORIGIN]
        commands = [one for outputs in builds for one in relocated_commands(outputs, os.path.dirname(self.root))]
        Path(os.environ["TMPDIR"], "compile_commands.json").write_text(json.dumps(commands))
        compiled = {command["file"] for command in commands}
        return [path for path in files if path in compiled and path.endswith(COMPILED)]

    def check(self, files: list[str]) -> Findings:
        return self.in_parallel(self._check, files, most=1)

    def fix(self, files: list[str]) -> None:
        """Merged and applied at the end, as run-clang-tidy does.

        With --fix, each file would edit the headers under the next. One process for them all reports a name in a header
        once, and renames it in only one of the files that use it.
        """
        applier = self._applier()
        os.mkdir(self._fixes)
        self.in_parallel(self._export_fixes, files, most=1)
        subprocess.run([applier, self._fixes])  # If fixes conflict it says so, and the next check fails.

    def _export_fixes(self, files: list[str]) -> Findings:
        name = hashlib.sha256(os.fsencode(files[0])).hexdigest()
        self._tidy(f"--export-fixes={self._fixes}/{name}.yaml", *self.passed, *files)
        return {}

    @property
    def _fixes(self) -> str:
        return os.path.join(os.environ["TMPDIR"], "fixes")

    def _applier(self) -> str:
        """The one that was installed with this clang-tidy."""
        beside = os.path.dirname(os.path.realpath(shutil.which(self.program) or self.program))
        versioned = os.path.basename(self.program).replace(self.name, _APPLIER)
        found = shutil.which(_APPLIER, path=beside) or (_APPLIER in versioned and shutil.which(versioned))
        return found or sys.exit(
            f"--fix needs {_APPLIER}, beside {self.program} or on PATH. Debian's is in clang-tools."
        )

    def _check(self, files: list[str]) -> Findings:
        """A warning that passed would be cached, and never seen again."""
        status, output = self._tidy("--warnings-as-errors=*", *self.passed, *files)
        lines = [line for line in output.splitlines() if not line.endswith(" generated.")]
        return {files[0]: "\n".join(lines) or f"{files[0]}: clang-tidy has ended with {status}"} if status else {}

    def _tidy(self, *arguments: str) -> tuple[int, str]:
        """The commands may be GCC's, with warning flags that clang lacks."""
        flags = ["-p", os.environ["TMPDIR"], "--quiet", "--extra-arg=-Wno-unknown-warning-option"]
        status, output = self.call(*flags, *arguments)
        if broken := _BROKEN_CONFIG.search(output):  # It goes on with its default checks, and may exit 0.
            sys.exit(output[: broken.end()])
        return status, output


if __name__ == "__main__":
    ClangTidy().main()
