"""The model pipeline for one target: fetch, import, compile, verify, measure and pack."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import msgspec

from crossrig.api import ALL_CPUS, Origin, PlanContext, Task
from crossrig_tasks.artifact.archive.tasks import find_prebuilt, pack_task
from crossrig_tasks.artifact.layout import RECORD, Module
from crossrig_tasks.artifact.model_tasks import graph_tasks
from crossrig_tasks.artifact.reference_tasks import reference_tasks
from crossrig_tasks.artifact.runtimes.iree.toolchain import Iree
from crossrig_tasks.artifact.runtimes.toolchain import Compiled
from crossrig_tasks.artifact.suites.expansion import BenchmarkCase, cases, joined
from crossrig_tasks.artifact.verification import device_fields, verification
from crossrig_tasks.benchmark.measure.counting import counting_task
from crossrig_tasks.benchmark.measure.measurement import InferenceSource, Measurement, ModuleSource, as_measurement
from crossrig_tasks.benchmark.measure.profilers import with_profiler
from crossrig_tasks.devices.target import DeviceTarget

_EMULATED_RUNS = 3
"""Emulators are slow, and their times only show gross changes."""
_COUNTED_SECONDS = 0.01
"""Under a count, this is ten million instructions."""


def pipeline_tasks(context: PlanContext, target: DeviceTarget) -> Iterator[Task]:
    by_module: dict[str, list[BenchmarkCase]] = {}
    for case in cases(context, target):
        by_module.setdefault(case.module.compiled_name, []).append(case)
    preparing = _SharedTasks(context, target)
    packed: list[tuple[Module, Compiled]] = []
    served: dict[str, bool] = {}
    for sharing in by_module.values():
        compiled = preparing.compile(sharing)
        for case in sharing:
            served[case.module.device.name] = served.get(case.module.device.name) or compiled is not None
        if compiled is None:
            continue
        source = _source(context, sharing[0].module, compiled)
        for case in sharing:
            runtime = case.toolchain.runtime(context, case.module)
            preparing.add(runtime.tasks if runtime else (), [case])
            yield from _device_tasks(context, case, compiled, runtime, source)
            packed += [] if case.manual or case.counts or case.module.device.spec.manual else [(case.module, compiled)]
        if source:
            yield _statistics_task(context, sharing, source)
    for name in (name for name in context.sections["devices"] if served.get(name) is False):
        problem = f'the archive has no module for "{name}". Declare that device where the archive is made, too.'
        raise Origin().at("devices", name).error(context.root, problem)
    yield from preparing.tasks.values()
    if packed and not context.sections["prebuilt"]:
        yield pack_task(context, target, packed)


class _SharedTasks:
    """The tasks that several benchmarks share. Each is asked for when any of its benchmarks is."""

    def __init__(self, context: PlanContext, target: DeviceTarget) -> None:
        self._context = context
        self._target = target.name
        self.tasks: dict[str, Task] = {}

    def compile(self, sharing: list[BenchmarkCase]) -> Compiled | None:
        context, module, toolchain = self._context, sharing[0].module, sharing[0].toolchain
        if context.sections["prebuilt"]:
            compiled = find_prebuilt(context, toolchain, module)
        else:
            compiled = toolchain.compile(context, module)
            for sized in filter(None, (module.sized.original, module.sized)):
                if sized.reference.label not in self.tasks:
                    self.add([*graph_tasks(context, sized), *reference_tasks(context, sized)], sharing)
        self.add(compiled.tasks if compiled else (), sharing)
        return compiled

    def add(self, tasks: Iterable[Task], sharing: list[BenchmarkCase]) -> None:
        usual = [case for case in sharing if not case.module.device.spec.manual]
        for task in tasks:
            if task.target != self._target:
                # Other targets describe it too, and must do so alike. So it runs only as a dependency.
                self.tasks[task.label] = msgspec.structs.replace(task, manual=True)
                continue
            earlier = self.tasks.get(task.label)
            self.tasks[task.label] = msgspec.structs.replace(
                task,
                manual=(not earlier or earlier.manual) and (task.manual or all(case.manual for case in usual)),
                presets=joined(earlier.presets if earlier else (), *(case.presets for case in usual)),
            )


def _source(context: PlanContext, module: Module, compiled: Compiled) -> ModuleSource | None:
    """None for a toolchain that compiles nothing."""
    product = compiled.product
    if RECORD not in product.beside:
        return None
    own = [task.label for task in compiled.tasks if task.label.partition("+")[2] == product.label.partition("+")[2]]
    steps = () if context.sections["prebuilt"] else tuple(own)
    return ModuleSource(module.compiled_id, module.compiled_name, product.label, product.path, steps)


def _statistics_task(context: PlanContext, sharing: list[BenchmarkCase], source: ModuleSource) -> Task:
    module = sharing[0].module
    usual = [case for case in sharing if not case.module.device.spec.manual]
    task = Task(
        label=module.product("statistics", "").label,
        folder=source.path.rpartition("/")[0],
        kind="benchmark",
        description="report its compile time, sizes and dispatches",
        deps=(source.label,),
        manual=True,
        presets=joined(*(case.statistics for case in usual)),
        origin=module.origin,
    )
    return as_measurement(task, Measurement(source.name, 0, module=source), context)


def _device_tasks(
    context: PlanContext, case: BenchmarkCase, compiled: Compiled, runtime: Compiled | None, source: ModuleSource | None
) -> Iterator[Task]:
    module, toolchain, measuring, sized = case.module, case.toolchain, case.measuring, case.module.sized
    if case.counts:
        measuring = msgspec.structs.replace(measuring, min_time=_COUNTED_SECONDS)
    if module.device.stand_in or case.counts:
        measuring = msgspec.structs.replace(
            measuring, runs=min(measuring.runs, _EMULATED_RUNS), repetitions=1, inferences=None
        )
    fields = device_fields(module, toolchain, compiled, runtime)
    fields["timeout"] = measuring.timeout
    asked: dict[str, Any] = {"manual": case.manual, "presets": case.presets}
    claim = None
    if sized.model.verified:
        claim, verifying = verification(context, module, toolchain, compiled.product, fields, asked)
        fields["deps"] += (claim.label,)
        yield from verifying if case.counts != module else ()
    task = toolchain.sample(context, module, compiled.product, measuring).task(
        f"//models:{module.name}",
        module.result("", "").path,
        kind="benchmark",
        description=f"time {sized.model.huggingface or sized.model_name} at batch {sized.batch}",
        **fields,
        **asked,
    )
    measurement = Measurement(
        module.name,
        measuring.runs,
        sized.batch,
        claim.path if claim else None,
        bool(context.sections["prebuilt"]),
        id=module.id,
        model=sized.model_name,
        module=source,
        duet=case.duet,
        inference=InferenceSource(
            tuple(product.path for product in compiled.products),
            claim.paths[1] if claim else None,
            sized.original.name if sized.original else None,
            measuring.inferences or 0,
            case.left_out,
        ),
    )
    is_local = module.device.spec.transport == "local"
    profiled = partial(with_profiler, context=context, is_local=is_local, toolchain=toolchain, module=module)
    if timed := case.counts:
        counted = msgspec.structs.replace(
            measurement, name=timed.name, id=timed.id, module=None, counts=f"//models:{timed.name}"
        )
        yield from profiled(counting_task(task, counted, context, routed=isinstance(toolchain, Iree)))
        return
    yield from profiled(as_measurement(task, measurement, context))
    trace = module.result("trace", "trace.tracy")
    if case.traces and (command := toolchain.trace(context, module, compiled.product, trace.name)):
        settings = {"kind": "benchmark", "cpus": ALL_CPUS, "cache": False, "manual": True, "presets": case.traces}
        yield trace.task(command, "capture it with Tracy", **fields, **settings)
