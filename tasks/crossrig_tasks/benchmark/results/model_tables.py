"""The tables of models: their latencies, and the runtimes side by side."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crossrig.api import Table
from crossrig_tasks.benchmark.results.amounts import format_amount, format_figure, format_time
from crossrig_tasks.benchmark.results.metrics import (
    ACCURACY,
    FIRST_INFERENCE,
    FIRST_TOKEN,
    LOAD_TIME,
    MODEL_BYTES,
    PERCENTILES,
    TOKENS_PER_SECOND,
)
from crossrig_tasks.benchmark.results.records import Benchmark

LATENCY_COLUMNS = {name: name for name in PERCENTILES} | {
    LOAD_TIME: "load",
    FIRST_INFERENCE: "first inference",
    FIRST_TOKEN: "first token",
    TOKENS_PER_SECOND: "tokens/s",
    MODEL_BYTES: "size",
}
_DIGITS = 4


class ModelRun(NamedTuple):
    """A model's benchmark, as a cell of the table of runtimes."""

    model: str
    runtime: str
    """Its compile config, with any back end and run config."""
    benchmark: Benchmark
    is_beaten: bool = False

    @property
    def workload(self) -> str:
        """Runs with the same one compute the same outputs from the same inputs."""
        return self.benchmark.reference or self.model

    @property
    def accuracy(self) -> float | None:
        """Its cosine, or its share of right tokens. One that has passed without a figure has no error to speak of."""
        figures = (self.benchmark.metrics.get(name) for name in ("accuracy_cosine", "accuracy_tokens"))
        return next((round(one.value, _DIGITS) for one in figures if one), 1.0 if self.benchmark.verified else None)

    def beats(self, other: "ModelRun") -> bool:
        """Whether it is faster, and no less accurate."""
        ours, theirs = self.benchmark.median_ns, other.benchmark.median_ns
        if not (ours and theirs) or self.accuracy is None or other.accuracy is None:
            return False
        return ours < theirs and self.accuracy >= other.accuracy


def model_runs(benchmarks: Iterable[Benchmark]) -> list[ModelRun]:
    models = [one for one in benchmarks if one.model and not one.is_untimed]
    has_one_target = len({one.name.rpartition("@")[2] for one in models}) == 1
    by_workload: dict[str, list[ModelRun]] = {}
    for one in models:
        model, _, runtime = (one.name.partition("@")[0] if has_one_target else one.name).partition("+")
        run = ModelRun(model, runtime, one)
        by_workload.setdefault(run.workload, []).append(run)
    return [
        run._replace(is_beaten=any(other.beats(run) for other in rivals))
        for rivals in by_workload.values()
        for run in sorted(rivals, key=lambda run: bool(run.benchmark.reference))
    ]


def format_accuracy(benchmark: Benchmark) -> str:
    figures = ((word, benchmark.metrics[name].value) for name, word in ACCURACY.items() if name in benchmark.metrics)
    return ", ".join(f"{word} {value:.{_DIGITS}f}" for word, value in figures)


def latency_table(benchmarks: Sequence[Benchmark], device: str) -> Table | None:
    models = [one for one in benchmarks if one.model and one.metrics.keys() & LATENCY_COLUMNS]
    shown = [name for name in LATENCY_COLUMNS if any(name in one.metrics for one in models)]
    if shown in ([], [MODEL_BYTES]):
        return None
    rows = [[one.name, *(_cell(one, name) for name in shown)] for one in models]
    few = 'p50, p90 and p99 need 20, 100 and 1,000 single inferences. For more, set "inferences" under "measuring".'
    notes = [few] if any("p99" not in one.metrics for one in models) else []
    return Table(f"{device}: latency", ["benchmark", *(LATENCY_COLUMNS[name] for name in shown)], rows, notes)


def _cell(benchmark: Benchmark, metric: str) -> str:
    if not (reading := benchmark.metrics.get(metric)):
        return "-"
    return format_amount(reading.value, reading.unit) if reading.unit else format_figure(reading.value)


def runtimes_table(benchmarks: Sequence[Benchmark], device: str, *, fewest: int = 2) -> Table | None:
    """None for fewer runs than `fewest`."""
    runs = model_runs(benchmarks)
    if len(runs) < fewest:
        return None
    cells = {(run.model, run.runtime): _time_and_accuracy(run) for run in runs}
    runtimes = list(dict.fromkeys(run.runtime for run in runs))
    models = dict.fromkeys(run.model for run in runs)
    rows = [[model, *(cells.get((model, runtime), "-") for runtime in runtimes)] for model in models]
    beaten = [cells[run.model, run.runtime] for run in runs if run.is_beaten]
    notes = ["In brackets: another run of the model, or of its reference, is faster and no less accurate."] * bool(
        beaten
    )
    return Table(f"{device}: models against runtimes", ["model", *runtimes], rows, notes, dimmed=beaten)


def _time_and_accuracy(run: ModelRun) -> str:
    if not (time := run.benchmark.median_ns):
        return run.benchmark.status
    accuracy = format_accuracy(run.benchmark) if run.benchmark.verified else "unverified"
    text = ", ".join(filter(None, [format_time(time), accuracy]))
    return f"({text})" if run.is_beaten else text
