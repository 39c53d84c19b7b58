"""Read files that Google Benchmark and IREE's former suite wrote, and check the figures against those in them.

./bootstrap python benchmarks/foreign_results.py FOLDER        # the files are theirs, and not in this repository
"""

import sys
from pathlib import Path

import pytest

from crossrig import UsageError
from crossrig.plugins.loading import load_plugins
from crossrig_tasks.benchmark.formats.result_format import result_formats
from crossrig_tasks.benchmark.results.load import read_results

MAIN = "BM_main/process_time/real_time"
SAMPLES = {
    "google-benchmark/test1_run1.json": (14, {"BM_SameTimes": 10, "BM_NotBadTimeUnit": 4e8, "BM_hasLabel": 1e9}),
    "google-benchmark/test1_run2.json": (14, {"BM_ThirdFaster": 66.665, "BM_DifferentTimeUnit": 1}),
    "google-benchmark/test2_run.json": (10, {"BM_Hi": 42e6, "Prefix/BM_Zero/3": 30}),
    "google-benchmark/test3_run0.json": (4, {"BM_One": 10, "BM_Two": 8.5, "short": 8, "medium": 8.5}),
    "google-benchmark/test3_run1.json": (4, {"BM_One": 9, "BM_Two": 7, "short": 800, "medium": 5}),
    "google-benchmark/test5_run0.json": (1, {"BM_ManyRepetitions": 1e9}),
    "google-benchmark/test5_run1.json": (1, {"BM_ManyRepetitions": 1e12}),
    "iree/benchmark-module-matmul.json": (1, {MAIN: 28291.840082}),
    "iree/benchmark-module-minilm.json": (1, {MAIN: 63366176.384617}),
    "iree/benchmark-module-no-aggregates.json": (1, {MAIN: 29577.026998}),
    "iree/results-run1.json": (2, {"9d5d9305": 30031, "efefbb85": 112371}),
    "iree/results-run2.json": (2, {"9d5d9305": 40334, "efefbb85": 130175}),
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name, (count, expected) in SAMPLES.items():
        found = {
            one.id[:8] if one.model else one.id: one.median_ns
            for one in read_results(folder / name, result_formats(load_plugins())).benchmarks
        }
        assert len(found) == count, name
        assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-4), name
    for name in ("test4_run", "test4_run0", "test4_run1"):
        with pytest.raises(UsageError, match=r"the time None|holds no timings"):
            read_results(folder / f"google-benchmark/{name}.json", result_formats(load_plugins()))
    (one,) = read_results(folder / "iree/compile-stats.json", result_formats(load_plugins())).modules
    figures = (one.compile_seconds, one.file_bytes, one.vm_bytes, one.constant_bytes, one.dispatch_bytes)
    assert (*figures, one.dispatch_count) == (1.234, 8653, 4860, 0, 3336, 1)
    print(f"{len(SAMPLES) + 1} files give the figures that they hold, and the 3 with no times are refused.")
