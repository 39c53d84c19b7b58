"""The run summary that `--summary` writes."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec

from crossrig import machine
from crossrig.environments.environment import Environment
from crossrig.files.atomic import write_json
from crossrig.git import Commit
from crossrig.running.events import Event, Outcome, RunFinished

SCHEMA = 1


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    schema: int
    commit: str | None
    dirty: bool
    runner: str
    machine: str
    had_arguments: bool
    seconds: float
    interrupted: bool
    environments: Sequence[Environment]
    tasks: Sequence[Outcome]


class SummaryWriter:
    def __init__(self, path: Path, commit: Commit, *, had_arguments: bool = False) -> None:
        self._had_arguments = had_arguments
        self._path = path
        self._commit = commit

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunFinished):
            summary = Summary(
                schema=SCHEMA,
                commit=self._commit.id,
                dirty=self._commit.dirty,
                runner=version("crossrig"),
                machine=machine.description(),
                had_arguments=self._had_arguments,
                seconds=event.seconds,
                interrupted=event.interrupted,
                environments=event.environments,
                tasks=event.outcomes,
            )
            write_json(self._path, summary)
