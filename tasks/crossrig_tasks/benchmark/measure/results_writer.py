"""From a run's measurements to its results files and tables."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version

import msgspec

from crossrig.api import (
    Batch,
    Commit,
    Device,
    Status,
    Step,
    local_device,
    machine,
    make_ignored_folder,
    relative_to_cwd,
    write_json,
)
from crossrig_tasks.benchmark.formats.sample import Reading, Sample
from crossrig_tasks.benchmark.measure.journal import Journal
from crossrig_tasks.benchmark.measure.measurement import Measurement, builds_of, measurement_of
from crossrig_tasks.benchmark.measure.module_statistics import module_statistics
from crossrig_tasks.benchmark.results.metrics import BUILD_TIME, NANOSECONDS
from crossrig_tasks.benchmark.results.records import (
    FOLDER,
    Benchmark,
    BenchmarkStatus,
    Results,
    Shard,
    series_of,
)
from crossrig_tasks.benchmark.results.table import tables

_STATUSES: dict[Status, BenchmarkStatus] = {
    Status.RAN: "ran",
    Status.CACHED: "ran",
    Status.FAILED: "failed",
    Status.BLOCKED: "failed",
    Status.SKIPPED: "skipped",
    Status.CANCELLED: "cancelled",
}


class ResultsWriter:
    """Made before anything is measured, when the outputs of the dependencies are known to be in place."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._root = batch.workspace.root
        self._measurements = {step.task.label: measurement_of(step.task) for step in batch.steps}
        prebuilt = any(measurement.prebuilt for measurement in self._measurements.values())
        self._commit = Commit(None, dirty=True) if prebuilt else batch.workspace.commit()
        ready = {step.task.label: self._measurements[step.task.label] for step in batch.steps if not step.outcome}
        self._claims = {label: self._claim(measurement) for label, measurement in ready.items()}
        self._modules = {
            label: module_statistics(batch, found.module) for label, found in ready.items() if found.module
        }

    def mark_dirty(self, label: str, changed: str) -> None:
        self._commit = Commit(self._commit.id, dirty=True)
        self._batch.events.warn(
            f"{changed} changed while {label} was measured, so the results are marked dirty. "
            "If the benchmark writes that file, have git ignore it."
        )

    def report(self, journal: Journal) -> None:
        models = (one.inference for one in self._measurements.values() if one.inference)
        for reason in dict.fromkeys(reason for model in models for reason in model.left_out):
            self._batch.events.note(f"Left out: {reason}")
        on_devices: dict[str, list[tuple[Device, Step]]] = {}
        by_target: dict[str, list[Step]] = {}
        here = local_device()
        for step in self._batch.steps:
            if not self._measurements[step.task.label].runs:
                by_target.setdefault(step.task.target, []).append(step)
            elif device := self._batch.device(step) if step.task.on_device else step.worker or here:
                on_devices.setdefault(device.name, []).append((device, step))
        for target, steps in by_target.items():
            if (results := self._results(msgspec.structs.replace(here, name=target), steps, [])).modules:
                self._write(results)
        for found in on_devices.values():
            # A device may be unusable for one benchmark, and measured for another.
            device = next((device for device, _ in found if device.fingerprint), found[0][0])
            steps = [step for _, step in found]
            benchmarks = [one for step in steps for one in self._entries(step, journal.samples(step.task.label))]
            # With nothing to say, the last results stay.
            if any(one.runs_ns or one.metrics or one.status == "failed" for one in benchmarks):
                self._write(self._results(device, steps, benchmarks))

    def _claim(self, measurement: Measurement) -> str | None:
        if measurement.claim:
            return (self._root / measurement.claim).read_text("utf-8")
        return measurement.checked_by and f"{measurement.checked_by} has passed"

    def _entries(self, step: Step, samples: Sequence[Sample]) -> Iterator[Benchmark]:
        """A task that failed, or whose verification did, has one entry and no timing."""
        outcome, measurement = step.outcome or step.conclude(Status.CANCELLED), self._measurements[step.task.label]
        entry = Benchmark(
            id=measurement.id or outcome.label,
            name=measurement.name,
            label=outcome.label,
            status=_STATUSES[outcome.status],
            reason=outcome.reason,
            environment=outcome.environment,
            key=outcome.key,
            forwarded=outcome.forwarded,
            model=measurement.model,
            batch=measurement.items,
            module=measurement.module.id if measurement.module else None,
            reference=measurement.inference.reference if measurement.inference else None,
        )
        if samples:
            claim = self._claims.get(outcome.label)
            yield from series_of(msgspec.structs.replace(entry, verified=bool(claim), verification=claim), samples)
        else:
            yield entry
        builds = builds_of(step.task, self._batch.workspace.plan.tasks) if measurement.records_build_time else ()
        if samples and (seconds := sum(filter(None, map(self._batch.seconds, builds)))):
            metrics = {BUILD_TIME: Reading([seconds * 1e9], NANOSECONDS)}
            yield msgspec.structs.replace(
                entry, id=f"{entry.id}+{BUILD_TIME}", status="ran", reason=None, metrics=metrics
            )

    def _results(self, device: Device, steps: Sequence[Step], benchmarks: Sequence[Benchmark]) -> Results:
        environments = [step.environment for step in steps if step.environment]
        foreign = not device.emulated and any(environment.emulated for environment in environments)
        shards = [Shard(*self._batch.shards[step.task.label]) for step in steps if self._batch.shards]
        modules = (self._modules[step.task.label] for step in steps if step.task.label in self._modules)
        return Results(
            commit=self._commit.id,
            dirty=self._commit.dirty,
            date=datetime.now(UTC).isoformat(timespec="seconds"),
            device=f"emulator-{device.name}" if foreign else device.name,
            device_description=device.description,
            device_fingerprint=device.fingerprint,
            experimental=any(step.task.device.experimental for step in steps if step.task.device),
            emulated=device.emulated or foreign,
            software=device.software,
            environment=", ".join(sorted({environment.description for environment in environments})) or "none",
            environments=self._batch.environments,
            runner=version("crossrig"),
            machine=next((step.worker.description for step in steps if step.worker), machine.description()),
            shard=max(shards, key=lambda shard: shard.count, default=None),
            benchmarks=benchmarks,
            modules=list({module.id: module for module in modules}.values()),
        )

    def _write(self, results: Results) -> None:
        path = self._root / FOLDER / results.file_name
        make_ignored_folder(path.parent)
        write_json(path, results)
        for table in tables(results, relative_to_cwd(path)):
            self._batch.events.emit(table)
