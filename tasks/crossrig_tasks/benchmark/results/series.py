"""A results file as numbers, each with the series that it belongs to."""

from collections.abc import Iterator
from typing import NamedTuple

from crossrig_tasks.benchmark.formats.sample import Reading
from crossrig_tasks.benchmark.results.metrics import COMPILE_TIME, OF_MODULES, PEAK_MEMORY, TIME, unit_of
from crossrig_tasks.benchmark.results.records import Benchmark, ModuleStatistics, Results

SeriesKey = tuple[str, str, str]
"""An id, a metric and a device."""


class DataPoint(NamedTuple):
    metric: str
    value: float | None
    """None for a benchmark that has no timing."""
    entry: Benchmark | ModuleStatistics
    results: Results

    @property
    def device(self) -> str | None:
        return self.results.device if isinstance(self.entry, Benchmark) else None

    @property
    def is_of_a_module(self) -> bool:
        return not isinstance(self.entry, Benchmark)

    @property
    def is_listed(self) -> bool:
        """Whether it is among its entry's `metrics`, and not in a field of its own."""
        return isinstance(self.entry, Benchmark) and self.metric in self.entry.metrics

    @property
    def reading(self) -> Reading:
        """With the value of each sample, where those were kept. It must have a value."""
        entry, values = self.entry, [self.value or 0]
        if not isinstance(entry, Benchmark):
            return Reading(values, unit_of(self.metric), exact=self.metric in OF_MODULES)
        if self.metric == PEAK_MEMORY:
            values = [*entry.runs_peak_bytes] or values
        return entry.metrics.get(self.metric) or Reading(values, unit_of(self.metric))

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
        if not benchmark.is_untimed:
            yield DataPoint(TIME, benchmark.median_ns if benchmark.status != "failed" else None, benchmark, results)
        if benchmark.peak_memory_bytes and PEAK_MEMORY not in benchmark.metrics:
            yield DataPoint(PEAK_MEMORY, benchmark.peak_memory_bytes, benchmark, results)
        for metric, reading in benchmark.metrics.items():
            yield DataPoint(metric, reading.value, benchmark, results)
    for module in results.modules:
        for metric in OF_MODULES:
            if (value := getattr(module, metric)) is not None:
                yield DataPoint(metric, value, module, results)
        if module.compile_seconds:
            yield DataPoint(COMPILE_TIME, module.compile_seconds * 1e9, module, results)


def covers(entry: str, series: str) -> bool:
    """Whether an id is that of a series, or of its task. A task that fails has one entry for all its series."""
    return series == entry or series.startswith(f"{entry}/")
