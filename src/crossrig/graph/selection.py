"""Choosing tasks by pattern, preset, kind, target, device and name."""

import fnmatch
import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec

from crossrig.files.globs import ancestors
from crossrig.graph.traversal import closure
from crossrig.graph.workspace import Workspace
from crossrig.model.errors import UsageError, suggest
from crossrig.model.labels import HOST, Label, Pattern, parse_label, parse_pattern
from crossrig.model.task import Task

_EVERYTHING = Pattern("", True, None, None, None)


class Selection(msgspec.Struct, frozen=True):
    """The tasks of a run."""

    chosen: frozenset[str]
    """The labels that were asked for."""
    tasks: dict[str, Task]
    """The chosen tasks and all that they depend on, dependencies first."""

    shards: dict[str, tuple[int, int]] = {}
    """For each chosen task of a sharded run: which shard, from 0, and how many its device has."""

    @classmethod
    def of(cls, workspace: Workspace, labels: Iterable[str]) -> "Selection":
        """Exactly these tasks."""
        chosen = frozenset(labels)
        return cls(chosen, closure(workspace.plan.tasks, chosen))

    def narrowed(self, labels: Collection[str]) -> "Selection":
        """With only those chosen tasks that are among these."""
        chosen = self.chosen.intersection(labels)
        return Selection(chosen, closure(self.tasks, chosen), self.shards)

    def shard(self, index: int, count: int) -> "Selection":
        """Each device's tasks are dealt in turn. One that has fewer tasks than `count` has fewer shards."""
        by_device: dict[str, list[str]] = {}
        for label in sorted(self.chosen):
            by_device.setdefault(entry.name if (entry := self.tasks[label].device) else "", []).append(label)
        shards = {
            label: (index, min(count, len(labels))) for labels in by_device.values() for label in labels[index::count]
        }
        if self.chosen and not shards:
            most = max(map(len, by_device.values()))
            raise UsageError(f"The shard {index}/{count} is empty: no device has more than {most} of these tasks.")
        return Selection(self.chosen, self.tasks, shards).narrowed(shards)

    def with_arguments(self, arguments: Sequence[str]) -> "Selection":
        """Add arguments to each chosen task's command. They are keyed with it, so part never counts as whole."""
        if not arguments:
            return self
        extended = {label: _extend(self.tasks[label], arguments) for label in self.chosen}
        return Selection(self.chosen, self.tasks | extended, self.shards)


def select(
    workspace: Workspace,
    patterns: Sequence[str],
    *,
    kinds: Collection[str] = (),
    targets: Collection[str] = (),
    devices: Collection[str] = (),
    presets: Collection[str] = (),
    names: Collection[str] = (),
    folder: str = "",
    may_be_empty: bool = False,
) -> Selection:
    """Choose tasks as the command line does. `folder` is where the patterns were typed, and `names` are `--filter`.

    A pattern or a name that matches nothing is an error.
    """
    plan, tasks = workspace.plan, workspace.plan.tasks
    wanted_targets = with_host(workspace, targets)
    _check_known("device", devices, {name for found in plan.devices.values() for one in found for name in one.names})
    _check_known("preset", presets, plan.settings.presets)
    requested = _Requested(frozenset(presets), frozenset(devices))
    matched = {label for text in patterns for label in _match(workspace, text, folder, requested)}
    chosen = frozenset(
        label
        for label in matched
        if (not kinds or tasks[label].kind in kinds)
        and (not targets or tasks[label].target in wanted_targets)
        and (not devices or ((entry := tasks[label].device) and entry.names & requested.devices))
    )
    if not chosen and not may_be_empty:
        filters = {"preset": presets, "kind": kinds, "target": targets, "device": devices}
        wanted = "".join(f" --{option} {name}" for option, given in filters.items() for name in given)
        have = sorted({f"{tasks[label].kind} on {tasks[label].target}" for label in matched})
        raise UsageError(f"{' '.join(patterns)}{wanted} selects no task. Its tasks are: {', '.join(have)}.")
    if names:
        chosen = frozenset(label for text in names for label in _named(text, chosen))
    return Selection.of(workspace, chosen)


class _Requested(NamedTuple):
    presets: frozenset[str]
    devices: frozenset[str]

    def allows(self, task: Task, pattern: Pattern) -> bool:
        entry = task.device
        if (
            entry
            and entry.manual
            and not (entry.names & self.devices or entry.name in (pattern.variant or "").split(","))
        ):
            return False
        return not self.presets.isdisjoint(task.presets) if self.presets else not (pattern.wildcard and task.manual)


def _check_known(noun: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise UsageError(f'This workspace has no {noun} "{name}".{suggest(name, known)}')


def _named(text: str, labels: Collection[str]) -> list[str]:
    """Labels hold "+" and ".", so a filter is plain text, with the shell's wildcards."""
    matches = re.compile(fnmatch.translate(f"*{text}*")).match
    if found := [label for label in labels if matches(label)]:
        return found
    words = {word for label in labels for word in re.split("[/:+,@]+", label) if word}
    raise UsageError(f'--filter "{text}" is in the label of no selected task.{suggest(text, words)}')


def with_host(workspace: Workspace, targets: Collection[str]) -> set[str]:
    """The CPU target that matches this machine includes the tasks that have no target."""
    for name in targets:
        if name != HOST and name not in workspace.targets:
            raise UsageError(f'This workspace has no target "{name}".{suggest(name, [HOST, *workspace.targets])}')
    native = any(name != HOST and workspace.targets[name].native for name in targets)
    return {*targets, HOST} if native else set(targets)


def _match(workspace: Workspace, text: str, folder: str, requested: _Requested) -> list[str]:
    tasks, packages = workspace.plan.tasks, workspace.plan.packages
    package = next((above for above in ancestors(folder) if above in packages), folder)
    try:
        pattern = parse_pattern(text, folder, package)
    except ValueError as expected:
        raise UsageError(f'"{text}" is not {expected}.{suggest(text, tasks)}') from None
    if pattern.name is None and not pattern.recursive and text.rpartition(":")[2].startswith("all"):
        # As in Bazel, a task that is really named `all` wins over the wildcard.
        named = pattern._replace(name="all")
        pattern = named if any(named.matches(parse_label(label)) for label in tasks) else pattern
    matched = [label for label in tasks if pattern == _EVERYTHING or pattern.matches(parse_label(label))]
    if pattern.variant and text in tasks:
        matched = [text]  # `+a,b` would also match `+b,a`.
    if allowed := [label for label in matched if requested.allows(tasks[label], pattern)]:
        return allowed
    if matched and requested.presets:
        raise UsageError(f'"{text}" matches no task of the preset {" or ".join(sorted(requested.presets))}.')
    if matched:
        raise UsageError(f'"{text}" matches only manual tasks. Name one, such as "{matched[0]}".')
    if not tasks:
        raise UsageError('This workspace has no tasks. Declare some in a file named "tasks.yaml".')
    raise UsageError(f'"{text}" matches no task.{_nearest(pattern, [parse_label(label) for label in tasks])}')


def _nearest(pattern: Pattern, labels: Sequence[Label]) -> str:
    def spell(package: str, name: str | None) -> str:
        dots = f"{package}/...".lstrip("/") if pattern.recursive else package
        return f"//{dots}" if pattern.recursive and name is None else f"//{dots}:{name or 'all'}"

    if pattern.variant or pattern.target:
        typed = Label(pattern.package, pattern.name or "all", pattern.variant, pattern.target)
        return suggest(str(typed), map(str, labels))
    choices = {
        spell(package, label.name if pattern.name else None)
        for label in labels
        for package in (ancestors(label.package) if pattern.recursive else [label.package])
    }
    return suggest(spell(pattern.package, pattern.name), choices)


def _extend(task: Task, arguments: Sequence[str]) -> Task:
    if not task.run:
        raise UsageError(f'{task.label} has no command to take the arguments after "--".')
    if isinstance(task.run, str):
        unquoted = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "x", task.run.rstrip().rpartition("\n")[2])
        if re.search(r"(^|\s)#", unquoted):
            raise UsageError(f"The command of {task.label} ends in a comment, which would swallow the arguments.")
        return msgspec.structs.replace(task, run=f"{task.run.rstrip()} {shlex.join(arguments)}")
    return msgspec.structs.replace(task, run=(*task.run, *arguments))
