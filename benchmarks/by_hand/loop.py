"""The least loop around each runtime."""

import json
import time

import numpy as np

from crossrig_tasks.program_api import find_tensors, sample_parser


def with_onnxruntime(path, inputs, threads):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options)
    feeds = {wanted.name: values for wanted, values in zip(session.get_inputs(), inputs, strict=True)}
    return lambda: session.run(None, feeds)


def with_openvino(path, inputs, threads):
    import openvino

    properties = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    compiled = openvino.Core().compile_model(path, "CPU", properties)
    return lambda: compiled(inputs)


def with_litert(path, inputs, threads):
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(path, num_threads=threads)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], inputs[0])
    return interpreter.invoke


def repetition(infer, seconds):
    began, cpu, count = time.perf_counter(), time.process_time(), 0
    while time.perf_counter() - began < seconds:
        infer()
        count += 1
    times = {"real_time": (time.perf_counter() - began) / count, "cpu_time": (time.process_time() - cpu) / count}
    return {"name": "main", "iterations": count, "time_unit": "s", **times}


if __name__ == "__main__":
    arguments = sample_parser(__doc__).parse_args()
    inputs = [np.load(path) for path in find_tensors(arguments.reference, "input")]
    infer = globals()[f"with_{dict(arguments.option)['runtime']}"](str(arguments.module), inputs, arguments.threads)
    _warm_up, *rows = (repetition(infer, arguments.min_time) for _ in range(1 + arguments.repetitions))
    print(json.dumps({"benchmarks": rows}))
