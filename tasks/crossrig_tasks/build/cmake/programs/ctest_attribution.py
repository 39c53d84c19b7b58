"""Which test each process of a recorded run of CTest belongs to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from crossrig_tasks.build.cmake.programs.ctest import ListedTest, without_launcher
from crossrig_tasks.build.cmake.programs.ctest_definitions import working_folder
from crossrig_tasks.program_api.tracing.accesses import MOVE, WRITE, Access, Recording

_Start = tuple[str, ...]
"""A working folder, and then a command."""


class Attribution:
    """A child of CTest is known by its command and folder. Tests that differ in neither share their accesses.

    Any other child, such as a CTEST_CUSTOM_PRE_TEST, runs whenever a test does. What it reads counts for every test.
    """

    def __init__(self, recording: Recording, tests: Iterable[ListedTest]) -> None:
        self._starts: dict[str, list[_Start]] = {}
        for test in tests:
            if not test.disabled:
                self._starts.setdefault(test.name, []).append((working_folder(test), *test.command))
        self._expected = Counter(start for starts in self._starts.values() for start in starts)
        self._seen: Counter[_Start] = Counter()
        owners: list[_Start] = [()]
        for parent, command, folder in recording.processes[1:]:
            if parent:
                owners.append(owners[parent])
            else:
                start = (folder, *without_launcher(command))
                owners.append(start if start in self._expected else ())
                self._seen[start] += 1
        self._accesses: dict[_Start, list[Access]] = {}
        for access in recording.accesses:
            if access.process and (owners[access.process] or access.kind not in (WRITE, MOVE)):
                self._accesses.setdefault(owners[access.process], []).append(access)

    def accesses(self, name: str) -> Sequence[Access]:
        starts = [(), *self._starts[name]] if name in self._starts else []
        return [access for start in starts for access in self._accesses.get(start, ())]

    def problem(self, name: str) -> str:
        """Why a pass of this test cannot be cached. `--repeat` hides a flaky test's failures from the report."""
        for start in self._starts.get(name, ()):
            if self._seen[start] > self._expected[start]:
                return "CTest started it more than once last time"
            if self._seen[start] < self._expected[start]:
                return "its process could not be told from the others"
        return ""
