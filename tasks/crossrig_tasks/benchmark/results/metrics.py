"""The metrics that crossrig measures itself. Any other name is one that a benchmark reports."""

TIME, INSTRUCTIONS, BUILD_TIME = "time", "instructions", "build_time"
PEAK_MEMORY, FILE_BYTES = "peak_memory_bytes", "file_bytes"
COMPILE_TIME = "compile_time"
"""What results and histories call a module's `build_time`."""
OF_MODULES = (FILE_BYTES, "dispatch_bytes", "constant_bytes", "vm_bytes", "dispatch_count")
"""They are exact."""
ACCURACY = {
    "accuracy_cosine": "cosine",
    "accuracy_top_k": "top-k",
    "accuracy_tokens": "tokens",
    "accuracy_difference": "difference",
}
"""A model's, with the word for each in a table. They are exact, and are judged without being asked for."""
PERCENTILES = {"p50": 50, "p90": 90, "p99": 99}
LOAD_TIME, FIRST_INFERENCE, MODEL_BYTES = "load_time", "first_inference", "model_bytes"
FIRST_TOKEN, TOKENS_PER_SECOND = "time_to_first_token", "tokens_per_second"
LATENCIES = (*PERCENTILES, LOAD_TIME, FIRST_INFERENCE, FIRST_TOKEN, TOKENS_PER_SECOND)
"""They are as noisy as time."""
OF_MODELS = (*ACCURACY, *LATENCIES, MODEL_BYTES)
"""Another benchmark may report a metric of one of these names, so they are not among the next."""
BUILT_IN = (TIME, INSTRUCTIONS, BUILD_TIME, PEAK_MEMORY, *OF_MODULES)
USUAL_THRESHOLD = 0.05
"""The share by which a metric may change, unless it has a threshold of its own."""
NANOSECONDS, BYTES = "ns", "bytes"


def unit_of(metric: str) -> str:
    """Empty for a count, and for a reported metric, which brings its own."""
    if metric in (TIME, BUILD_TIME, COMPILE_TIME):
        return NANOSECONDS
    return BYTES if metric in BUILT_IN and metric.endswith(BYTES) else ""


def as_asked_for(metric: str) -> str:
    """Its name for `--metric` and `thresholds`."""
    return BUILD_TIME if metric == COMPILE_TIME else metric
