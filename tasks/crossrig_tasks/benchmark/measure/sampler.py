"""Taking one sample of a benchmark, and reading it."""

from typing import NamedTuple

from crossrig.api import Attempt, Batch, Step, relative_to_cwd
from crossrig_tasks.benchmark.formats.result_format import result_formats
from crossrig_tasks.benchmark.formats.sample import BadSample, Sample
from crossrig_tasks.benchmark.measure.measurement import measurement_of

MAX_BYTES = 100_000_000
REPORT = "CROSSRIG_BENCHMARK_JSON"
"""Names a file that a benchmark may write in place of printing."""


class SampleAttempt(NamedTuple):
    attempt: Attempt
    sample: Sample | None
    problem: str | None


def take_sample(batch: Batch, step: Step, stdout_file: str, detail: str, first: Sample | None) -> SampleAttempt:
    """`stdout_file` is a file for it to print to, relative to the root. It must time what `first` did."""
    root, report = batch.workspace.root, f"{stdout_file}.report"
    (root / report).unlink(missing_ok=True)
    attempt = batch.sample(step, stdout_file, detail, {REPORT: report})
    if attempt.exit.problem:
        return SampleAttempt(attempt, None, attempt.exit.problem)
    result_format = result_formats(batch.workspace.plugins)[measurement_of(step.task).format]
    path = root / (report if result_format.name != "time" and (root / report).exists() else stdout_file)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadSample(f"printed more than the limit of {MAX_BYTES // 1_000_000} MB")
        sample = result_format.parse(path.read_bytes())
        if first and (odd := {*sample.series, *sample.errors} ^ {*first.series, *first.errors}):
            raise BadSample(f"timed {min(odd)} in some runs and not in others")
    except BadSample as fault:
        return SampleAttempt(attempt, None, str(fault) if batch.temporary else f"{fault}; see {relative_to_cwd(path)}")
    return SampleAttempt(attempt, sample, None)
