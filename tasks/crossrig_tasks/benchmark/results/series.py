"""A results file as numbers, each with the series that it belongs to."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from crossrig_tasks.benchmark.results.records import Benchmark, ModuleStatistics, Results

ExactMetric = Literal["file_bytes", "dispatch_bytes", "constant_bytes", "vm_bytes", "dispatch_count"]
Metric = Literal["time", "peak_memory_bytes", "compile_time", ExactMetric]
EXACT: tuple[ExactMetric, ...] = get_args(ExactMetric)
SeriesKey = tuple[str, Metric, str]


class DataPoint(NamedTuple):
    metric: Metric
    value: float | None
    """None for a benchmark that has no timing."""
    entry: Benchmark | ModuleStatistics
    results: Results

    @property
    def device(self) -> str | None:
        return self.results.device if isinstance(self.entry, Benchmark) else None

    @property
    def key(self) -> SeriesKey:
        """A model's id has its device's id in it, and so outlasts the device's name."""
        named = isinstance(self.entry, Benchmark) and not self.entry.model
        return self.entry.id, self.metric, self.results.device if named else ""

    @property
    def machine(self) -> tuple[str, bool]:
        return self.results.device_fingerprint or self.results.device_description, self.results.emulated

    @property
    def environment(self) -> str:
        own = self.entry.environment if isinstance(self.entry, Benchmark) else None
        return own or self.results.environment


def data_points(results: Results) -> Iterator[DataPoint]:
    for benchmark in results.benchmarks:
        yield DataPoint("time", benchmark.median_ns if benchmark.status != "failed" else None, benchmark, results)
        if benchmark.peak_memory_bytes:
            yield DataPoint("peak_memory_bytes", benchmark.peak_memory_bytes, benchmark, results)
    for module in results.modules:
        for metric in EXACT:
            if (value := getattr(module, metric)) is not None:
                yield DataPoint(metric, value, module, results)
        if module.compile_seconds:
            yield DataPoint("compile_time", module.compile_seconds * 1e9, module, results)
