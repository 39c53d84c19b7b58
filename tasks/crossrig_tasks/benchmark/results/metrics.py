"""The metrics that crossrig measures itself. Any other name is one that a benchmark reports."""

TIME, INSTRUCTIONS, BUILD_TIME = "time", "instructions", "build_time"
PEAK_MEMORY, FILE_BYTES = "peak_memory_bytes", "file_bytes"
COMPILE_TIME = "compile_time"
"""What results and histories call a module's `build_time`."""
OF_MODULES = (FILE_BYTES, "dispatch_bytes", "constant_bytes", "vm_bytes", "dispatch_count")
"""They are exact."""
BUILT_IN = (TIME, INSTRUCTIONS, BUILD_TIME, PEAK_MEMORY, *OF_MODULES)
NANOSECONDS, BYTES = "ns", "bytes"


def unit_of(metric: str) -> str:
    """Empty for a count, and for a reported metric, which brings its own."""
    if metric in (TIME, BUILD_TIME, COMPILE_TIME):
        return NANOSECONDS
    return BYTES if metric in BUILT_IN and metric.endswith(BYTES) else ""


def as_asked_for(metric: str) -> str:
    """Its name for `--metric` and `thresholds`."""
    return BUILD_TIME if metric == COMPILE_TIME else metric
