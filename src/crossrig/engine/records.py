"""What the stages hand to each other. Each record is complete when it is made, and none is changed afterwards.

Task --resolve--> Action --look_up--> Hit  --restore-------------> Result
                                      Miss --execute--> store --> Result
"""

from collections.abc import Mapping

import msgspec

from crossrig.cache.entry import CacheEntry
from crossrig.files.secrets import Secrets
from crossrig.graph.input_scan import Inputs
from crossrig.model.content import Contents, FileState, FileStates
from crossrig.model.device import Absent
from crossrig.model.environment import Environment
from crossrig.model.errors import CrossrigError
from crossrig.model.events import Outcome
from crossrig.model.execution import Setup
from crossrig.model.task import Task

Parts = dict[str, str]
"""What a key is made of: from a readable name, such as `variable CC`, to what was keyed for it."""


class Unresolved(msgspec.Struct, frozen=True):
    """A task that cannot run, with as much of its setup as was found."""

    setup: Setup
    problem: Absent | CrossrigError | OSError


class Action(msgspec.Struct, frozen=True):
    """A task with its inputs, environment and device resolved."""

    task: Task
    environment: Environment
    setup: Setup
    inputs: Inputs
    program_files: Mapping[str, FileState | None]
    parts: Parts
    key: str


class Hit(msgspec.Struct, frozen=True):
    action: Action
    entry: CacheEntry


class Miss(msgspec.Struct, frozen=True):
    action: Action
    bypass: str | None = None
    """Why the cache may not be used for it."""
    rejection: str | None = None
    """Why the entry that the cache has will not do."""
    ask_remote: bool = False
    """Whether the remote cache is still to be asked."""


class Exposure(msgspec.Struct, frozen=True):
    """A secret is in a task's outputs, or in those of a dependency."""

    path: str
    """The output in which it was found."""
    secrets: Secrets


class Execution(msgspec.Struct, frozen=True):
    """What came of executing an action."""

    outcome: Outcome
    outputs: Contents
    changed: str | None
    """A file that it may have read, and that changed between keying and its end."""
    exposure: Exposure | None = None
    warnings: tuple[str, ...] = ()


class Scratch(msgspec.Struct, frozen=True):
    """A task's folder that outlives it."""

    path: str
    """Relative to the root."""
    environment: Environment
    setup: Parts
    """It is emptied when these change: build tools do not notice a new compiler, or a variable that is gone."""


class Provided(msgspec.Struct, frozen=True):
    """All that a task's dependents need of it. It holds no `Action`, so they do not depend on how it was resolved."""

    task: Task
    digest: str
    """What it adds to their keys."""
    outputs: Contents
    """Their files may be only in the cache."""
    entry: CacheEntry | None
    transparent: bool
    """Whether they may read its sources too: it has no outputs, or an output links to something else."""
    inputs: Inputs
    linked: FileStates
    """The files that its output links lead to."""
    exposure: Exposure | None = None
    scratch: Scratch | None = None


class TaskResult(msgspec.Struct, frozen=True):
    outcome: Outcome
    setup: Setup
    action: Action | None = None
    provided: Provided | None = None
    """None unless it succeeded."""

    @property
    def seconds(self) -> float:
        """How long it took when it was executed, now or in the run that cached it."""
        return self.provided.entry.seconds if self.provided and self.provided.entry else self.outcome.seconds
