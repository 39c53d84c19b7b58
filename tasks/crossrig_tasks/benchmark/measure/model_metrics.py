"""A model's metrics other than its mean time: accuracy, percentiles, loading, tokens and size."""

from pathlib import Path

import msgspec

from crossrig_tasks.benchmark.formats.sample import Inference, Reading
from crossrig_tasks.benchmark.measure.measurement import InferenceSource
from crossrig_tasks.benchmark.results.latency import percentiles
from crossrig_tasks.benchmark.results.metrics import (
    BYTES,
    FIRST_INFERENCE,
    FIRST_TOKEN,
    LOAD_TIME,
    MODEL_BYTES,
    NANOSECONDS,
    TOKENS_PER_SECOND,
)

_ACCURACY_RESOLUTION = 0.001
"""Another order of additions moves a quantised model's accuracy by less."""


def model_metrics(reported: Inference | None, source: InferenceSource, root: Path) -> dict[str, Reading]:
    """Every sample must have the same metrics, so one has only the percentiles that all are sure to have."""
    figures = msgspec.json.decode((root / source.accuracy).read_bytes()) if source.accuracy else {}
    metrics = {
        name: Reading([value], "", "lower" if name.endswith("difference") else "higher", True, _ACCURACY_RESOLUTION)
        for name, value in figures.items()
    }
    metrics[MODEL_BYTES] = Reading([sum(size_of(root / path) for path in source.files)], BYTES, exact=True)
    if reported:
        times = {LOAD_TIME: reported.load_ns, FIRST_INFERENCE: reported.first_ns, FIRST_TOKEN: reported.first_token_ns}
        metrics |= {name: Reading([time], NANOSECONDS) for name, time in times.items() if time}
        metrics |= percentiles(reported.latencies_ns, source.inferences)
        if reported.tokens_per_second:
            metrics[TOKENS_PER_SECOND] = Reading([reported.tokens_per_second], better="higher")
    return metrics


def size_of(path: Path) -> int:
    """A folder's is that of its files, without those that its links lead to."""
    files = (one for one in path.rglob("*") if one.is_file() and not one.is_symlink()) if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files)
