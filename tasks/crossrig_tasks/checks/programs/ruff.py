"""Check files with ruff. Its one option is the command, `check` or `format`."""

import os
import re
import sys

from crossrig_tasks.checks.programs.check import Check, Findings, lines_by_file

_VISITED = re.compile(r"(?m)^\[.*?\]\[DEBUG\] (?:Checking: |format_path; path=)(/.*)$")
_PLACE = re.compile(r"(?:Would reformat: |error: Failed to \w+ )?(?P<path>.*?)(?::cell \d+)?(?::\d+:\d+: |: |$)")
_ONLY_REPORT = {"check": ("--no-fix", "--no-fix-only"), "format": ("--check",)}
_FIX = {"check": ("--fix",), "format": ()}


class Ruff(Check):
    name = "ruff"
    nothing_to_check = 'Look at the task\'s "inputs", and at "include" and "exclude" in ruff\'s settings.'

    def __init__(self) -> None:
        super().__init__()
        (self._command,) = self.options
        # Without a config file in the workspace, ruff would read the user's own, which is not keyed.
        os.environ |= {"XDG_CONFIG_HOME": os.environ["TMPDIR"], "RUFF_OUTPUT_FORMAT": "concise", "NO_COLOR": "1"}

    def choose(self, files: list[str]) -> list[str]:
        """Only its log names them exactly: --show-files is not for `format`, and overlooks `lint.exclude`."""
        folder = os.path.commonpath([os.path.dirname(path) for path in files])
        status, output = self._ruff("--verbose", *_ONLY_REPORT[self._command], folder)
        visited = set(_VISITED.findall(output))
        if status and not visited:
            sys.exit("\n".join(line for line in output.splitlines() if "][DEBUG] " not in line))
        return [path for path in files if path in visited]

    def check(self, files: list[str]) -> Findings:
        return self.in_parallel(self._check, files)

    def fix(self, files: list[str]) -> None:
        self.in_parallel(self._fix, files)

    def _check(self, files: list[str]) -> Findings:
        status, output = self._ruff(*_ONLY_REPORT[self._command], *files)
        found = lines_by_file(output, files, _PLACE) if status else {}
        return {path: "\n".join(lines) for path, lines in found.items()}

    def _fix(self, files: list[str]) -> Findings:
        self._ruff(*_FIX[self._command], *files)  # What it could not fix, the next check reports.
        return {}

    def _ruff(self, *arguments: str) -> tuple[int, str]:
        return self.call(self._command, "--no-cache", "--force-exclude", *self.passed, *arguments)


if __name__ == "__main__":
    Ruff().main()
