"""What is kept of each test from one run to the next, and the file in which the runner keeps it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from crossrig_tasks.program_api.incremental.places import for_display
from crossrig_tasks.program_api.incremental.snapshot import MISSING, Snapshot
from crossrig_tasks.program_api.tracing import accesses as kinds
from crossrig_tasks.program_api.tracing.accesses import LINK, LIST, MOVE, PROBE, READ, STAT, WRITE, Access

VARIABLE = "CROSSRIG_TEST_RECORDS"
_SCHEMA = 2
_FIRST_CHOSEN_PORT = 32768
_SERVERS = "{servers}"
"""As if a folder, so that they form a group: a test that binds a socket writes in it, and another's client lists it."""


class Dependency(NamedTuple):
    kind: str
    name: str
    """As `Places` names its path."""
    state: str


class Record(NamedTuple):
    """One test's, or that of whatever else is run as a whole, such as a file of tests."""

    definition: str
    """A digest of all that decides its result but for files: its command, its variables and so on."""
    dependencies: frozenset[Dependency]
    writes: frozenset[str]
    cases: list[Any]
    """Its JUnit cases, from `pack_case`."""
    problem: str = ""
    """Why it must run again whatever changes, as in "it did not pass last time"."""
    group: str = ""
    """A digest of the names of the tests that it ran with, if it shares files or fixtures with any."""


class Records(NamedTuple):
    tests: Mapping[str, Record] = {}
    obstacle: str = ""
    """Why a recorded run had to be given up. It is not tried again until `--force` is given."""


def make_record(
    snapshot: Snapshot, definition: str, accesses: Iterable[Access], cases: list[Any], problem: str = ""
) -> Record:
    """`snapshot` has observed the accesses."""
    places, dependencies, writes = snapshot.places, set(), set()
    sockets: dict[str, set[str]] = {kinds.CONNECT: set(), kinds.SERVE: set()}
    for kind, path in sorted({access[:2] for access in accesses}):
        if kind == kinds.UNKNOWN:
            problem = problem or f"{path}, so what it reads is not known"
        elif kind in sockets:
            sockets[kind].add(path)
        elif kind != kinds.MARK and not places.is_ignored(path):
            origin = snapshot.origin(path)
            name = places.name(origin)
            if kind in (WRITE, MOVE):
                writes.add(name)
                if kind == MOVE and snapshot.was_folder(origin):
                    problem = problem or f"it renames the folder {for_display(name)}"
            elif kind == LIST or not places.is_above_a_place(origin):
                kind = PROBE if origin != path else READ if kind == STAT else kind
                dependencies.add(Dependency(kind, name, snapshot.state(kind, origin)))
    if sockets[kinds.SERVE]:
        writes.add(f"{_SERVERS}/{definition}")
    if others := _served_by_others(sockets[kinds.CONNECT], sockets[kinds.SERVE]):
        dependencies.add(Dependency(LIST, _SERVERS, MISSING))
        problem = problem or f"it connects to {min(others)}, where a program that it did not start may read files"
    return Record(definition, frozenset(dependencies), frozenset(writes), cases, problem)


def _served_by_others(connected: set[str], served: set[str]) -> set[str]:
    """For port 0, the kernel chooses one of the high ports."""
    chosen = {name for name in connected if name.startswith("port ") and int(name[5:]) >= _FIRST_CHOSEN_PORT}
    return connected - served - (chosen if "port 0" in served else set())


def reason_to_run(record: Record | None, definition: str, snapshot: Snapshot) -> str | None:
    """None if the record still holds."""
    if record is None:
        return "--force was given" if "CROSSRIG_FORCE" in os.environ else "it has no record of an earlier run"
    if record.problem:
        return record.problem
    if record.definition != definition:
        return "its command or its settings have changed"
    changes = [(one.name, change) for one in record.dependencies if (change := _change(one, snapshot))]
    if not changes:
        return None
    (name, change), more = max(changes), len({name for name, _ in changes}) - 1  # A place sorts after "/".
    return f"{for_display(name)} {change}" + (f", and {more} more" if more else "")


def changed_dependencies(records: Iterable[Record], snapshot: Snapshot) -> frozenset[Dependency]:
    """Tests share most of theirs, so each is checked once."""
    return frozenset(one for one in set().union(*(one.dependencies for one in records)) if _change(one, snapshot))


def _change(dependency: Dependency, snapshot: Snapshot) -> str | None:
    kind, name, before = dependency
    try:
        now = snapshot.state(kind, snapshot.places.path(name))
    except KeyError:
        now = MISSING
    if now == before:
        return None
    if MISSING in (before, now):
        return "is new" if before == MISSING else "is gone"
    return {LIST: "holds other files", LINK: "leads elsewhere"}.get(kind, "has changed")


def are_records_kept() -> bool:
    """Whether the runner keeps records for this task, in this run."""
    return VARIABLE in os.environ


def load_records() -> Records:
    """Those of the earlier runs. If they are damaged, there are none."""
    try:
        found = json.loads(Path(os.environ[VARIABLE]).read_bytes())
        if found["schema"] != _SCHEMA:
            return Records()
        table = [Dependency(*row) for row in found["dependencies"]]
        common = frozenset(map(table.__getitem__, found["common"]))
        tests = {
            name: Record(
                definition, common.union(map(table.__getitem__, rows)), frozenset(writes), cases, problem, group
            )
            for name, (definition, rows, writes, cases, problem, group) in found["tests"].items()
        }
        return Records(tests, found["obstacle"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return Records()


def save_records(records: Records) -> None:
    """They replace all the earlier ones. Tests share most of their dependencies, so those are written once."""
    every = [record.dependencies for record in records.tests.values()] or [frozenset()]
    table, common = sorted(every[0].union(*every)), every[0].intersection(*every)
    row_of = {dependency: at for at, dependency in enumerate(table)}.__getitem__
    tests = {
        name: [one.definition, sorted(map(row_of, one.dependencies - common)), sorted(one.writes), *one[3:]]
        for name, one in records.tests.items()
    }
    content = {"schema": _SCHEMA, "dependencies": table, "common": sorted(map(row_of, common))}
    content |= {"tests": tests, "obstacle": records.obstacle}
    path = Path(os.environ[VARIABLE])
    path.with_suffix(".new").write_text(json.dumps(content, separators=(",", ":")))
    path.with_suffix(".new").replace(path)
