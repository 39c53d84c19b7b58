"""Running a make project's tests."""

from __future__ import annotations

import os
import re
import sys
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from crossrig_tasks.build.make.programs.automake_tests import (
    Case,
    Listed,
    harness_folders,
    has_own_checks,
    list_tests,
    read_results,
)
from crossrig_tasks.build.make.programs.makefiles import find_test_goal
from crossrig_tasks.program_api.elf import is_elf
from crossrig_tasks.program_api.launch.launcher import is_wrapped, launching
from crossrig_tasks.program_api.subprocesses import accept_shard, attempt
from crossrig_tasks.program_api.test_choice import chosen_test, no_such_test, skip

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class Tests:
    def __init__(self, tree: Path, source: Path, outputs: Path, settings: Sequence[str], variables: Mapping[str, str]):
        """`settings` are for make's command line."""
        self._tree, self._source, self._outputs = tree, source, outputs
        self._settings, self._variables = settings, dict(variables)

    def run(self, goal: str | None, passed: Sequence[str]) -> int:
        source = self._source
        if not (goal := goal or find_test_goal(self._make(source), self._variables)):
            sys.exit('The makefile has no goal "check" or "test". Name one in "test_goal", or set "test: false".')
        for path in source.rglob("*.trs"):  # A run by hand may have left them among the inputs.
            path.unlink()
        has_harness = goal == "check" and bool(harness_folders(source))
        status = self._run_harness(passed) if has_harness else self._run_goal(goal, passed)
        if status is None:
            print("This shard has no tests.")
            _write_report([])
            return 0
        cases = list(read_results(source))
        if has_harness and not (cases or status or has_own_checks(source)):
            skip("has no tests, as it is configured")
        for case in {case.log: case for case in cases if case.log}.values():
            print(f"--- {case.name} ---\n{case.log}")
        if not cases or (status and not any(case.outcome in ("failure", "error") for case in cases)):
            cases.append(Case(goal, "failure" if status else None, f"make {goal} exited with {status}"))
        _write_report(cases)
        return status

    def _run_goal(self, goal: str, passed: Sequence[str]) -> int | None:
        """With one job, since the tests of a hand-written goal often share files."""
        if (name := chosen_test()) and name != goal:
            no_such_test(name, [goal])
        if accept_shard()[0]:
            return None
        # make would take a folder of that name for the goal, and find it up to date.
        phony = [f"--eval=.PHONY: {goal}"] if (self._source / goal).is_dir() else []
        status = self._launch([[*self._make(self._source), *phony, goal, *passed]])
        if not status and is_elf(self._source / goal):
            print(f'crossrig warning: "{goal}" is a program, which make may only have built. Set "test_goal".')
        return status

    def _run_harness(self, passed: Sequence[str]) -> int | None:
        (index, shards), name = accept_shard(), chosen_test()
        parallel = ["--keep-going", f"--jobs={1 if is_wrapped() else os.environ['CROSSRIG_CPUS']}", *passed]
        if not name and shards == 1 and not is_wrapped():
            return self._launch([[*self._make(self._source), *parallel, "check"]])
        tests = list(list_tests(self._source, self._settings, self._variables))
        if not (tests := _named(name, tests) if name else tests[index::shards]):
            return None
        # Test programs are built apart, so that no generator is wrapped. With TESTS empty, none runs.
        preparing = [*self._make(self._source), f"--jobs={os.environ['CROSSRIG_CPUS']}", "--silent", "check", "TESTS="]
        if status := self._launch([preparing], wrapped=False):
            return status
        folders = {test.folder: " ".join(one.entry for one in tests if one.folder == test.folder) for test in tests}
        status = self._launch(
            [*self._make(folder), *parallel, "check-TESTS", f"TESTS={entries}"] for folder, entries in folders.items()
        )
        for test in tests if "CROSSRIG_UNDER" in os.environ and not status else ():  # What it prints is the point.
            print((self._source / f"{test.name}.log").read_text(errors="replace"))
        return status

    def _make(self, folder: Path) -> list[str]:
        return ["make", "-C", str(folder), *self._settings]

    def _launch(self, commands: Iterable[Sequence[str]], *, wrapped: bool = True) -> int:
        with launching(self._tree, without=self._outputs, wrapped=wrapped) as launcher:
            status = max(attempt(command, self._variables | launcher.variables) for command in commands)
            if status and launcher.used:  # If make has failed before any test, that is the error to show.
                launcher.used.touch()
        return status


def _named(name: str, tests: Sequence[Listed]) -> list[Listed]:
    found = [test for test in tests if test.name == name]
    found = found or [test for test in tests if name in (test.entry, *map(os.path.basename, (test.name, test.entry)))]
    return found or no_such_test(name, (test.name for test in tests))


def _write_report(cases: Iterable[Case]) -> None:
    suite = ET.Element("testsuite", name="make")
    for case in cases:
        element = ET.SubElement(suite, "testcase", name=_NOT_XML.sub("", case.name))
        if case.outcome:
            ET.SubElement(element, case.outcome, message=case.message).text = _NOT_XML.sub("", case.log)
    ET.ElementTree(suite).write(os.environ["XML_OUTPUT_FILE"], "utf-8")
