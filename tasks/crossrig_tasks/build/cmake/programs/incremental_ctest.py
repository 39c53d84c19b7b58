"""Running only the CTest tests whose records no longer hold, and reporting them all."""

from __future__ import annotations

import os
import shlex
import sys
import tempfile
import xml.etree.ElementTree as ET
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from crossrig_tasks.build.cmake.programs import ctest
from crossrig_tasks.build.cmake.programs.ctest import ListedTest
from crossrig_tasks.build.cmake.programs.ctest_attribution import Attribution
from crossrig_tasks.build.cmake.programs.ctest_definitions import (
    declared_pairs,
    definitions_of,
    list_with_settings,
    required_paths,
)
from crossrig_tasks.program_api.incremental.cases import cached_case, mark_as_run, pack_case
from crossrig_tasks.program_api.incremental.digest_cache import DigestCache
from crossrig_tasks.program_api.incremental.places import Places
from crossrig_tasks.program_api.incremental.prelude_variables import prelude_variables
from crossrig_tasks.program_api.incremental.records import Record, Records, load_records, make_record, save_records
from crossrig_tasks.program_api.incremental.selection import Selection
from crossrig_tasks.program_api.incremental.snapshot import Snapshot
from crossrig_tasks.program_api.launch.launcher import Launcher, launching
from crossrig_tasks.program_api.subprocesses import accept_shard, without_test_protocol
from crossrig_tasks.program_api.tracing.accesses import PROBE, Access, CannotRecord
from crossrig_tasks.program_api.tracing.recorder import record
from crossrig_tasks.program_api.transport.route import given_route

_OWN_CHOICE = (
    "-I",
    "--tests-information",
    "-U",
    "--union",
    "--rerun-failed",
    "-N",
    "--show-only",
    "-T",
    "--test-action",
)
"""These choose tests by number, as is done here, or do something else than run them."""


class _Interference(Exception):
    """A test that ran touched a file that a cached one writes, or the reverse."""


def run_changed_tests(
    clean_folder: Callable[[], AbstractContextManager[Path]],
    options: Sequence[str],
    environment: dict[str, str],
    outputs: Path,
) -> None:
    """As `ctest.run_tests`. `clean_folder` is entered again for a second start, to undo what the first has left."""
    earlier = load_records()
    obstacle, reason = _obstacle(options) or earlier.obstacle, None
    while not obstacle:
        try:
            with clean_folder() as folder:
                labelled = [*ctest.target_labels(folder, options, environment, outputs), *options]
                with launching(folder, without=outputs) as launcher:
                    status = _Run(folder, labelled, environment, launcher).run(earlier.tests, reason)
            if status:
                sys.exit(status)
            return
        except _Interference as found:
            earlier, reason = Records(), str(found)
            print(f"All the tests run again, as {reason}.")
        except CannotRecord as found:
            obstacle = str(found)
            if found.started:
                save_records(Records(obstacle=obstacle))
    print(f"All the tests run, and are not recorded: {obstacle}.")
    _report().unlink(missing_ok=True)
    try:
        with clean_folder() as folder:
            ctest.run_tests(folder, options, environment, outputs)
    finally:
        with suppress(OSError, ET.ParseError):
            _write_report([mark_as_run(case, "every test", obstacle) for case in _read_report()])


def _obstacle(options: Sequence[str]) -> str | None:
    if given_route().remote:
        return "they run on another machine"
    return next((f"CTest is given {word}" for word in options if word.partition("=")[0] in _OWN_CHOICE), None)


class _Run:
    def __init__(self, folder: Path, options: Sequence[str], environment: dict[str, str], launcher: Launcher) -> None:
        self._folder, self._options = folder, options
        self._environment = environment | launcher.variables
        self._variables = without_test_protocol() | self._environment
        own = [os.path.dirname(script) for script in launcher.command]
        self._digests = DigestCache(Path(os.environ["CROSSRIG_SCRATCH"], "test-digests.marshal"))
        self._snapshot = Snapshot(Places({"build": str(folder)}, ignored=own), self._digests.digest)
        self._index, self._shards = accept_shard()
        self._sharding = ["-I", f"{self._index + 1},,{self._shards}"] if self._shards > 1 else []
        # These come from files, or from this machine, so the task's key does not cover them.
        searched = [self._variables.get(name) for name in ("PATH", "CROSSRIG_LIBRARY_PATH", "QEMU_LD_PREFIX")]
        scripts = [Path(script).read_text().replace(own[0], "") for script in launcher.command]
        self._settings = repr([options, environment, searched, scripts]) + prelude_variables()

    def run(self, earlier: Mapping[str, Record], reason: str | None) -> int:
        """`reason` stands for that of each test. Returns CTest's exit status."""
        command = ["ctest", "--test-dir", str(self._folder), *self._options, *self._sharding]
        tests, settings = list_with_settings(command, self._variables)
        if all(test.disabled for test in tests) or (self._sharding and len(self._numbered()) <= self._index):
            raise CannotRecord("CTest lists none to run")
        definitions = definitions_of(tests, self._settings + settings, self._snapshot.places)
        selection = Selection(definitions, earlier, self._snapshot, declared_pairs(tests))
        chosen = [test for test in tests if test.name in selection.reasons]
        print(f"{len(tests) - len(chosen)} of {len(tests)} tests are cached.")
        status, cases, ran = 0, dict[str, list[ET.Element]](), dict[str, Record]()
        if chosen:
            choice = self._choice(chosen, tests) if selection.cached else self._sharding
            status, cases, ran = self._record(chosen, choice, definitions)
        if pair := selection.interference(ran):
            raise _Interference(f"{pair[0]} and {pair[1]} now share a file")
        save_records(Records(selection.updated(ran)))
        self._digests.save()
        report: list[ET.Element] = []
        for name in definitions:
            if name in selection.cached:
                report += map(cached_case, selection.cached[name].cases)
            else:
                report += (mark_as_run(case, name, reason or selection.reasons[name]) for case in cases.get(name, ()))
        _write_report(report)
        return status

    def _numbered(self) -> list[ListedTest]:
        """What -I counts: the tests that the filters leave, without the fixtures that are added to those."""
        return ctest.list_tests(self._folder, [*self._options, "--fixture-exclude-any", ".*"], self._environment)

    def _choice(self, chosen: Iterable[ListedTest], tests: Sequence[ListedTest]) -> list[str]:
        """By number and in a file, since CTest's patterns and a command's arguments have limits of length."""
        has_fixtures = any("FIXTURES_REQUIRED" in test.properties for test in tests)
        numbered = self._numbered() if self._sharding or has_fixtures else tests
        names = {test.name for test in chosen}
        numbers = [at + 1 for at, test in enumerate(numbered) if test.name in names]
        path = Path(tempfile.gettempdir(), "ctest-numbers.txt")
        # A range of one test, and then a list. CTest drops the file's last character.
        path.write_text(",".join(map(str, [*numbers[:1] * 2, 1, *numbers])) + "\n")
        return ["-I", str(path)]

    def _record(
        self, tests: Sequence[ListedTest], choice: Sequence[str], definitions: Mapping[str, str]
    ) -> tuple[int, dict[str, list[ET.Element]], dict[str, Record]]:
        required: dict[str, list[Access]] = {test.name: [] for test in tests}
        for test in tests:
            for path in required_paths(test):
                self._snapshot.observe(PROBE, path)
                required[test.name].append(Access(PROBE, path, 0))
        command = ctest.test_command(self._folder, [*self._options, *choice, "--no-tests=ignore"])
        print("$", shlex.join(command))
        _report().unlink(missing_ok=True)
        recording = record(command, self._variables, self._snapshot.observe)
        cases = _cases_by_name(recording.status)
        has_stopped = recording.status and (not cases or "--stop-on-failure" in self._options)
        if cases.keys() - required.keys() or (required.keys() - cases.keys() and not has_stopped):
            raise CannotRecord("CTest did not run the tests that it had listed")
        attribution = Attribution(recording, tests)
        # If CTest fails and no test has, then a command of its own did, which must run again.
        is_explained = not recording.status or any(_has_failed(case) for own in cases.values() for case in own)
        allocating = {test.name for test in tests if "RESOURCE_GROUPS" in test.properties}
        records = {}
        for name, accesses in required.items():
            own = cases.get(name, [])
            problem = attribution.problem(name)
            if not (own and is_explained) or any(map(_has_failed, own)):
                problem = "it did not pass last time"
            elif any(case.get("status") not in ("run", "disabled") for case in own):
                problem = "it was skipped last time"
            elif name in allocating:
                problem = "it has RESOURCE_GROUPS, which CTest fills anew in each run"
            accesses, packed = [*accesses, *attribution.accesses(name)], [] if problem else list(map(pack_case, own))
            records[name] = make_record(self._snapshot, definitions[name], accesses, packed, problem)
        return recording.status, cases, records


def _has_failed(case: ET.Element) -> bool:
    """One that could not start is reported as skipped, but not with a reason such as SKIP_RETURN_CODE."""
    skip = case.find("skipped") if case.get("status") == "notrun" else None
    return case.get("status") == "fail" or (skip is not None and not skip.get("message", "").startswith("SKIP_"))


def _cases_by_name(status: int) -> dict[str, list[ET.Element]]:
    cases: dict[str, list[ET.Element]] = {}
    try:
        for case in _read_report():
            cases.setdefault(case.get("name", ""), []).append(case)
    except (OSError, ET.ParseError):
        if not status:
            raise CannotRecord("CTest's report cannot be read") from None
    return cases


def _report() -> Path:
    return Path(os.environ["XML_OUTPUT_FILE"])


def _read_report() -> list[ET.Element]:
    return list(ET.parse(_report()).iter("testcase"))


def _write_report(cases: Iterable[ET.Element]) -> None:
    suite = ET.Element("testsuite")
    suite.extend(cases)
    _report().write_bytes(ET.tostring(suite, "utf-8"))
