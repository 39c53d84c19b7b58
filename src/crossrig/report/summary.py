"""The run summary: `--summary` writes it, and `repro` and `matrix` read it."""

import itertools
import json
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import msgspec

from crossrig import machine
from crossrig.files.atomic import write_json
from crossrig.files.limited_read import read_at_most
from crossrig.model.environment import PINNED_IMAGE, Environment
from crossrig.model.errors import UsageError
from crossrig.model.events import Event, Outcome, RunFinished
from crossrig.vcs.work_tree import Commit

SCHEMA = 1


MAX_BYTES = 200_000_000
_BENCHMARK_DEFAULTS = {"kind": "benchmark", "target": "", "environment": None, "selected": True}


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    commit: Annotated[str, msgspec.Meta(pattern=r"\A([0-9a-f]{40}|[0-9a-f]{64})\Z")] | None
    dirty: bool = False
    runner: str | None = None
    machine: str | None = None
    mode: str | None = None
    had_arguments: bool = False
    seconds: float = 0.0
    interrupted: bool = False
    environments: Sequence[Environment] = ()
    tasks: Sequence[Outcome] = ()

    @property
    def by_label(self) -> dict[str, Outcome]:
        return {outcome.label: outcome for outcome in self.tasks}


class SummaryWriter:
    def __init__(self, path: Path, commit: Commit, *, mode: str | None = None, had_arguments: bool = False) -> None:
        self._mode = mode
        self._had_arguments = had_arguments
        self._path = path
        self._commit = commit

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunFinished):
            summary = Summary(
                commit=self._commit.id,
                dirty=self._commit.dirty,
                runner=version("crossrig"),
                machine=machine.description(),
                mode=self._mode,
                had_arguments=self._had_arguments,
                seconds=event.seconds,
                interrupted=event.interrupted,
                environments=event.environments,
                tasks=event.outcomes,
            )
            write_json(self._path, summary)


def read_summary(path: Path) -> Summary:
    """A results file is read as the summary of its benchmarks. Either may come from anyone, so all is checked."""
    foreign = f"{path} is not a run summary or a results file"
    try:
        if (data := read_at_most(path, MAX_BYTES)) is None:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
        content = json.loads(data)
        if not isinstance(content, dict) or "schema" not in content or not content.keys() & {"tasks", "benchmarks"}:
            raise UsageError(f"{foreign}.")
        if content["schema"] != SCHEMA:
            raise UsageError(f"{path} has schema {content['schema']!r}, and this crossrig reads {SCHEMA}.")
        entries = [msgspec.convert(content.get(key, []), list[dict[str, Any]]) for key in ("tasks", "benchmarks")]
        outcomes = [_BENCHMARK_DEFAULTS | entry for entry in itertools.chain(*entries)]
        summary = msgspec.convert(content | {"tasks": outcomes}, Summary)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{foreign}, or is cut short: {error}") from None
    for environment in summary.environments:
        form = PINNED_IMAGE if environment.pinned else "sha256:[0-9a-f]{64}"
        if environment.reference is not None and not re.fullmatch(form, environment.reference):
            raise UsageError(f"{path} names the image {environment.reference!r}, which is not a digest.")
    return summary
