"""The table of models against runtimes as Markdown, as CSV and as a plot."""

import csv
import importlib.util
import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from crossrig.api import Plugins, UsageError, check_writable, find_root, relative_to_cwd, write_atomically
from crossrig_tasks.benchmark.formats.result_format import result_formats
from crossrig_tasks.benchmark.results.load import read_results
from crossrig_tasks.benchmark.results.metrics import OF_MODELS
from crossrig_tasks.benchmark.results.model_tables import ModelRun, model_runs, runtimes_table
from crossrig_tasks.benchmark.results.records import FOLDER, Results
from crossrig_tasks.benchmark.results.table import device_title
from crossrig_tasks.benchmark.verdicts.markdown import markdown_cell, markdown_row


def save_table(files: Sequence[Path], outputs: Sequence[Path], plugins: Plugins) -> None:
    for path in outputs:
        if path.suffix not in _WRITERS:
            raise UsageError(f"--output {path} must end in {', '.join(_WRITERS)}.")
        check_writable("--output", path)
    files = files or sorted((find_root(Path.cwd()) / FOLDER).glob("*benchmark-results-*.json"))
    read = (read_results(path, result_formats(plugins)) for path in files)
    if not (results := [one for one in read if model_runs(one.benchmarks)]):
        where = ", ".join(map(relative_to_cwd, files)) or FOLDER
        raise UsageError(f"There are no results of models in {where}. Run their benchmarks first.")
    for path in outputs:
        write_atomically(path, _WRITERS[path.suffix](results))
    if not outputs:
        print(as_markdown(results), end="")


def as_markdown(results: Sequence[Results]) -> str:
    sections = []
    for table in filter(None, (runtimes_table(one.benchmarks, device_title(one), fewest=1) for one in results)):
        rows = [
            [
                markdown_cell(model),
                *(cell if cell in table.dimmed or not cell[0].isdigit() else f"**{cell}**" for cell in cells),
            ]
            for model, *cells in table.rows
        ]
        header = [table.header[0], *map(markdown_cell, table.header[1:])]
        lines = map(markdown_row, [header, ["---", *["--:"] * len(header[1:])], *rows])
        sections += [markdown_cell(table.title), "\n".join(lines), *table.notes]
    return "\n\n".join(sections) + "\n"


def as_csv(results: Sequence[Results]) -> str:
    """A row for each benchmark. Times are in nanoseconds."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["device", "emulated", "model", "runtime", "status", "verified", "beaten", "median", *OF_MODELS])
    for one in results:
        for run in model_runs(one.benchmarks):
            found = run.benchmark
            metrics = (found.metrics[name].value if name in found.metrics else None for name in OF_MODELS)
            device, model, runtime = map(_not_a_formula, (one.device, run.model, run.runtime))
            state = (found.status, found.verified, run.is_beaten)
            writer.writerow([device, one.emulated, model, runtime, *state, found.median_ns, *metrics])
    return text.getvalue()


def _not_a_formula(text: str) -> str:
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def as_plot(results: Sequence[Results]) -> dict[str, Any]:
    """In Vega-Lite: a panel for each model on each device, with what is compared with that model."""
    panels: dict[str, list[ModelRun]] = {}
    for one in results:
        for run in model_runs(one.benchmarks):
            if run.benchmark.median_ns and run.accuracy is not None:
                panels.setdefault(f"{run.workload} on {device_title(one)}", []).append(run)
    if not panels:
        raise UsageError("No model has both a time and a verified output, so there is nothing to plot.")
    return {"columns": 2, "concat": [_panel(*panel) for panel in panels.items()], "resolve": _OWN_LEGENDS}


_OWN_LEGENDS = {"scale": {"shape": "independent"}}


def _panel(title: str, runs: Sequence[ModelRun]) -> dict[str, Any]:
    points = [
        {
            "model": run.model,
            "runtime": run.runtime,
            "ms": (run.benchmark.median_ns or 0) / 1e6,
            "accuracy": run.accuracy,
            "opacity": 0.3 if run.is_beaten else 1,
        }
        for run in runs
    ]
    lowest = min(0.99, *(run.accuracy or 0 for run in runs))
    has_tokens = any("accuracy_tokens" in run.benchmark.metrics for run in runs)
    return {
        "title": {"text": title, "subtitle": "Pale: another is faster and no less accurate"},
        "width": 380,
        "data": {"values": points},
        "mark": {"type": "point", "filled": True, "size": 130},
        "encoding": {
            "x": {
                "field": "ms",
                "type": "quantitative",
                "scale": {"type": "log", "padding": 15, "nice": False},
                "title": "median, ms",
            },
            "y": {
                "field": "accuracy",
                "type": "quantitative",
                "scale": {"domain": [lowest, 1], "padding": 15},
                "title": "token agreement" if has_tokens else "cosine",
            },
            "color": {"field": "runtime"},
            "shape": {"field": "model"},
            "opacity": {"field": "opacity", "type": "quantitative", "scale": None},
        },
    }


def _drawn(results: Sequence[Results], suffix: str) -> bytes:
    if not importlib.util.find_spec("vl_convert"):
        raise UsageError('A plot needs an extra: pip install "crossrig[history]"')
    import vl_convert

    plot = as_plot(results)
    return vl_convert.vegalite_to_svg(plot).encode() if suffix == ".svg" else vl_convert.vegalite_to_png(plot, scale=2)


_WRITERS: dict[str, Callable[[Sequence[Results]], bytes]] = {
    ".md": lambda results: as_markdown(results).encode(),
    ".csv": lambda results: as_csv(results).encode(),
    ".svg": lambda results: _drawn(results, ".svg"),
    ".png": lambda results: _drawn(results, ".png"),
}
