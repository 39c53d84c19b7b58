"""Running a model once, or timing it, for any runtime that has a Python binding."""

from __future__ import annotations

import argparse
import json
import resource
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from crossrig_tasks.program_api.decoding import DECODING, Decoder
from crossrig_tasks.program_api.inputs import find_tensors, lookup_input
from crossrig_tasks.program_api.sampling import report_sample

Infer = Callable[[Sequence[Any]], Sequence[Any]]
"""A function from a list of a graph's inputs to a list of its outputs, both in the graph's order."""
_MOST_LATENCIES = 10_000


def run_model(arguments: argparse.Namespace, load: Callable[[], Infer], tools: Mapping[str, str]) -> None:
    """Do what the arguments of `sample_parser` ask for: save the model's outputs, or time it. It needs NumPy.

    `load` reads the model and makes it ready, and is timed too. `tools` has the runtime's version, by its name. A
    language model's cache is given back as the runtime returned it, so it may stay on a device.
    """
    import numpy as np

    inputs = [np.load(path) for path in find_tensors(arguments.reference, "input")]
    decoding = lookup_input(f"{arguments.reference}/{DECODING}")
    decoder = Decoder(json.loads(decoding.read_bytes())) if decoding else None
    began = time.perf_counter_ns()
    infer = load()
    load_ns = time.perf_counter_ns() - began
    if arguments.outputs and decoder:
        expected = np.load(find_tensors(arguments.reference, "output")[0])
        save_tensors(Path(arguments.outputs), [[*decoder.tokens(infer, inputs[0], expected)]])
    elif arguments.outputs:
        save_tensors(Path(arguments.outputs), infer(inputs))
    else:
        generation = _Generation(decoder, infer) if decoder else None
        rows, times = _timed(generation or infer, inputs, arguments)
        inference = {
            "load_ns": load_ns,
            **times,
            **(generation.rates(len(times["latencies_ns"])) if generation else {}),
        }
        report_sample({"benchmarks": rows, "context": {"inference": inference}}, resource.RUSAGE_SELF, dict(tools))


def save_tensors(folder: Path, outputs: Iterable[Any]) -> None:
    import numpy as np

    folder.mkdir()
    for at, output in enumerate(outputs):
        np.save(folder / f"output-{at}.npy", np.asarray(output))


def _timed(
    work: Callable[[Any], object], inputs: Sequence[Any], arguments: argparse.Namespace
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Google Benchmark's rows, after one repetition that warms up, and the times of single inferences."""
    first = _repetition(work, inputs, arguments.min_time, 1)[1][0]
    fewest = max(1, -(-arguments.inferences // arguments.repetitions))
    repetitions = [_repetition(work, inputs, arguments.min_time, fewest) for _ in range(arguments.repetitions)]
    latencies = [latency for _, some in repetitions for latency in some]
    kept = latencies[:: max(1, len(latencies) // max(_MOST_LATENCIES, arguments.inferences))]
    return [row for row, _ in repetitions], {"first_ns": first, "latencies_ns": kept}


def _repetition(
    work: Callable[[Any], object], inputs: Sequence[Any], min_time: float, fewest: int
) -> tuple[dict[str, Any], list[int]]:
    clock, cpu_began = time.perf_counter_ns, time.process_time_ns()
    marks = [clock()]
    end = marks[0] + min_time * 1e9
    while marks[-1] < end or len(marks) <= fewest:
        work(inputs)
        marks.append(clock())
    count, cpu_time = len(marks) - 1, time.process_time_ns() - cpu_began
    times = {"real_time": (marks[-1] - marks[0]) / count, "cpu_time": cpu_time / count, "time_unit": "ns"}
    return {"name": "main", "iterations": count, **times}, [after - before for before, after in pairwise(marks)]


class _Generation:
    """Generates from the prompt, and keeps how long the prefill and the decode steps took."""

    def __init__(self, decoder: Decoder, infer: Infer) -> None:
        self._decoder, self._infer = decoder, infer
        self._times: list[tuple[int, int]] = []

    def __call__(self, inputs: Sequence[Any]) -> None:
        began = time.perf_counter_ns()
        first, *_, last = (time.perf_counter_ns() for _ in self._decoder.tokens(self._infer, inputs[0]))
        self._times.append((first - began, last - first))

    def rates(self, count: int) -> dict[str, float]:
        """Over the last `count` generations."""
        prefill, decode = map(statistics.median, zip(*self._times[-count:], strict=True))
        return {"first_token_ns": prefill, "tokens_per_second": (self._decoder.new_tokens - 1) * 1e9 / decode}
