"""The tests of automake's harness: listing them, and reading their results."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from crossrig_tasks.build.make.programs.makefiles import expand

_RESULT = re.compile(r"^:test-result: *(\w+)(.*)", re.MULTILINE)
_OUTCOMES = {"PASS": None, "XFAIL": None, "SKIP": "skipped", "ERROR": "error"}
_MOST_BYTES = 20_000


class Listed(NamedTuple):
    folder: Path
    """That of its makefile."""
    entry: str
    """As TESTS has it."""
    name: str
    """Its log's path from the project's folder, without ".log"."""


class Case(NamedTuple):
    name: str
    outcome: str | None = None
    """JUnit's element, if it has not passed."""
    message: str = ""
    log: str = ""


def harness_folders(source: Path) -> list[Path]:
    return sorted(path.parent for path in source.rglob("Makefile") if _holds(path, b"\ncheck-TESTS:", b"\nTEST_LOGS ="))


def has_own_checks(source: Path) -> bool:
    """Whether `make check` runs more than the harness."""
    return any(_holds(path, b"\ncheck-local:") for path in source.rglob("Makefile"))


def list_tests(source: Path, settings: Sequence[str], variables: Mapping[str, str]) -> Iterator[Listed]:
    for folder in harness_folders(source):
        words = expand(["make", "-C", str(folder), *settings], "$(TESTS) $(TEST_LOGS)", variables)
        for at, log in enumerate(words[len(words) // 2 :]):
            yield Listed(folder, words[at], os.path.relpath(folder / log.removesuffix(".log"), source))


def read_results(source: Path) -> Iterator[Case]:
    """A TAP test has a result for each of its lines, and automake counts them all."""
    for path in sorted(source.rglob("*.trs")):
        name, results = str(path.relative_to(source).with_suffix("")), _RESULT.findall(path.read_text(errors="replace"))
        for number, (result, detail) in enumerate(results, 1):
            outcome = _OUTCOMES.get(result, "failure")
            log = _end_of(path.with_suffix(".log")) if outcome in ("failure", "error") else ""
            yield Case(f"{name} {detail.strip() or number}" if results[1:] else name, outcome, result, log)


def _holds(path: Path, *texts: bytes) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    return all(text in content for text in texts)


def _end_of(log: Path) -> str:
    return log.read_bytes()[-_MOST_BYTES:].decode(errors="replace") if log.exists() else ""
