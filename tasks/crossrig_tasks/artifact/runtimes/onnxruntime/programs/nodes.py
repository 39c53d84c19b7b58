"""From onnxruntime's own profile to each node's time in an inference."""

from collections.abc import Sequence
from typing import Any

from crossrig_tasks.artifact.programs.operations import operation_frames, operation_name
from crossrig_tasks.program_api.profiles import StackSample, report_profile

_KERNEL = "_kernel_time"


def report_nodes(events: Sequence[Any]) -> None:
    """The first inference is left out, since it allocates."""
    first, *others = sorted((one for one in events if one["name"] == "model_run"), key=lambda one: one["ts"])
    samples = []
    for event in events:
        if event["name"].endswith(_KERNEL) and event["ts"] > first["ts"] + first["dur"]:
            inputs = [shape for tensor in event["args"].get("input_type_shape", ()) for shape in tensor.values()]
            outputs = [shape for tensor in event["args"].get("output_type_shape", ()) for shape in tensor.values()]
            operation = operation_name(event["args"]["op_name"], inputs, outputs)
            frames = operation_frames(event["name"].removesuffix(_KERNEL), operation)
            samples.append(StackSample(frames, event["dur"] * 1000 / len(others)))
    report_profile(samples, "ns")
