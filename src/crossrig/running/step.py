"""What one run knows about one task."""

from dataclasses import dataclass, field
from typing import Any

from crossrig.cache.entry import Entry, Outputs
from crossrig.environments.environment import Environment
from crossrig.files.inputs import NO_INPUTS, Inputs
from crossrig.files.stamps import Seen
from crossrig.graph.task import Resources, Task
from crossrig.plugins.records import Device
from crossrig.running.events import Outcome, Status


@dataclass(slots=True)
class Step:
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
    handed_over: bool = False
    """Its environment and tools are those of a bundle's producer, so it can be restored but not executed."""
    resources: Resources = field(default_factory=Resources)
    forwarded: tuple[str, ...] = ()
    found: dict[str, str] = field(default_factory=dict)
    """Variables that say where its tools and its device were found."""
    setup: str = ""
    """The hash of its tools, keyed variables and device. A scratch folder lasts while this does."""
    key: str = ""
    parts: dict[str, str] | None = None
    """What the key is made of, while that is news to the history."""
    inputs: Inputs = NO_INPUTS
    watched: dict[str, Seen | None] = field(default_factory=dict)
    """Its tools and its program, as they were when the key was made."""
    linked: dict[str, Seen] = field(default_factory=dict)
    """The files that its output links lead to."""
    entry: Entry | None = None
    outputs: Outputs = field(default_factory=dict)
    """Known once it has succeeded, though the files may be only in the cache."""
    transparent: bool = False
    """Dependents may read its sources: it has no outputs, or an output links to something else."""
    contribution: str = ""
    """What it adds to the keys of its dependents."""
    outcome: Outcome | None = None

    def conclude(self, status: Status, reason: str | None = None, **more: Any) -> Outcome:
        """`more` gives other fields of the outcome."""
        return Outcome(
            label=self.task.label,
            kind=self.task.kind,
            target=self.task.target,
            environment=self.environment.description if self.environment else None,
            status=status,
            selected=self.selected,
            reason=reason,
            key=self.key or None,
            device=self.device.description if self.device else None,
            forwarded=self.forwarded,
            **more,
        )
