"""Taking the samples of a run's benchmarks, with the machine to itself."""

from contextlib import suppress

from crossrig.api import Attempt, Batch, Cancelled, Status, Step, format_count
from crossrig_tasks.benchmark.measure.journal import Journal
from crossrig_tasks.benchmark.measure.measurement import measurement_of
from crossrig_tasks.benchmark.measure.progress import SamplingProgress
from crossrig_tasks.benchmark.measure.results_writer import ResultsWriter
from crossrig_tasks.benchmark.measure.sampler import take_sample


def coordinate(batch: Batch) -> None:
    _Coordinator(batch).perform()


class _Coordinator:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._journal = Journal(batch.workspace.root)
        self._reporter = ResultsWriter(batch)
        self._runs = {step.task.label: measurement_of(step.task).runs for step in batch.steps}
        self._seconds = dict.fromkeys(self._runs, 0.0)

    def perform(self) -> None:
        batch = self._batch
        for step in self._waiting():
            if not self._runs[step.task.label]:
                batch.finish(step, step.conclude(Status.RAN))
        if self._waiting():
            with suppress(Cancelled), batch.alone():
                self._begin()
                self._take_rounds()
        for step in self._waiting():
            batch.finish(step, step.conclude(Status.CANCELLED, "the run was interrupted"))
        self._reporter.report(self._journal)
        if any(step.outcome and step.outcome.status == Status.CANCELLED and self._taken(step) for step in batch.steps):
            batch.events.note("To keep these samples and take the rest, run it again with --resume.")

    def _waiting(self) -> list[Step]:
        return [step for step in self._batch.steps if step.outcome is None]

    def _taken(self, step: Step) -> int:
        return len(self._journal.samples(step.task.label))

    def _begin(self) -> None:
        self._journal.begin({step.task.label: step.key for step in self._waiting()} if self._batch.resume else {})
        if self._batch.resume:
            self._batch.events.note(f"Resuming with {format_count(sum(map(self._taken, self._waiting())), 'sample')}.")
        for step in self._waiting():
            if self._taken(step) >= self._runs[step.task.label]:
                self._finish(step, None, None)

    def _take_rounds(self) -> None:
        """Every benchmark once, and then again, so that a machine's slow drift falls on all of them alike."""
        wanted = {step.task.label: self._runs[step.task.label] - self._taken(step) for step in self._waiting()}
        progress = SamplingProgress(wanted, self._batch.events.note)
        places = {label: at for at, label in enumerate(self._runs)}
        while waiting := self._waiting():
            fewest = min(map(self._taken, waiting))
            for step in [step for step in waiting if self._taken(step) == fewest]:
                label = step.task.label
                detail = f"run {fewest + 1} of {self._runs[label]}; {progress}"
                first = next(iter(self._journal.samples(label)), None)
                taken = take_sample(self._batch, step, self._journal.stdout_file(places[label]), detail, first)
                self._journal.add(label, step.key, taken.sample)
                self._seconds[label] += taken.attempt.seconds
                if taken.attempt.changed:
                    self._reporter.mark_dirty(label, taken.attempt.changed)
                if not (taken.sample and taken.sample.may_vary) or fewest + 1 == self._runs[label]:
                    self._finish(step, taken.problem, taken.attempt)
                progress.took(label, taken.attempt.seconds, ended=step.outcome is not None)

    def _finish(self, step: Step, problem: str | None, last: Attempt | None) -> None:
        label = step.task.label
        errors = (error for sample in self._journal.samples(label) for error in sample.errors.items())
        problem = problem or next((f"reported an error in {name}: {text}" for name, text in errors), None)
        outcome = step.conclude(
            Status.FAILED if problem else Status.RAN,
            problem,
            exit_code=last.exit.code if last else None,
            seconds=self._seconds[label],
            log=last.log if last and problem else None,
        )
        self._batch.finish(step, outcome)
