"""Which entries get --require-pinned. A changed recipe is published only once it is merged, and must pass before."""

from collections.abc import Sequence
from functools import cache

from crossrig import machine
from crossrig.ci.groups import Destination
from crossrig.graph.traversal import closure
from crossrig.graph.workspace import Workspace


class Pinning:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        recipes, pins = workspace.recipes, workspace.pins
        self._begun = any(pin.published for name in recipes.folders for pin in pins.of(recipes.get(name)))
        self._pin = cache(lambda image, platform: "@" in image or pins.published(recipes.get(image), platform))
        self._unpinned: set[tuple[str, str]] = set()

    def is_pinned(self, labels: Sequence[str], destination: Destination) -> bool:
        if not self._begun:
            return False
        tasks, targets = self._workspace.plan.tasks, self._workspace.targets
        # Any runner is taken to be like this machine, unless it was named for a CPU target.
        own = targets.get(tasks[labels[0]].target) if destination.dedicated else None
        platform = machine.image_platform(own.architecture if own else None)
        images = {task.image for task in closure(tasks, labels).values() if task.image and task.placement != "host"}
        unpinned = {(image, platform) for image in images if not self._pin(image, platform)}
        self._unpinned |= unpinned
        return not unpinned

    def warnings(self) -> list[str]:
        return [
            f'"{image}" has no current pin for {platform}, so the entries that need it go without --require-pinned.'
            for image, platform in sorted(self._unpinned)
        ]
