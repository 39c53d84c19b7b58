"""Taking one sample of a benchmark, and reading it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from crossrig.api import Attempt, Batch, Step, all_variables, read_at_most, relative_to_cwd
from crossrig_tasks.benchmark.formats.google_benchmark import GOOGLE_BENCHMARK, OUT, overwritten
from crossrig_tasks.benchmark.formats.result_format import Formats, ResultFormat, recognize, result_formats
from crossrig_tasks.benchmark.formats.sample import BadSample, Sample, Series, warnings_of
from crossrig_tasks.benchmark.measure.measurement import NO_FORMAT, measurement_of
from crossrig_tasks.benchmark.measure.sample_metrics import with_metrics
from crossrig_tasks.program_api.measuring.usage import USAGE, Usage

MAX_BYTES = 100_000_000
REPORT = "CROSSRIG_BENCHMARK_JSON"
"""Names a file that a benchmark may write in place of printing."""


class SampleAttempt(NamedTuple):
    attempt: Attempt
    sample: Sample | None
    problem: str | None
    usage: Usage | None = None


def format_of(batch: Batch, step: Step) -> ResultFormat | None:
    name = measurement_of(step.task).format
    return None if name == NO_FORMAT else result_formats(batch.workspace.plugins)[name]


def take_sample(
    batch: Batch,
    step: Step,
    stdout_file: str,
    detail: str,
    first: Sample | None,
    more_files: Mapping[str, str] = {},
    *,
    quiet: bool = False,
) -> SampleAttempt:
    """`stdout_file` is a file for it to print to, relative to the root. It should time what `first` did.

    `more_files` are by the variable that names each. With `quiet`, its warnings are not shown.
    """
    root, measurement, declared = batch.workspace.root, measurement_of(step.task), format_of(batch, step)
    files = {REPORT: f"{stdout_file}.report"}
    if declared is GOOGLE_BENCHMARK and OUT not in all_variables(step.task, os.environ):
        files[OUT] = f"{stdout_file}.json"
    if measurement.counts or USAGE in more_files:
        files[USAGE] = usage_file(stdout_file)
    for file in files.values():
        (root / file).unlink(missing_ok=True)
    attempt = batch.sample(step, stdout_file, detail, {**more_files, **files})
    if attempt.exit.problem:
        return SampleAttempt(attempt, None, attempt.exit.problem)
    written = {variable: root / file for variable, file in files.items() if (root / file).exists()}
    path = written[REPORT] if REPORT in written and measurement.format != "time" else root / stdout_file
    usage = _read_usage(written[USAGE]) if USAGE in written else None
    try:
        data, warnings = _content(path), []
        # JSON that is printed whole comes first, since a script may have filtered it or added to it.
        if OUT in written and REPORT not in written and not recognize(data, {"": GOOGLE_BENCHMARK}):
            printed, data = data, _content(path := written[OUT])
            if lost := overwritten(printed, data):
                warnings.append(
                    f"{lost} was left out, as a later program replaced ${OUT}. Pass --benchmark_format=json"
                )
        sample = _parse(data, declared, result_formats(batch.workspace.plugins)) if declared else Sample({})
        sample.warnings.extend(warnings)
        sample = with_metrics(sample, measurement, root, usage)
        sample = _matched(sample, first) if first else sample
    except BadSample as fault:
        return SampleAttempt(attempt, None, str(fault) if batch.temporary else f"{fault}; see {relative_to_cwd(path)}")
    said = set(warnings_of(first)) if first else set()
    for text in warnings_of(sample):
        if text not in said and not quiet:
            batch.events.warn(f"{step.task.label}: {text.removesuffix('.')}.")
    return SampleAttempt(attempt, sample, None, usage)


def usage_file(stdout_file: str) -> str:
    return f"{stdout_file}.usage"


def _read_usage(path: Path) -> Usage:
    return Usage(**msgspec.json.decode(path.read_bytes()))


def _content(path: Path) -> bytes:
    if (data := read_at_most(path, MAX_BYTES)) is None:
        raise BadSample(f"printed more than the limit of {MAX_BYTES // 1_000_000} MB")
    return data


def _parse(data: bytes, declared: ResultFormat, formats: Formats) -> Sample:
    try:
        return declared.parse(data)
    except BadSample as fault:
        if (other := recognize(data, formats)) and other.name != declared.name:
            raise BadSample(f'{fault}; its output looks like "format: {other.name}"') from None
        raise


def _matched(sample: Sample, first: Sample) -> Sample:
    """A series that only one of the two has, fails."""
    now, before = {*sample.series, *sample.errors}, {*first.series, *first.errors}
    if not now & before:
        raise BadSample(f"timed {min(now | before)} in some runs and not in others")
    odd = {name: first.errors.get(name, "it was timed in some runs and not in others") for name in sorted(now ^ before)}
    for name in sample.series.keys() & first.series.keys():
        if _kinds(sample.series[name]) != _kinds(first.series[name]):
            odd[name] = "its metrics, their units or their directions differ from run to run"
    series = {name: one for name, one in sample.series.items() if name not in odd}
    return msgspec.structs.replace(sample, series=series, errors=odd | sample.errors)


def _kinds(series: Series) -> object:
    return bool(series.times_ns), {metric: (one.unit, one.better) for metric, one in series.metrics.items()}
