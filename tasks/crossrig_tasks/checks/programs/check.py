"""What all checks do: choose the files, let the tool fix them if asked, check them, and report on each."""

import argparse
import json
import os
import re
import subprocess
import sys
import xml.etree.ElementTree as ET
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from crossrig_tasks.checks.programs.selection import Rule, is_selected
from crossrig_tasks.checks.programs.tool_files import CONFIG_NAMES, extended_by
from crossrig_tasks.program_api.inputs import input_paths
from crossrig_tasks.program_api.subprocesses import accept_shard, missing

Findings = dict[str, str]
"""For each file that fails, what the tool said of it."""
_BATCH = 200
_MOST_NAMED = 5
_MOST_REPORTED = 4000
_WARNING = "crossrig warning:"


class Check(ABC):
    """Paths are absolute."""

    name: str
    nothing_to_check: str
    """Why there may be no files."""

    def __init__(self) -> None:
        parser = argparse.ArgumentParser()
        parser.add_argument("--program", required=True)
        parser.add_argument("--rule", action="append", type=lambda text: Rule(*json.loads(text)), default=[])
        for name in ("--keyed", "--option"):
            parser.add_argument(name, action="append", default=[])
        parser.add_argument("passed", nargs="*")
        self._arguments = parser.parse_args()
        self.program: str = self._arguments.program
        self.options: list[str] = self._arguments.option
        """Its own type's."""
        self.passed: list[str] = self._arguments.passed
        """The user's arguments for the tool."""
        self.root = os.path.join(os.environ["CROSSRIG_ROOT"], "")
        self.readable = [self.root + path for path in input_paths()]

    @abstractmethod
    def choose(self, files: list[str]) -> list[str]:
        """Those that the tool checks."""

    @abstractmethod
    def check(self, files: list[str]) -> Findings: ...

    @abstractmethod
    def fix(self, files: list[str]) -> None:
        """These have all failed."""

    def main(self) -> None:
        selected = self._selected()
        self._require_keyed_configuration(selected)
        if not (files := selected and self.choose(selected)):
            sys.exit(f"{self.name} has no file to check. {self.nothing_to_check}")
        index, count = accept_shard()
        files = files[index::count]
        findings = self.check(files)
        if findings and os.environ.get("CROSSRIG_FIX"):
            self._fix_and_say(sorted(findings))
            findings = self.check(files)
        self._report(files, findings)
        sys.exit(bool(findings))

    def call(self, *arguments: str) -> tuple[int, str]:
        """The tool's exit status, and all that it printed."""
        command = [self.program, *arguments]
        try:
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        except FileNotFoundError:
            missing(command[0])
        return done.returncode, os.fsdecode(done.stdout)

    def in_parallel(self, work: Callable[[list[str]], Findings], files: list[str], most: int = _BATCH) -> Findings:
        """In batches, since a command line holds only so much."""
        cpus = int(os.environ["CROSSRIG_CPUS"])
        size = min(most, len(files) // cpus + 1)
        with ThreadPoolExecutor(cpus) as pool:
            found = pool.map(work, [files[at : at + size] for at in range(0, len(files), size)])
            return {path: text for findings in found for path, text in findings.items()}

    def _selected(self) -> list[str]:
        """A file behind a link is checked where it really is, so --fix neither breaks a link nor follows one."""
        paths, rules = sorted(path.removeprefix(self.root) for path in self.readable), self._arguments.rule
        matched = {rule.text for rule in rules if rule.negated or any(map(rule.covers, paths))}
        for text in sorted({rule.text for rule in rules} - matched - {""}):
            print(f'{_WARNING} the input "{text}" matches no file.')
        chosen = (self.root + path for path in paths if is_selected(rules, path))
        return [path for path in chosen if os.path.realpath(path) == path and os.path.isfile(path)]

    def _require_keyed_configuration(self, files: Iterable[str]) -> None:
        """Planning does not see a config file in a subfolder that git ignores, or what one there extends."""
        keyed = {*self.readable, *self._arguments.keyed}
        for path in sorted(set(self._configuration(files)) - keyed):
            inside = path.startswith(self.root)
            key = f'data: ["//{path.removeprefix(self.root)}"]' if inside else f'tools: ["file:{path}"]'
            sys.exit(f"{self.name} may read {path}, which is not in this task's cache key. Add: {key}")

    def _configuration(self, files: Iterable[str]) -> Iterator[str]:
        folders = {above for folder in set(map(os.path.dirname, files)) for above in Path(folder, "file").parents}
        names = CONFIG_NAMES[self.name].settings
        pending = [str(folder / name) for folder in folders if folder.is_relative_to(self.root) for name in names]
        seen = set()
        for path in pending:
            if path not in seen and os.path.isfile(path):
                seen.add(path)
                yield path
                if self.name == "ruff" and (named := extended_by(path, Path(path).read_bytes())):
                    named = os.path.expandvars(os.path.expanduser(named))
                    pending.append(os.path.normpath(os.path.join(os.path.dirname(path), named)))

    def _fix_and_say(self, files: list[str]) -> None:
        """A fix for one file may change another, such as a header."""
        before = {path: os.lstat(path).st_ctime_ns for path in self.readable if os.path.lexists(path)}
        self.fix(files)
        if changed := [path for path in sorted(before) if os.lstat(path).st_ctime_ns != before[path]]:
            more = f" and {len(changed) - _MOST_NAMED} more" if len(changed) > _MOST_NAMED else ""
            print(f"{_WARNING} --fix has changed {self._shorten(', '.join(changed[:_MOST_NAMED]))}{more}.")

    def _report(self, files: Sequence[str], findings: Findings) -> None:
        suite = ET.Element("testsuite", name=self.name)
        for path in files:
            case = ET.SubElement(suite, "testcase", name=self._shorten(path))
            if path in findings:
                print(text := self._shorten(findings[path]).rstrip())
                ET.SubElement(case, "failure", message=text.partition("\n")[0]).text = text[:_MOST_REPORTED]
        ET.ElementTree(suite).write(os.environ["XML_OUTPUT_FILE"], "utf-8")
        print(f"{self.name}: {len(findings)} of {len(files)} files have findings.")

    def _shorten(self, text: str) -> str:
        """Paths from the root mean the same in every checkout. A name that is not UTF-8 is escaped."""
        relative = re.sub(rf"(?<![\w/.-]){re.escape(self.root)}", "", text)
        return os.fsencode(relative).decode(errors="backslashreplace")


def lines_by_file(output: str, files: Sequence[str], place: re.Pattern[str]) -> dict[str, list[str]]:
    """The lines in which `place` finds one of these files. If there are none, it is the tool that has failed."""
    found: dict[str, list[str]] = {}
    for line in output.splitlines():
        if (match := place.match(line)) and (path := os.path.abspath(match["path"])) in files:
            found.setdefault(path, []).append(line[: match.start("path")] + path + line[match.end("path") :])
    return found or sys.exit(output.rstrip() or "The tool has failed without a word.")
