"""The results file: `build/results/benchmark-results-<device>.json`. docs/benchmarks.md describes each field."""

import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from crossrig.environments.environment import Environment
from crossrig.files.atomic import make_ignored_folder, write_json
from crossrig.running.events import Outcome
from crossrig_tasks.benchmark.samples import Sample
from crossrig_tasks.benchmark.task_type import Measurement

SCHEMA = 1
FOLDER = "build/results"


class Benchmark(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    name: str
    label: str
    status: Literal["ran", "failed", "skipped", "cancelled"]
    reason: str | None = None
    verified: bool = False
    verification: str | None = None
    environment: str | None
    key: str | None
    forwarded: tuple[str, ...]
    runs_ns: list[list[float]] = []
    median_ns: float | None = None
    spread: float | None = None
    items_per_second: float | None = None
    peak_memory_bytes: int | None = None
    tools: dict[str, str] = {}
    predicted: str | None = None


class Results(msgspec.Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    commit: str | None
    dirty: bool
    date: str
    device: str
    device_description: str
    device_fingerprint: str
    emulated: bool
    software: bool = False
    runner: str
    machine: str
    environment: str
    environments: Sequence[Environment]
    benchmarks: Sequence[Benchmark]


def summarise(
    outcome: Outcome, measurement: Measurement, samples: Sequence[Sample], verification: str | None
) -> Iterator[Benchmark]:
    """One task's entries. A task that failed, or whose verification did, has one entry and no timing."""
    entry = Benchmark(
        id=outcome.label,
        name=measurement.name,
        label=outcome.label,
        status="failed" if outcome.status == "blocked" else "ran" if outcome.status == "cached" else outcome.status,
        reason=outcome.reason,
        environment=outcome.environment,
        key=outcome.key,
        forwarded=outcome.forwarded,
    )
    if entry.status == "failed" or not samples:
        yield entry
        return
    peaks = [sample.peak_memory_bytes for sample in samples if sample.peak_memory_bytes]
    for name, first in samples[0].series.items():
        runs = [sample.series[name].times_ns for sample in samples]
        # Repetitions within a process are not independent, so each process run counts once.
        medians = [statistics.median(run) for run in runs]
        median = statistics.median(medians)
        items = measurement.items or first.items
        suffix = "" if measurement.items and len(samples[0].series) == 1 else f"/{name}"
        yield msgspec.structs.replace(
            entry,
            id=entry.id + suffix,
            name=entry.name + suffix,
            verified=verification is not None,
            verification=verification,
            runs_ns=runs,
            median_ns=median,
            spread=(max(medians) - min(medians)) / 2 / median if len(runs) > 1 else None,
            items_per_second=items * 1e9 / median if items else None,
            peak_memory_bytes=max(peaks, default=None),
            tools=samples[0].tools,
            predicted=samples[0].predictions.get(name),
        )


def write_results(root: Path, results: Results) -> Path:
    path = root / FOLDER / f"benchmark-results-{results.device}.json"
    make_ignored_folder(path.parent)
    write_json(path, results)
    return path
