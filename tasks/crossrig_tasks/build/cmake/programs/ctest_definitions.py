"""What CTest itself knows of each test: how it is run and judged, and which tests it needs."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from crossrig_tasks.build.cmake.programs.ctest import ListedTest, parse_listing
from crossrig_tasks.program_api.incremental.places import Places
from crossrig_tasks.program_api.incremental.snapshot import hash_text
from crossrig_tasks.program_api.tracing.accesses import READ
from crossrig_tasks.program_api.tracing.recorder import record

_UNLISTED_SETTINGS = re.compile(r"ENV\{|CTEST_CUSTOM_")
_DEFAULT_TIMEOUT = re.compile(r"^TimeOut:.*", re.MULTILINE)
_FIXTURES = ("FIXTURES_SETUP", "FIXTURES_REQUIRED", "FIXTURES_CLEANUP")


def list_with_settings(command: Sequence[str], variables: Mapping[str, str]) -> tuple[list[ListedTest], str]:
    """The tests of a `ctest` command, and the text of the settings that apply to all. Raises CannotRecord.

    A script that CTest reads can set variables, or commands to run before the tests, and no listing shows those.
    """
    with tempfile.TemporaryFile() as output:
        recording = record([*command, "--show-only=json-v1"], variables, stdout=output.fileno())
        output.seek(0)
        tests = [] if recording.status else parse_listing(output.read())
    root, scripts, settings = os.path.realpath(os.environ["CROSSRIG_ROOT"]) + "/", [], []
    for path in dict.fromkeys(one.path for one in recording.accesses if one.kind == READ and one.process == 0):
        if path.startswith(root) and "/Testing/Temporary/" not in path:
            with suppress(OSError):
                text = os.fsdecode(Path(path).read_bytes())
                if path.endswith(("/DartConfiguration.tcl", "/CTestConfiguration.ini")):
                    settings += _DEFAULT_TIMEOUT.findall(text)  # The rest names this machine, for dashboards.
                else:
                    scripts.append(text)
    return tests, "\0".join(settings + scripts * any(map(_UNLISTED_SETTINGS.search, scripts)))


def definitions_of(tests: Iterable[ListedTest], settings: str, places: Places) -> dict[str, str]:
    """By name. Tests of different folders may have one name, and then count as one."""
    shared, texts = hash_text(places.within_text(settings)), dict[str, str]()
    for test in tests:
        properties = {name: value for name, value in test.properties.items() if name != "COST"}
        own = json.dumps([test.command, working_folder(test), properties], ensure_ascii=False)
        texts[test.name] = texts.get(test.name, shared) + places.within_text(own)
    return {name: hash_text(text) for name, text in texts.items()}


def working_folder(test: ListedTest) -> str:
    return os.path.realpath(str(test.properties.get("WORKING_DIRECTORY", "")))


def required_paths(test: ListedTest) -> list[str]:
    """CTest looks for these itself, and fails the test if one is missing."""
    folder = working_folder(test)
    files = test.properties.get("REQUIRED_FILES", ())
    return [folder, *(path for name in files for path in _spellings(os.path.join(folder, name)))]


def declared_pairs(tests: Iterable[ListedTest]) -> Iterator[tuple[str, str]]:
    """Tests of which one depends on the other, or which have a fixture in common."""
    first_users: dict[str, str] = {}
    for test in tests:
        yield from ((test.name, other) for other in test.properties.get("DEPENDS", ()))
        for fixture in (fixture for name in _FIXTURES for fixture in test.properties.get(name, ())):
            yield test.name, first_users.setdefault(fixture, test.name)


def _spellings(path: str) -> set[str]:
    """As it is given, since a link may change; and as a test that writes it is recorded."""
    return {path, os.path.realpath(path)}
