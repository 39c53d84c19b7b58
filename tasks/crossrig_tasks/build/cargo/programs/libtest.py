"""Reading what `cargo test` prints. Stable Rust's test harness has no format for programs."""

from __future__ import annotations

import os
import re
import xml.etree.ElementTree as ET

_PROGRAM = re.compile(r" +Running (?:unittests )?(.+?) \((.+)\)| +(Doc-tests \S+)")
_TEST = re.compile(r"test (\S.*?)(?: - should panic| - compile fail| - compile)? \.\.\. (ignored(?:, (.*))?$)?")
_OUTPUT = re.compile(r"---- (.+) stdout ----")
_SUMMARY = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;")
_FAILED = re.compile(r"error: (?:doc)?test failed, to rerun pass")
_KEPT_LINES = 200


def started_program(line: str) -> str | None:
    """The file name of the test program that this line announces."""
    found = _PROGRAM.fullmatch(line)
    return found and os.path.basename(found[2] or found[3])


class Results:
    """A test may print among the harness's lines. So failures are taken from its list at the end of each run."""

    def __init__(self) -> None:
        self.report = ET.Element("testsuites")
        self.has_filtered = False
        self._unsummarized: set[ET.Element] = set()
        self._suite = ET.Element("testsuite")
        self._cases: dict[str, ET.Element] = {}
        """Those of a run whose summary is still to come."""
        self._outputs: dict[str, list[str]] = {}
        self._lines: list[str] = []
        self._is_running = False

    @property
    def has_other_harness(self) -> bool:
        return bool(self._unsummarized)

    def read(self, line: str) -> None:
        if found := _PROGRAM.fullmatch(line):
            name = found[3] or f"{os.path.basename(found[2]).rpartition('-')[0]} ({found[1]})"
            self._suite = ET.SubElement(self.report, "testsuite", name=name)
            self._cases, self._lines, self._is_running = {}, [], False
            self._unsummarized |= {self._suite} if found[2] else set()
        elif re.fullmatch(r"running \d+ tests?", line) and not self._cases:
            self._outputs, self._is_running = {}, True
        elif self._is_running and (found := _TEST.search(line)):
            case = self._cases[found[1]] = ET.Element("testcase", name=found[1])
            if found[2]:
                ET.SubElement(case, "skipped", message=found[3] or "ignored")
        elif line in ("failures:", "successes:"):
            self._lines, self._is_running = [], False
        elif (found := _OUTPUT.fullmatch(line)) and found[1] in self._cases:
            self._lines = self._outputs[found[1]] = []
        elif (found := _SUMMARY.match(line)) and sum(map(int, found.groups())) >= len(self._cases):
            self._finish(*map(int, found.groups()))
            self._unsummarized.discard(self._suite)
            self.has_filtered |= " 0 filtered out" not in line
        elif _FAILED.match(line):
            if self._suite.find("testcase/failure") is None:  # It has crashed, or has a harness of its own.
                case = ET.SubElement(self._suite, "testcase", name=self._suite.get("name", ""))
                ET.SubElement(case, "error", message="the test program failed").text = _last(self._lines)
        else:
            self._lines.append(line)

    def _finish(self, passed: int, failed: int, ignored: int) -> None:
        names = [line[4:] for line in self._lines if line.startswith("    ")][-failed:] if failed else []
        for name in names:
            case = self._cases.setdefault(name, ET.Element("testcase", name=name))
            ET.SubElement(case, "failure").text = _last(self._outputs.get(name, []))
        cases = list(self._cases.values())
        # With --quiet, the harness names only the failures.
        ignored -= sum(case.find("skipped") is not None for case in cases)
        for at in range(passed + ignored - sum(len(case) == 0 for case in cases)):
            cases.append(ET.Element("testcase", name=f"unnamed test {at + 1}"))
            cases[-1].extend([ET.Element("skipped")] if at < ignored else [])
        self._suite.extend(cases)
        self._cases, self._lines, self._is_running = {}, [], False


def _last(lines: list[str]) -> str:
    return "\n".join(lines[-_KEPT_LINES:]).strip()
