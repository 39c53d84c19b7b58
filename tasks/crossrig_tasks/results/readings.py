"""A results file as numbers, each with the series that it belongs to."""

from collections.abc import Iterator
from typing import NamedTuple

from crossrig_tasks.results.records import Benchmark, ModuleStatistics, Results

EXACT = ("file_bytes", "dispatch_bytes", "constant_bytes", "vm_bytes", "dispatch_count")
SeriesKey = tuple[str, str, str]


class Reading(NamedTuple):
    metric: str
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


def readings(results: Results) -> Iterator[Reading]:
    for benchmark in results.benchmarks:
        yield Reading("time", benchmark.median_ns if benchmark.status != "failed" else None, benchmark, results)
        if benchmark.peak_memory_bytes:
            yield Reading("peak_memory_bytes", benchmark.peak_memory_bytes, benchmark, results)
    for module in results.modules:
        for metric in EXACT:
            if (value := getattr(module, metric)) is not None:
                yield Reading(metric, value, module, results)
        if module.compile_seconds:
            yield Reading("compile_time", module.compile_seconds * 1e9, module, results)
