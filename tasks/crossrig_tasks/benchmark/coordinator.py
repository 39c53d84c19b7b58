"""Taking the samples of a run's benchmarks, with the machine to itself, and reporting them."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version

from crossrig import Device, machine
from crossrig.errors import Cancelled
from crossrig.git import Commit
from crossrig.running.batch import Batch
from crossrig.running.step import Step
from crossrig.terminal.report import near
from crossrig_tasks.benchmark.google_benchmark import read_google_benchmark
from crossrig_tasks.benchmark.journal import Journal
from crossrig_tasks.benchmark.results import Results, summarise, write_results
from crossrig_tasks.benchmark.samples import BadSample, Sample
from crossrig_tasks.benchmark.table import predictions_table, results_table
from crossrig_tasks.benchmark.task_type import measurement_of
from crossrig_tasks.devices.probing import local_device

MAX_PRINTOUT = 10_000_000


def coordinate(batch: Batch) -> None:
    _Coordinator(batch).perform()


class _Coordinator:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._root = batch.workspace.root
        self._journal = Journal(self._root)
        self._measurements = {step.task.label: measurement_of(step.task) for step in batch.steps}
        prebuilt = any(measurement.prebuilt for measurement in self._measurements.values())
        self._commit = Commit(None, dirty=True) if prebuilt else batch.workspace.git.commit()
        self._seconds = dict.fromkeys(self._measurements, 0.0)
        self._claims: dict[str, str] = {}

    def perform(self) -> None:
        if any(step.outcome is None for step in self._batch.steps):
            with suppress(Cancelled), self._batch.alone():
                self._journal.begin()
                self._take_rounds()
        by_name: dict[str, list[tuple[Device, Step]]] = {}
        here = local_device()
        for step in self._batch.steps:
            if step.outcome is None:
                self._batch.finish(step, step.conclude("cancelled", "the run was interrupted"))
            if device := self._batch.device(step) if step.task.on_device else here:
                by_name.setdefault(device.name, []).append((device, step))
        for found in by_name.values():
            # A device may be unusable for one benchmark, and measured for another.
            device = next((device for device, _ in found if device.fingerprint), found[0][0])
            self._report(device, [step for _, step in found])

    def _take_rounds(self) -> None:
        """Every benchmark once, and then again, so that a machine's slow drift falls on all of them alike."""
        for number in itertools.count(1):
            waiting = [(at, step) for at, step in enumerate(self._batch.steps) if step.outcome is None]
            if not waiting:
                return
            for at, step in waiting:
                self._take(step, number, self._journal.printout(at))

    def _take(self, step: Step, number: int, printout: str) -> None:
        label = step.task.label
        measurement = self._measurements[label]
        attempt = self._batch.sample(step, printout, f"run [{number}/{measurement.runs}]")
        self._seconds[label] += attempt.seconds
        problem = attempt.exit.problem
        if attempt.changed:
            self._commit = Commit(self._commit.id, dirty=True)
            self._batch.events.warn(
                f"{attempt.changed} changed while {label} was measured, so the results are marked dirty. "
                "If the benchmark writes that file, have git ignore it."
            )
        if problem is None:
            try:
                self._journal.add(label, step.key, self._read(label, printout))
            except BadSample as fault:
                problem = f"{fault}; see {near(self._root / printout)}"
        if problem is None and measurement.claim:
            self._claims[label] = (self._root / measurement.claim).read_text("utf-8")
        if problem or number == measurement.runs:
            outcome = step.conclude(
                "failed" if problem else "ran",
                problem,
                exit_code=attempt.exit.code,
                seconds=self._seconds[label],
                log=attempt.log if problem else None,
            )
            self._batch.finish(step, outcome)

    def _read(self, label: str, printout: str) -> Sample:
        path = self._root / printout
        if path.stat().st_size > MAX_PRINTOUT:
            raise BadSample(f"printed more than the limit of {MAX_PRINTOUT // 1_000_000} MB")
        sample = read_google_benchmark(path.read_bytes())
        earlier = self._journal.samples(label)
        if earlier and (odd := sample.series.keys() ^ earlier[0].series.keys()):
            raise BadSample(f"timed {min(odd)} in some runs and not in others")
        return sample

    def _report(self, device: Device, steps: Sequence[Step]) -> None:
        benchmarks = [
            benchmark
            for step in steps
            if (outcome := step.outcome) and (label := outcome.label)
            for benchmark in summarise(
                outcome, self._measurements[label], self._journal.samples(label), self._claims.get(label)
            )
        ]
        if not any(benchmark.runs_ns or benchmark.status == "failed" for benchmark in benchmarks):
            return  # There is nothing to say, so the last results stay.
        environments = [step.environment for step in steps if step.environment]
        foreign = not device.emulated and any(environment.emulated for environment in environments)
        results = Results(
            commit=self._commit.id,
            dirty=self._commit.dirty,
            date=datetime.now(UTC).isoformat(timespec="seconds"),
            device=f"emulator-{device.name}" if foreign else device.name,
            device_description=device.description,
            device_fingerprint=device.fingerprint,
            emulated=device.emulated or foreign,
            software=device.software,
            environment=", ".join(sorted({environment.description for environment in environments})) or "none",
            environments=self._batch.environments,
            runner=version("crossrig"),
            machine=machine.description(),
            benchmarks=benchmarks,
        )
        path = write_results(self._root, results)
        self._batch.events.emit(results_table(results, near(path)))
        if contests := predictions_table(results):
            self._batch.events.emit(contests)
