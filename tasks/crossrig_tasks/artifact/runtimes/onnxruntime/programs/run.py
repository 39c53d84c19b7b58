"""Run a model under onnxruntime, or time it as Google Benchmark would."""

import json
import os
import resource
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

from crossrig_tasks.artifact.runtimes.onnxruntime.programs.nodes import report_nodes
from crossrig_tasks.program_api.inputs import find_tensors
from crossrig_tasks.program_api.measuring.usage import DUET
from crossrig_tasks.program_api.sampling import report_sample, sample_parser


def repetition(infer: Callable[[], object], min_time: float) -> dict[str, object]:
    began, cpu_began, iterations, elapsed = time.perf_counter_ns(), time.process_time_ns(), 0, 0
    while not iterations or elapsed < min_time * 1e9:
        infer()
        iterations, elapsed = iterations + 1, time.perf_counter_ns() - began
    times = {"real_time": elapsed / iterations, "cpu_time": (time.process_time_ns() - cpu_began) / iterations}
    return {"name": "main", "iterations": iterations, **times, "time_unit": "ns"}


def main() -> None:
    parser = sample_parser(__doc__)
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--profile", action="store_true", help="also report each node's time")
    arguments = parser.parse_args()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = arguments.threads
    if DUET in os.environ:  # On one core, a thread that spins only keeps the others from their work.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_profiling, options.profile_file_prefix = arguments.profile, f"{os.environ['TMPDIR']}/nodes"
    session = onnxruntime.InferenceSession(arguments.module, options, providers=["CPUExecutionProvider"])
    files = find_tensors(arguments.reference, "input")
    feeds = {wanted.name: np.load(path) for wanted, path in zip(session.get_inputs(), files, strict=True)}
    if arguments.outputs:
        os.mkdir(arguments.outputs)
        for at, output in enumerate(session.run(None, feeds)):
            np.save(f"{arguments.outputs}/output-{at}.npy", output)
        return
    _warm_up, *rows = (
        repetition(lambda: session.run(None, feeds), arguments.min_time) for _ in range(1 + arguments.repetitions)
    )
    if arguments.profile:
        report_nodes(json.loads(Path(session.end_profiling()).read_bytes()))
    report_sample({"benchmarks": rows}, resource.RUSAGE_SELF, {"onnxruntime": onnxruntime.__version__})


if __name__ == "__main__":
    main()
