"""Reading the results and compile-statistics files of IREE's former benchmark suite."""

import json
import re
from collections.abc import Callable
from typing import Any

import msgspec

from crossrig_tasks.benchmark.formats.google_benchmark import read_google_benchmark
from crossrig_tasks.benchmark.formats.rows import Row, sample_of
from crossrig_tasks.benchmark.formats.sample import BadSample, Sample, warnings_of
from crossrig_tasks.benchmark.results.records import Benchmark, ModuleStatistics, Results, series_of


class _Device(msgspec.Struct):
    model: str = ""
    cpu_uarch: str | None = None
    gpu_name: str = "Unknown"


class _Info(msgspec.Struct):
    name: str
    run_config_id: str
    model_name: str | None = None
    model_tags: list[str] = []
    device_info: _Device = msgspec.field(default_factory=_Device)


class _Latency(msgspec.Struct):
    median: float | None
    unit: str


class _Metrics(msgspec.Struct):
    real_time: _Latency
    raw_data: dict[str, Any] = {}


class _Run(msgspec.Struct):
    info: _Info
    metrics: _Metrics


class _Runs(msgspec.Struct):
    commit: str
    benchmarks: list[_Run]


class _Compilation(msgspec.Struct):
    name: str
    gen_config_id: str


class _Sizes(msgspec.Struct):
    file_bytes: int
    vm_component_bytes: int
    const_component_bytes: int
    total_dispatch_component_bytes: int


class _Module(msgspec.Struct):
    compilation_info: _Compilation
    module_component_sizes: _Sizes
    compilation_time_ms: float
    ir_stats: dict[str, int] = {}


class _Modules(msgspec.Struct):
    commit: str
    compilation_statistics: list[_Module]


def convert_results(content: object, warn: Callable[[str], None]) -> Results:
    file = msgspec.convert(content, _Runs)
    devices = {found[1] for run in file.benchmarks if (found := re.search(r" @ (\w[\w.-]*)", run.info.name))}
    if len(devices) > 1:
        raise BadSample(f"holds results of several devices: {', '.join(sorted(devices))}")
    device, first = devices.pop() if devices else "unknown", file.benchmarks[0]
    facts = msgspec.structs.astuple(first.info.device_info)
    samples = [_sample(run) for run in file.benchmarks]
    if not any(sample.series for sample in samples):
        raise BadSample(f"holds no timings: {first.info.name}: {next(iter(samples[0].errors.values()))}")
    for run, sample in zip(file.benchmarks, samples, strict=True):
        for text in warnings_of(sample):
            warn(f"{run.info.name} {text.lstrip()}")
    return Results(
        commit=file.commit,
        device=device,
        device_description=", ".join(fact for fact in facts if fact and fact != "Unknown"),
        emulated=device.startswith("emulator-"),
        benchmarks=[entry for entries in map(_entries, file.benchmarks, samples) for entry in entries],
    )


def convert_statistics(content: object) -> Results:
    file = msgspec.convert(content, _Modules)
    modules = [
        ModuleStatistics(
            id=module.compilation_info.gen_config_id,
            name=module.compilation_info.name,
            compile_seconds=module.compilation_time_ms / 1000,
            file_bytes=module.module_component_sizes.file_bytes,
            vm_bytes=module.module_component_sizes.vm_component_bytes,
            constant_bytes=module.module_component_sizes.const_component_bytes,
            dispatch_bytes=module.module_component_sizes.total_dispatch_component_bytes,
            # It wrote -1 for a count that it could not find.
            dispatch_count=count if (count := module.ir_stats.get("stream_dispatch_count", -1)) >= 0 else None,
        )
        for module in file.compilation_statistics
    ]
    return Results(commit=file.commit, device="unknown", benchmarks=[], modules=modules)


def _sample(run: _Run) -> Sample:
    latency = run.metrics.real_time
    try:
        if run.metrics.raw_data:
            return read_google_benchmark(json.dumps(run.metrics.raw_data).encode())
        return sample_of([Row("the median", [latency.median], latency.unit)])
    except BadSample as fault:
        return Sample({}, errors={"": str(fault)})


def _entries(run: _Run, sample: Sample) -> list[Benchmark]:
    info = run.info
    batch = next((int(found[1]) for tag in info.model_tags if (found := re.fullmatch(r"batch-(\d{1,9})", tag))), 1)
    entry = Benchmark(id=info.run_config_id, name=info.name, status="ran", model=info.model_name, batch=batch)
    return list(series_of(entry, [sample]))
