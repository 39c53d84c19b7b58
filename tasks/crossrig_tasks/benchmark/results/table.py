"""Results as a table for people."""

from statistics import median

from crossrig.api import Table, format_duration, format_size
from crossrig_tasks.benchmark.results.amounts import format_amount, format_figure, format_time
from crossrig_tasks.benchmark.results.metrics import OF_MODELS
from crossrig_tasks.benchmark.results.model_tables import format_accuracy, latency_table, runtimes_table
from crossrig_tasks.benchmark.results.records import Benchmark, ModuleStatistics, Results

NOISY = 0.10


def tables(results: Results, where: str, *, modules: bool = False) -> list[Table]:
    any_timed = not all(benchmark.is_untimed for benchmark in results.benchmarks)
    found = [results_table(results, where), predictions_table(results)] if any_timed else []
    found.append(metrics_table(results, [] if any_timed else [f"Results: {where}"]))
    if results.modules and (modules or not results.benchmarks):
        header = ["module", "compiled in", "file", "code", "constants", "vm", "dispatches"]
        rows = [_module_row(module) for module in results.modules]
        found.append(Table(f"{results.device}: compile statistics", header, rows, [f"Results: {where}"]))
    found += [
        latency_table(results.benchmarks, device_title(results)),
        runtimes_table(results.benchmarks, device_title(results)),
    ]
    return [table for table in found if table]


def results_table(results: Results, where: str) -> Table:
    timed = [benchmark for benchmark in results.benchmarks if benchmark.median_ns]
    notes = [f"Verified: {claim}." for claim in dict.fromkeys(found.verification for found in timed) if claim]
    if unverified := [benchmark.name for benchmark in timed if not benchmark.verified]:
        whose = "any of these" if len(unverified) == len(timed) else ", ".join(unverified)
        notes.append(f"Unverified: nothing has checked the output of {whose}.")
    if results.experimental:
        notes.append("This device is experimental: its results are never published, and never gate a change.")
    if any(benchmark.spread for benchmark in timed):
        notes.append("Spread is half the range of the process runs' medians.")
    if any((benchmark.spread or 0) > NOISY for benchmark in timed):
        notes.append("Some spreads are wide: the machine was noisy, so small differences mean nothing.")
    if results.emulated:
        how = "on a software driver" if results.software else "under emulation"
        notes.append(f"These ran {how}, so the times say nothing about real hardware.")
    setting = "; ".join(
        text for text in (results.device_description, results.environment) if text not in ("", "unknown")
    )
    has_accuracy = any(map(format_accuracy, timed))
    return Table(
        ": ".join(filter(None, [device_title(results), setting])) or where,
        ["benchmark", "median", *["accuracy"] * has_accuracy, "spread", "items/s", "peak memory", "runs"],
        [_row(benchmark, has_accuracy) for benchmark in results.benchmarks if not benchmark.is_untimed],
        [*notes, f"Results: {where}"],
    )


def metrics_table(results: Results, notes: list[str]) -> Table | None:
    """Without the rates that follow from a time, and without what the tables of models show."""
    rows = [
        [f"{one.name} [{metric}]".lstrip(), format_amount(reading.value, reading.unit), str(len(reading.values))]
        for one in results.benchmarks
        for metric, reading in one.metrics.items()
        if one.is_untimed or metric not in ("items_per_second", "bytes_per_second", *(OF_MODELS if one.model else ()))
    ]
    title = f"{device_title(results)}: other metrics".removeprefix(": ")
    return Table(title, ["benchmark", "median", "runs"], rows, notes) if rows else None


def predictions_table(results: Results) -> Table | None:
    rows = []
    for predicted in (benchmark for benchmark in results.benchmarks if benchmark.predicted):
        contest, _, choice = predicted.name.rpartition("/")
        rivals = [other for other in results.benchmarks if other.name.rpartition("/")[0] == contest and other.median_ns]
        rows.append([contest.partition("/")[2] or contest, _winner(rivals), f"{choice}: {predicted.predicted}"])
    title = f"{device_title(results)}: measured beside predicted".removeprefix(": ")
    return Table(title, ["case", "measured", "predicted"], rows, figures=False) if rows else None


def _winner(rivals: list[Benchmark]) -> str:
    """Rivals share each process run, so they are compared within it. The winner must win in every one."""
    best, *others = sorted(rivals, key=lambda rival: rival.median_ns or 0)
    name = best.name.rpartition("/")[2]
    if not others:
        return name
    ratios = [
        min(map(median, theirs)) / median(own)
        for own, *theirs in zip(*(rival.runs_ns for rival in (best, *others)), strict=True)
    ]
    if len(ratios) < 2 or min(ratios) <= 1:
        return "too close to call"
    return f"{name}, {median(ratios):.2f}x in all {len(ratios)} runs"


def device_title(results: Results) -> str:
    """Nothing for a harness's own file, which names none."""
    mark = " (software)" if results.software else " (emulated)" if results.emulated else ""
    return f"{results.device}{mark}" if results.device != "unknown" or mark else ""


def _row(benchmark: Benchmark, has_accuracy: bool) -> list[str]:
    if not benchmark.median_ns:
        return [benchmark.name, f"{benchmark.status}: {benchmark.reason}"]
    return [
        benchmark.name,
        format_time(benchmark.median_ns),
        *[format_accuracy(benchmark) or "-"] * has_accuracy,
        "-" if benchmark.spread is None else f"±{benchmark.spread:.1%}",
        format_figure(benchmark.items_per_second) if benchmark.items_per_second else "-",
        format_size(benchmark.peak_memory_bytes) if benchmark.peak_memory_bytes else "-",
        str(len(benchmark.runs_ns)),
    ]


def _module_row(module: ModuleStatistics) -> list[str]:
    sizes = (module.file_bytes, module.dispatch_bytes, module.constant_bytes, module.vm_bytes)
    return [
        module.name,
        "-" if module.compile_seconds is None else format_duration(module.compile_seconds),
        *("-" if size is None else format_size(size) for size in sizes),
        "-" if module.dispatch_count is None else str(module.dispatch_count),
    ]
