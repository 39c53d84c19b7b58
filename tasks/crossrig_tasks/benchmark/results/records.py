"""A results file. docs/reference/json.md describes each field."""

import statistics
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import msgspec

from crossrig.api import Environment
from crossrig_tasks.benchmark.formats.sample import Reading, Sample
from crossrig_tasks.benchmark.results.latency import percentiles

SCHEMA = 1
FOLDER = "build/results"
BenchmarkStatus = Literal["ran", "failed", "skipped", "cancelled"]
_Amount = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class Benchmark(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    name: str
    label: str | None = None
    status: BenchmarkStatus
    reason: str | None = None
    verified: bool = False
    verification: str | None = None
    environment: str | None = None
    key: str | None = None
    forwarded: tuple[str, ...] = ()
    model: str | None = None
    batch: _Amount | None = None
    module: str | None = None
    reference: str | None = None
    runs_ns: list[list[float]] = []
    median_ns: float | None = None
    spread: float | None = None
    items_per_second: float | None = None
    peak_memory_bytes: _Amount | None = None
    runs_peak_bytes: list[_Amount] = []
    metrics: dict[str, Reading] = {}
    tools: dict[str, str] = {}
    predicted: str | None = None

    @property
    def is_untimed(self) -> bool:
        """Whether it has only other metrics, and was never meant to have a time."""
        return bool(self.metrics) and not self.runs_ns


class ModuleStatistics(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    name: str
    label: str | None = None
    compile_seconds: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None = None
    file_bytes: _Amount
    vm_bytes: _Amount | None = None
    constant_bytes: _Amount | None = None
    dispatch_bytes: _Amount | None = None
    dispatch_count: _Amount | None = None
    tools: dict[str, str] = {}


class Shard(msgspec.Struct, frozen=True):
    index: int
    count: int


class Results(msgspec.Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    commit: str | None
    dirty: bool = False
    date: str | None = None
    device: str
    device_description: str = ""
    device_fingerprint: str = ""
    experimental: bool = False
    emulated: bool = False
    software: bool = False
    runner: str | None = None
    machine: str | None = None
    environment: str = "unknown"
    environments: Sequence[Environment] = ()
    shard: Shard | None = None
    benchmarks: Sequence[Benchmark]
    modules: Sequence[ModuleStatistics] = ()

    @property
    def file_name(self) -> str:
        kind = "benchmark-results" if self.benchmarks else "compile-statistics"
        shard = f"-{self.shard.index:02}-of-{self.shard.count:02}" if self.shard and self.shard.count > 1 else ""
        return f"{'experimental-' if self.experimental else ''}{kind}-{self.device}{shard}.json"


def own_name(name: str, sample: Sample, batch: int | None) -> str:
    """What a series adds to its task's name. A model's only series adds nothing."""
    return "" if batch and [*sample.series, *sample.errors] == [name] else name


def series_of(entry: Benchmark, samples: Sequence[Sample]) -> Iterator[Benchmark]:
    """An entry for each series of a task's samples. One that reported an error in any has no timing."""
    errors = {name: text for sample in samples for name, text in sample.errors.items()}
    skipped = {name: text for sample in samples for name, text in sample.skipped.items()}
    for name in dict.fromkeys([*samples[0].series, *errors, *skipped]):
        own = own_name(name, samples[0], entry.batch)
        parts = {key: "/".join(filter(None, [getattr(entry, key), own])) for key in ("id", "name")}
        named = msgspec.structs.replace(entry, **parts)
        if name in errors:
            yield msgspec.structs.replace(named, status="failed", reason=errors[name])
            continue
        if name in skipped:
            yield msgspec.structs.replace(named, status="skipped", reason=skipped[name])
            continue
        ran = msgspec.structs.replace(named, status="ran", reason=None) if entry.status == "failed" else named
        metrics = {
            metric: msgspec.structs.replace(
                first,
                values=[sample.series[name].metrics[metric].value for sample in samples],
                exact=all(sample.series[name].metrics[metric].exact for sample in samples),
            )
            for metric, first in samples[0].series[name].metrics.items()
        }
        latencies = [one for sample in samples if sample.inference for one in sample.inference.latencies_ns]
        metrics |= percentiles(latencies, len(latencies)) if entry.model else {}
        ran = msgspec.structs.replace(ran, metrics=metrics, tools=samples[0].tools)
        yield _with_times(ran, name, samples) if samples[0].series[name].times_ns else ran


def _with_times(entry: Benchmark, name: str, samples: Sequence[Sample]) -> Benchmark:
    runs = [sample.series[name].times_ns for sample in samples]
    peaks = [sample.peak_memory_bytes for sample in samples if sample.peak_memory_bytes]
    # Repetitions within a process are not independent, so each process run counts once.
    medians = [statistics.median(run) for run in runs]
    median = statistics.median(medians)
    items = entry.batch or samples[0].series[name].items
    return msgspec.structs.replace(
        entry,
        runs_ns=runs,
        median_ns=median,
        spread=(max(medians) - min(medians)) / 2 / median if len(runs) > 1 else None,
        items_per_second=items * 1e9 / median if items else None,
        peak_memory_bytes=max(peaks, default=None),
        runs_peak_bytes=peaks,
        predicted=samples[0].predictions.get(name),
    )
