"""`ci` in `registry.yaml`. docs/reference/registry-yaml.md has each key."""

import msgspec

from crossrig.config.fields import Count, Name, Text
from crossrig.files.globs import parse_globs
from crossrig.model.labels import parse_pattern
from crossrig.model.task import Kind

DEFAULT = "default"
ALL = "all"
PREPARE, REPORT = "prepare", "report"
"""The stages that the plan itself adds, before and after those of the jobs."""


def _check_paths(key: str, patterns: tuple[str, ...]) -> None:
    try:
        parse_globs("", patterns)
    except ValueError as problem:
        raise ValueError(f'a pattern of "{key}" {problem}.') from None


class Job(msgspec.Struct, frozen=True):
    stage: Name | None = None
    tasks: tuple[Text, ...] = ()
    kinds: tuple[Kind, ...] = ()
    targets: tuple[Name, ...] = ()
    devices: tuple[Name, ...] = ()
    presets: tuple[Name, ...] = ()
    pull_requests: bool = True
    paths: tuple[Text, ...] = ()
    external: bool = False

    def __post_init__(self) -> None:
        _check_paths("paths", self.paths)
        for text in self.tasks:
            try:
                parse_pattern(text)
            except ValueError as expected:
                raise ValueError(f'"{text}" is not {expected}.') from None
        if self.external and any((self.tasks, self.kinds, self.targets, self.devices, self.presets)):
            raise ValueError("an external job has no tasks to choose.")
        if self.stage in (PREPARE, REPORT):
            raise ValueError(f'the stage "{self.stage}" is the plan\'s own.')


class Rules(msgspec.Struct, frozen=True):
    jobs: dict[Name, Job] = {}
    presets: dict[Name, tuple[Name, ...]] = {}
    runners: dict[Text, tuple[Text, ...]] = {}
    shards: dict[Name, Count] = {}
    ignore: tuple[Text, ...] = ()
    affected: bool = False

    def __post_init__(self) -> None:
        _check_paths("ignore", self.ignore)
        if taken := self.jobs.keys() & {ALL, PREPARE, REPORT}:
            raise ValueError(f'no job may be named "{min(taken)}".')
        if empty := [name for name, labels in self.runners.items() if not labels]:
            raise ValueError(f'the runner of "{empty[0]}" has no label.')
