"""The plan: every task of a workspace, in an order that puts dependencies first."""

import msgspec

from crossrig.config.registry import Settings
from crossrig.files.packages import Layout
from crossrig.graph.task import DeviceEntry, Task


class Plan(msgspec.Struct, frozen=True):
    settings: Settings
    template_patterns: dict[str, tuple[str, ...]]
    layout: Layout
    tasks: dict[str, Task]
    consulted: dict[str, str | None]
    """The state of each file that the plan was made from; None for one that was absent."""
    devices: dict[str, tuple[DeviceEntry, ...]]
    """By target."""

    @property
    def packages(self) -> tuple[str, ...]:
        return self.layout.packages
