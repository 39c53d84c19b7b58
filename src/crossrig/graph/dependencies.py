"""Resolving each task's `deps` to whole labels, and ordering the tasks so that dependencies come first."""

import graphlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from crossrig.model.errors import UsageError, suggest
from crossrig.model.field_types import require_types
from crossrig.model.labels import Label, parse_label
from crossrig.model.task import KINDS, Task


def resolve_dependencies(root: Path, described: Iterable[Task]) -> dict[str, Task]:
    tasks: dict[str, Task] = {}
    instances: dict[tuple[str, str], list[Label]] = {}
    for task in described:
        label = _checked(task)
        if tasks.get(task.label) == task:
            continue  # Several plugins may need one task, such as a model's download.
        if task.label in tasks:
            first = tasks[task.label].origin.locate(root)
            raise task.origin.error(root, f"{task.label} is declared twice; it also comes from {first}.")
        tasks[task.label] = task
        instances.setdefault((label.package, label.name), []).append(label)

    # As on the command line, a whole label with a variant means just that task. So does one that has no rival.
    exact = {str(label) for same in instances.values() for label in same if label.variant or len(same) == 1}

    def resolve(task: Task, field: str) -> Iterator[str]:
        for at, text in enumerate(getattr(task, field)):
            if text in exact:
                yield text
                continue
            try:
                labels = list(map(str, _resolve(parse_label(task.label), text, instances)))
                usual = [label for label in labels if not tasks[label].on_manual_device]
                yield from _on_same_device(task, labels, tasks) or usual or labels
            except ValueError as problem:
                message = f'{task.display_name} depends on "{text}", {problem}'
                raise task.origin.at(field, at).error(root, message) from None

    for name, task in tasks.items():
        export = tuple(dict.fromkeys(resolve(task, "export"))) if task.export else ()
        deps = tuple(dict.fromkeys([*resolve(task, "deps"), *export]))
        if (deps, export) != (task.deps, task.export):
            tasks[name] = msgspec.structs.replace(task, deps=deps, export=export)
    return _dependencies_first(root, tasks)


def _resolve(own: Label, text: str, instances: dict[tuple[str, str], list[Label]]) -> list[Label]:
    try:
        wanted = parse_label(text, own.package)
    except ValueError as expected:
        raise ValueError(f"which is not {expected}.{suggest(f'//{text}', _names(instances))}") from None
    known = instances.get((wanted.package, wanted.name))
    if not known:
        raise ValueError(f"which does not exist.{suggest(str(wanted), _names(instances))}")
    found = [label for label in known if label.has_variant(wanted.variant)]
    targets = [wanted.target] if wanted.target else [own.target, None]
    for target in targets:
        if fitting := [label for label in found if (label.target or "host") == (target or "host")]:
            # Those that share the most of our matrix values; with none in common, all of them.
            shared = [len(label.values & own.values) for label in fitting]
            return [label for label, count in zip(fitting, shared, strict=True) if count == max(shared)]
    problem = "does not exist" if wanted.target or not found else f"has no instance for {own.target or 'host'}"
    raise ValueError(f"which {problem}.{suggest(str(wanted), map(str, known))}")


def _on_same_device(task: Task, labels: list[str], tasks: Mapping[str, Task]) -> list[str]:
    own = task.device
    return [label for label in labels if (its := tasks[label].device) and its.name == own.name] if own else []


def _names(instances: dict[tuple[str, str], list[Label]]) -> list[str]:
    return [str(Label(*name)) for name in instances]


def _dependencies_first(root: Path, tasks: dict[str, Task]) -> dict[str, Task]:
    """Otherwise they stay in the order in which they were declared, which is the order of reports."""
    sorter = graphlib.TopologicalSorter({label: task.deps for label, task in tasks.items()})
    try:
        order = list(sorter.static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        problem = f"these tasks depend on each other in a cycle:\n{' -> '.join(cycle)}"
        raise tasks[cycle[-2]].origin.at("deps").error(root, problem) from None
    first_needed = {label: at for at, label in enumerate(tasks)}
    for label in reversed(order):
        for dep in tasks[label].deps:
            first_needed[dep] = min(first_needed[dep], first_needed[label])
    return {label: tasks[label] for label in sorted(order, key=first_needed.__getitem__)}


def _checked(task: Task) -> Label:
    """A declared task has been checked by now, and a plugin's has not."""
    require_types(task)
    if task.kind not in KINDS:
        raise UsageError(f'A plugin\'s task {task.label} has the kind "{task.kind}".{suggest(task.kind, KINDS)}')
    if not task.label.startswith("//") or ":" not in task.label:
        raise UsageError(f'A plugin\'s task "{task.label}" has no label of the form //package:name.')
    return parse_label(task.label)
