"""Adding to a sample what its command does not print: the sizes of outputs, and which numbers are counts."""

from pathlib import Path

from msgspec.structs import replace

from crossrig_tasks.benchmark.formats.metrics import METRICS
from crossrig_tasks.benchmark.formats.sample import BadSample, Reading, Sample, Series
from crossrig_tasks.benchmark.measure.measurement import Measurement
from crossrig_tasks.benchmark.measure.model_metrics import model_metrics, size_of
from crossrig_tasks.benchmark.results.metrics import BUILD_TIME, BYTES, COMPILE_TIME, FILE_BYTES, INSTRUCTIONS
from crossrig_tasks.program_api.measuring.usage import Usage

_OWN = (INSTRUCTIONS, BUILD_TIME, COMPILE_TIME)


def with_metrics(sample: Sample, measurement: Measurement, root: Path, usage: Usage | None) -> Sample:
    if measurement.counts:
        like = Reading([], exact=not usage.concurrent, resolution=usage.resolution) if usage else Reading([])
        counts = {name: replace(like, values=one.times_ns) for name, one in sample.series.items() if one.times_ns}
        series = {name: Series([], metrics={INSTRUCTIONS: reading}) for name, reading in counts.items()}
        return replace(sample, series=series, peak_memory_bytes=None, predictions={}, inference=None)
    series, errors = dict(sample.series), dict(sample.errors)
    if measurement.format == METRICS.name and (
        taken := [name for one in series.values() for name in one.metrics if name in _OWN]
    ):
        raise BadSample(f'reported "{taken[0]}", which crossrig measures itself. Give it another name')
    if measurement.model:  # Its only counter follows from its time.
        metrics = model_metrics(sample.inference, measurement.inference, root) if measurement.inference else {}
        series = {name: replace(one, metrics=metrics) for name, one in series.items()}
    for name, path in measurement.sizes.items():
        if (root / path).exists():
            size = {FILE_BYTES: Reading([size_of(root / path)], BYTES, exact=True)}
            own = series.get(name, Series([]))
            series[name] = replace(own, metrics=own.metrics | size)
        else:
            errors[name] = f'there is no {path}. Add the task that writes it to "deps"'
    return replace(sample, series=series, errors=errors)
