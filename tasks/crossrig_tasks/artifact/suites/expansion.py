"""From suites to one target's benchmarks: groups, times configs, times the devices that match."""

import fnmatch
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from crossrig.api import Origin, PlanContext
from crossrig_tasks.artifact.layout import Module, SizedModel
from crossrig_tasks.artifact.runtimes.toolchain import Toolchain, toolchain_of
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
    runs = _chosen(context.sections["run_configs"], suite.run_configs)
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
    for sized, (name, config), placing in itertools.product(models, configs, placings):
        module = Module(sized, name, config, target, *placing)
        if _is_for(target, config) and (toolchain := toolchain_of(context, module)).supports(module):
            if module.on_request:
                case = BenchmarkCase(module, toolchain, measuring, True, (), (), (), suite.duet)
            else:
                case = BenchmarkCase(module, toolchain, measuring, suite.manual, *presets, suite.duet)
            yield case
            backend = (
                target.counted_backend(module.device, module.backend) if INSTRUCTIONS in measuring.record else None
            )
            if backend and not context.sections["prebuilt"]:
                counted = msgspec.structs.replace(module, backend=backend)
                yield case._replace(module=counted, statistics=(), traces=(), counts=module)


def _chosen(entries: Mapping[str, Any], names: Sequence[str] | None) -> list[tuple[str, Any]]:
    return [(name, entries[name]) for name in dict.fromkeys(names or entries)]


def _is_for(target: DeviceTarget, entry: Any) -> bool:
    return target.name in (entry.targets or [target.name])
