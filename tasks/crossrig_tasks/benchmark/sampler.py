"""Taking one sample of a benchmark, and reading it."""

from typing import NamedTuple

from crossrig.running.batch import Batch
from crossrig.running.execution import Attempt
from crossrig.running.step import Step
from crossrig.terminal.report import near
from crossrig_tasks.benchmark.formats import READERS
from crossrig_tasks.benchmark.measurement import measurement_of
from crossrig_tasks.benchmark.samples import BadSample, Sample

MAX_PRINTOUT = 100_000_000
REPORT = "CROSSRIG_BENCHMARK_JSON"
"""Names a file that a benchmark may write in place of printing."""


class Taken(NamedTuple):
    attempt: Attempt
    sample: Sample | None
    problem: str | None


def take_sample(batch: Batch, step: Step, printout: str, detail: str, first: Sample | None) -> Taken:
    """`printout` is a file for it to print to, relative to the root. It must time what `first` did."""
    root, report = batch.workspace.root, f"{printout}.report"
    (root / report).unlink(missing_ok=True)
    attempt = batch.sample(step, printout, detail, {REPORT: report})
    if attempt.exit.problem:
        return Taken(attempt, None, attempt.exit.problem)
    form = measurement_of(step.task).format
    path = root / (report if form != "time" and (root / report).exists() else printout)
    try:
        if path.stat().st_size > MAX_PRINTOUT:
            raise BadSample(f"printed more than the limit of {MAX_PRINTOUT // 1_000_000} MB")
        sample = READERS[form](path.read_bytes())
        if first and (odd := {*sample.series, *sample.errors} ^ {*first.series, *first.errors}):
            raise BadSample(f"timed {min(odd)} in some runs and not in others")
    except BadSample as fault:
        return Taken(attempt, None, str(fault) if batch.temporary else f"{fault}; see {near(path)}")
    return Taken(attempt, sample, None)
