"""What a run summary or a results file says of its run. The file may come from anyone, so all of it is checked."""

import json
import re
from pathlib import Path
from typing import Annotated

import msgspec

from crossrig.environments.environment import PINNED_IMAGE, Environment
from crossrig.errors import UsageError
from crossrig.files.bounded import read_at_most

SCHEMA = 1
MAX_BYTES = 200_000_000


class Entry(msgspec.Struct, frozen=True):
    label: str
    status: str
    environment: str | None = None
    key: str | None = None
    device: str | None = None
    forwarded: tuple[str, ...] = ()
    seconds: float = 0.0


class Record(msgspec.Struct, frozen=True):
    commit: Annotated[str, msgspec.Meta(pattern=r"\A([0-9a-f]{40}|[0-9a-f]{64})\Z")] | None
    dirty: bool = False
    runner: str | None = None
    machine: str | None = None
    had_arguments: bool = False
    environments: tuple[Environment, ...] = ()
    tasks: tuple[Entry, ...] = ()
    benchmarks: tuple[Entry, ...] = ()

    @property
    def entries(self) -> dict[str, Entry]:
        return {entry.label: entry for entry in self.tasks + self.benchmarks}


def read_record(path: Path) -> Record:
    foreign = f"{path} is not a run summary or a results file"
    try:
        if (data := read_at_most(path, MAX_BYTES)) is None:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
        content = json.loads(data)
        if not isinstance(content, dict) or "schema" not in content or not content.keys() & {"tasks", "benchmarks"}:
            raise UsageError(f"{foreign}.")
        if content["schema"] != SCHEMA:
            raise UsageError(f"{path} has schema {content['schema']!r}, and this crossrig reads {SCHEMA}.")
        record = msgspec.convert(content, Record)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{foreign}, or is cut short: {error}") from None
    for environment in record.environments:
        form = PINNED_IMAGE if environment.pinned else "sha256:[0-9a-f]{64}"
        if environment.reference is not None and not re.fullmatch(form, environment.reference):
            raise UsageError(f"{path} names the image {environment.reference!r}, which is not a digest.")
    return record
