"""One task of a run, as a coordinator or a cluster executor sees it."""

from dataclasses import dataclass, field
from typing import Any

from crossrig.engine.outcomes import describe_outcome
from crossrig.model.device import Device, Resources
from crossrig.model.environment import Environment
from crossrig.model.events import Outcome, Status
from crossrig.model.execution import Setup
from crossrig.model.task import Task


@dataclass(slots=True)
class Step:
    """One task of a run. It is a copy for a plugin: the engine's own records do not change."""

    task: Task
    selected: bool
    sandboxed: bool = False
    interactive: bool = False
    environment: Environment | None = None
    device: Device | None = None
    tools: dict[str, str] = field(default_factory=dict)
    """The identity of each."""
    worker: Device | None = None
    """The machine that it runs on, if that is a cluster's."""
    resources: Resources = field(default_factory=Resources)
    forwarded: tuple[str, ...] = ()
    """The names of the variables that it is given from outside."""
    found: dict[str, str] = field(default_factory=dict)
    """Variables that say where its tools and its device were found."""
    key: str = ""
    outcome: Outcome | None = None
    """None until it has been finished."""

    def conclude(self, status: Status | str, reason: str | None = None, **more: Any) -> Outcome:
        """An outcome for `Batch.finish`. `more` gives its other fields."""
        setup = Setup(self.task, self.environment, self.device)
        fields = {"selected": self.selected, "forwarded": self.forwarded}
        return describe_outcome(setup, self.key or None, Status(status), reason, **fields, **more)
