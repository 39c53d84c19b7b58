"""From suites to one target's benchmarks: groups, times configs, times the devices that match."""

import fnmatch
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from crossrig.api import Origin, PlanContext
from crossrig_tasks.artifact.layout import DECODER, Module, SizedModel
from crossrig_tasks.artifact.runtimes.single_program import SingleProgramToolchain
from crossrig_tasks.artifact.runtimes.toolchain import Toolchain, can_read, toolchain_of
from crossrig_tasks.artifact.sections import Suite
from crossrig_tasks.artifact.suites.groups import members
from crossrig_tasks.benchmark.measure.settings import Measuring
from crossrig_tasks.benchmark.results.metrics import INSTRUCTIONS
from crossrig_tasks.devices.target import DeviceTarget


class BenchmarkCase(NamedTuple):
    """A benchmark, with all that the suites that hold it say."""

    module: Module
    toolchain: Toolchain
    measuring: Measuring
    manual: bool
    presets: tuple[str, ...]
    statistics: tuple[str, ...]
    traces: tuple[str, ...]
    duet: bool = False
    counts: Module | None = None
    """If it counts instructions, the module whose time they stand for."""
    left_out: tuple[str, ...] = ()
    """Why its model is not measured with some pairs of configs."""

    def joined(self, later: "BenchmarkCase") -> "BenchmarkCase":
        return (later if self.manual and not later.manual else self)._replace(
            presets=joined(self.presets, later.presets),
            statistics=joined(self.statistics, later.statistics),
            traces=joined(self.traces, later.traces),
            duet=self.duet or later.duet,
        )


def joined(*names: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted(set().union(*names)))


def cases(context: PlanContext, target: DeviceTarget) -> list[BenchmarkCase]:
    found: dict[object, BenchmarkCase] = {}
    suites: dict[str, Suite] = context.sections["suites"] or {"": Suite()}
    for name, suite in suites.items():
        if not _is_for(target, suite):
            continue
        own = list(_expand(context, target, suite, members(context, suite.groups)))
        if suite.targets and not own:
            problem = f'the suite "{name}" is empty on {target.name}: its models, configs and devices do not fit.'
            raise Origin().at("suites", name, "targets").error(context.root, problem)
        for case in own:
            key = (case.module.name, case.counts and case.counts.name)
            found[key] = found[key].joined(case) if key in found else case
    return list(found.values())


def _expand(
    context: PlanContext, target: DeviceTarget, suite: Suite, models: Sequence[SizedModel]
) -> Iterator[BenchmarkCase]:
    models = [sized for sized in models if _is_for(target, sized.model)]
    configs = _chosen(context.sections["compile_configs"], suite.compile_configs)
    declared = _chosen(context.sections["run_configs"], suite.run_configs)
    runs = [one for name, run in declared for one in run.swept(name).items()]
    placings = [
        (backend, device, run_name, run)
        for device in (target.inventory(context.sections) if models else ())
        if any(fnmatch.filter(device.entry().names, pattern) for pattern in suite.devices)
        for backend in target.backends(device)
        for run_name, run in runs
        if run.fits(backend.driver)
    ]
    measuring = suite.measuring.over(context.sections["measuring"])
    presets = (joined(suite.presets), joined(suite.statistics), joined(suite.traces))
    for sized in models:
        modules = (
            Module(sized, name, config, target, *placing)
            for (name, config), placing in itertools.product(configs, placings)
            if _is_for(target, config)
        )
        supported, left_out = _supported(context, modules)
        for module, toolchain in supported:
            asked = (True, (), (), ()) if module.on_request else (suite.manual, *presets)
            yield (case := BenchmarkCase(module, toolchain, measuring, *asked, suite.duet, left_out=left_out))
            is_counted = INSTRUCTIONS in measuring.record and sized.graph_format != DECODER
            backend = target.counted_backend(module.device, module.backend) if is_counted else None
            if backend and not context.sections["prebuilt"]:
                counted = msgspec.structs.replace(module, backend=backend)
                yield case._replace(module=counted, statistics=(), traces=(), counts=module)


def _supported(
    context: PlanContext, modules: Iterable[Module]
) -> tuple[list[tuple[Module, Toolchain]], tuple[str, ...]]:
    """Those of one model that can run, and why a runtime that reads the model cannot run others."""
    supported, refused = [], {}
    for module in modules:
        if not can_read(toolchain := toolchain_of(context, module), module):
            continue
        if toolchain.supports(module):
            supported.append((module, toolchain))
        elif isinstance(toolchain, SingleProgramToolchain) and toolchain.takes(module):
            for key in toolchain.unsupported(module)[:1]:
                problem = f'{module.config.toolchain} cannot honour the "{key}" of the run config "{module.run_name}".'
                refused[problem] = Origin().at("run_configs", module.run_name, key)
    for problem, origin in () if supported else refused.items():
        raise origin.error(context.root, problem)
    return supported, tuple(refused)


def _chosen(entries: Mapping[str, Any], names: Sequence[str] | None) -> list[tuple[str, Any]]:
    return [(name, entries[name]) for name in dict.fromkeys(names or entries)]


def _is_for(target: DeviceTarget, entry: Any) -> bool:
    return target.name in (entry.targets or [target.name])
