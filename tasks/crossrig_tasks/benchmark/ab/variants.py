"""Two sides within the work tree: two variants of each benchmark, or two toolchains."""

from collections.abc import Sequence

import msgspec

from crossrig.api import UsageError, Workspace, parse_label, read_sections, suggest
from crossrig_tasks.benchmark.ab.sides import Match, Side, Sides, comparable
from crossrig_tasks.benchmark.measure.measurement import measurement_of


def match_variants(workspace: Workspace, labels: Sequence[str], base: str, head: str) -> Sides:
    known = set(comparable(workspace, workspace.plan.tasks))
    values = {value for label in known for value in parse_label(label).values}
    for name in (name for name in (base, head) if name not in values):
        raise UsageError(f'No benchmark has the variant or compile config "{name}".{suggest(name, values)}')
    spellings = dict.fromkeys(
        (_swapped(label, value, base), _swapped(label, value, head))
        for label in labels
        for value in (base, head)
        if value in parse_label(label).values
    )
    matches = [Match(*(label if label in known else None for label in pair)) for pair in spellings]
    if not any(all(match) for match in matches):
        raise UsageError(f'None of the selected benchmarks has both the variants "{base}" and "{head}".')
    return Sides(Side(base, workspace), Side(head, workspace), matches)


def match_toolchains(workspace: Workspace, labels: Sequence[str], base: str, head: str) -> Sides:
    """Each compile config that is selected gets a copy for each toolchain, which only this run sees."""
    sections = read_sections(workspace.root, workspace.plugins)
    configs = sections["compile_configs"]
    names = [*workspace.plugins.collect("crossrig_toolchains", "toolchain"), *sections["toolchains"]]
    for name in (name for name in (base, head) if name not in names):
        raise UsageError(f'There is no toolchain "{name}".{suggest(name, names)}')
    # One compiler's flags mean nothing to another.
    akin = {base, "iree", *sections["toolchains"]} if base in ("iree", *sections["toolchains"]) else {base}
    models = (label for label in labels if measurement_of(workspace.plan.tasks[label]).model)
    config_of = {label: (parse_label(label).variant or "").partition(",")[0] for label in models}
    config_of = {label: name for label, name in config_of.items() if configs[name].toolchain in akin}
    copies = {
        name: {
            f"{name}.{toolchain}": msgspec.structs.replace(configs[name], toolchain=toolchain, id=None, ids={})
            for toolchain in (base, head)
        }
        for name in config_of.values()
    }
    suites = {
        name: msgspec.structs.replace(
            suite, compile_configs=tuple(one for own in suite.compile_configs for one in (own, *copies.get(own, ())))
        )
        for name, suite in sections["suites"].items()
        if suite.compile_configs
    }
    amended = {
        "compile_configs": configs | {name: copy for its in copies.values() for name, copy in its.items()},
        "suites": sections["suites"] | suites,
    }
    both = Workspace(workspace.root, workspace.plugins, amended=amended, mode=workspace.mode)
    spellings = (
        [_swapped(label, name, f"{name}.{side}") for side in (base, head)] for label, name in config_of.items()
    )
    matches = [Match(*pair) for pair in spellings if all(label in both.plan.tasks for label in pair)]
    if not matches:
        raise UsageError(f'None of the selected benchmarks is of a model that both "{base}" and "{head}" can compile.')
    return Sides(Side(base, both), Side(head, both), matches)


def _swapped(text: str, old: str, new: str) -> str:
    label = parse_label(text)
    return str(label._replace(variant=",".join(new if one == old else one for one in (label.variant or "").split(","))))
