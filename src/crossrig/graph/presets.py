"""Presets: named sets of tasks, which may hold those that wildcards leave out."""

from collections.abc import Collection, Mapping
from pathlib import Path

import msgspec

from crossrig.config.registry import Preset
from crossrig.model.errors import suggest
from crossrig.model.labels import parse_label, parse_pattern
from crossrig.model.origin import Origin
from crossrig.model.task import Task


def add_to_presets(
    root: Path, presets: Mapping[str, Preset], tasks: dict[str, Task], disabled: Collection[str]
) -> None:
    """Mark the tasks that the presets' own patterns match. One for a `disabled` target need match none."""
    labels = {label: parse_label(label) for label in tasks} if any(one.tasks for one in presets.values()) else {}
    for name, preset in presets.items():
        for at, text in enumerate(preset.tasks):
            origin = Origin().at("presets", name, "tasks", at)
            try:
                pattern = parse_pattern(text)
            except ValueError as expected:
                raise origin.error(root, f'"{text}" is not {expected}.') from None
            matched = [tasks[label] for label, parsed in labels.items() if pattern.matches(parsed)]
            if not matched and pattern.target not in disabled:
                raise origin.error(root, f'"{text}" of the preset "{name}" matches no task.{suggest(text, tasks)}')
            for task in matched:
                tasks[task.label] = msgspec.structs.replace(task, presets=tuple(sorted({*task.presets, name})))
