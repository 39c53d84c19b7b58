"""Which tests must run. Tests that share a fixture or a written file form a group, which runs whole or not at all."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping

from crossrig_tasks.program_api.incremental.records import Record, changed_dependencies, reason_to_run
from crossrig_tasks.program_api.incremental.snapshot import Snapshot, hash_text
from crossrig_tasks.program_api.tracing.accesses import LIST

Pair = tuple[str, str]


class Selection:
    """`definitions` has every test, in their order. `together` are the pairs that are declared to need each other."""

    def __init__(
        self,
        definitions: Mapping[str, str],
        earlier: Mapping[str, Record],
        snapshot: Snapshot,
        together: Iterable[Pair] = (),
    ) -> None:
        self._names, self._together = list(definitions), list(together)
        known = {name: earlier[name] for name in definitions if name in earlier}
        self.reasons: dict[str, str] = {}
        """Why each test that must run does."""
        changed = changed_dependencies(known.values(), snapshot)
        to_check = {name: one._replace(dependencies=one.dependencies & changed) for name, one in known.items()}
        for group in self._groups(known):
            own = {name: reason_to_run(to_check.get(name), definitions[name], snapshot) for name in group}
            if cause := next((name for name in group if own[name]), None):
                self.reasons |= {name: own[name] or f"it shares a fixture or a file with {cause}" for name in group}
            elif {known[name].group for name in group} != {_identity(group)}:
                self.reasons |= dict.fromkeys(group, "the tests that it shares a fixture or a file with have changed")
        self.cached = {name: record for name, record in known.items() if name not in self.reasons}
        """The records of the others."""

    def interference(self, ran: Mapping[str, Record]) -> Pair | None:
        """A test that ran and a cached one that now turn out to share a file. Neither's result can then be trusted."""
        for one, other in _sharing_files({**self.cached, **ran}):
            if (one in ran) != (other in ran):
                return (one, other) if one in ran else (other, one)
        return None

    def updated(self, ran: Mapping[str, Record]) -> dict[str, Record]:
        """The records to save."""
        records = {**self.cached, **ran}
        identities = ((group, _identity(group)) for group in self._groups(records))
        return {
            name: records[name]._replace(group=identity)
            for group, identity in identities
            for name in group
            if name in records
        }

    def _groups(self, records: Mapping[str, Record]) -> Collection[list[str]]:
        leaders = {name: name for name in self._names}

        def leader(name: str) -> str:
            while leaders[name] != name:
                leaders[name] = leaders[leaders[name]]
                name = leaders[name]
            return name

        for one, other in (*self._together, *_sharing_files(records)):
            if one in leaders and other in leaders:
                leaders[leader(one)] = leader(other)
        groups: dict[str, list[str]] = {}
        for name in self._names:
            groups.setdefault(leader(name), []).append(name)
        return groups.values()


def _identity(group: list[str]) -> str:
    return hash_text("\0".join(group)) if len(group) > 1 else ""


def _sharing_files(records: Mapping[str, Record]) -> Iterator[Pair]:
    """Enough pairs to connect each test that writes a file with those that touch it or list its folder."""
    writers: dict[str, list[str]] = {}
    within: dict[str, list[str]] = {}
    for test, record in records.items():
        for name in record.writes:
            writers.setdefault(name, []).append(test)
        for folder in {name.rpartition("/")[0] or "/" for name in record.writes}:
            within.setdefault(folder, []).append(test)
    for first, *others in writers.values():
        yield from ((first, other) for other in others)
    for test, record in records.items() if writers else ():
        for kind, name, _ in record.dependencies:
            if name in writers:
                yield test, writers[name][0]
            if kind == LIST:
                yield from ((test, writer) for writer in within.get(name, ()))
