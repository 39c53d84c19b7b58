"""Check files with clang-format. Its options are the endings of the files to check."""

import re
import sys

from crossrig_tasks.checks.programs.check import Check, Findings, lines_by_file

_PLACE = re.compile(r"(?P<path>/.*?):\d+:\d+: error: code should be clang-formatted")


class ClangFormat(Check):
    name = "clang-format"
    nothing_to_check = 'Look at the task\'s "inputs" and "extensions", and at any .clang-format-ignore.'

    def choose(self, files: list[str]) -> list[str]:
        files = [path for path in files if path.endswith(tuple(self.options))]
        ignored = self.in_parallel(self._ignored, files)
        return [path for path in files if path not in ignored]

    def check(self, files: list[str]) -> Findings:
        return self.in_parallel(self._check, files)

    def fix(self, files: list[str]) -> None:
        self.in_parallel(self._fix, files)

    def _ignored(self, files: list[str]) -> Findings:
        """Before version 19 the flag is unknown, and ignored files count as passes."""
        status, output = self.call("--list-ignored", *files)
        return {} if status else dict.fromkeys(output.splitlines(), "")

    def _check(self, files: list[str]) -> Findings:
        status, output = self.call("--dry-run", "--Werror", *self.passed, *files)
        if not status:
            return {}
        found = lines_by_file(output, files, _PLACE)
        # One file's findings must not hide that another could not be checked, as for a broken config file.
        if len(found) < len(files):
            self._check([path for path in files if path not in found])
        return {path: _summary(lines) for path, lines in found.items()}

    def _fix(self, files: list[str]) -> Findings:
        status, output = self.call("-i", *self.passed, *files)
        return sys.exit(output) if status else {}


def _summary(lines: list[str]) -> str:
    """It complains of each run of spaces, and the remedy is the same for all."""
    first = lines[0].removesuffix(" [-Wclang-format-violations]")
    return first + (f" (the first of {len(lines)} places)" if len(lines) > 1 else "")


if __name__ == "__main__":
    ClangFormat().main()
