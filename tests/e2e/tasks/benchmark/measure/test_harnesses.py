"""`uses: benchmark`, with real commands and the real hyperfine and pytest-benchmark."""

import json
import os
import sys

import pytest

from crossrig import machine

NATIVE = "x86" if machine.architecture() == "x86_64" else "arm64"


def declare(rig, **tasks):
    rig.write(
        {
            "tasks.yaml": json.dumps(
                {"tasks": {name: {"uses": "benchmark", "runs": 2} | task for name, task in tasks.items()}}
            )
        }
    )


def results(rig, name="benchmark-results-local"):
    return {entry["name"]: entry for entry in json.loads(rig.read(f"build/results/{name}.json"))["benchmarks"]}


def test_with_no_format_the_command_itself_is_timed(rig):
    hungry = [sys.executable, "-c", "b'x' * 200_000_000"]
    declare(rig, nap={"run": "echo not JSON; sleep 0.1"}, hungry={"run": hungry, "id": "kept"})
    rig("run", "//...")
    found = results(rig)
    assert [len(run) for run in found["nap"]["runs_ns"]] == [1, 1]
    assert found["nap"]["median_ns"] >= 1e8
    assert (found["hungry"]["id"], found["hungry"]["peak_memory_bytes"] > 2e8) == ("kept", True)


def test_hyperfine_and_pytest_benchmark_report_through_a_file(rig, need):
    need("hyperfine")
    report = "$CROSSRIG_BENCHMARK_JSON"
    hyperfine = f'hyperfine -N -r 3 --export-json "{report}" -n nap "sleep 0.01" true'
    pytest_run = (
        f'"{sys.executable}" -B -m pytest -p no:cacheprovider --benchmark-max-time=0.01 --benchmark-json="{report}"'
    )
    declare(rig, h={"run": hyperfine, "format": "hyperfine"}, p={"run": pytest_run, "format": "pytest-benchmark"})
    rig.write({"test_it.py": "import time\ndef test_nap(benchmark): benchmark(time.sleep, 0.01)\n"})
    rig("run", "//...")
    found = results(rig)
    assert list(found) == ["h/nap", "h/true", "p/test_it.py::test_nap"]
    assert [len(run) for run in found["h/nap"]["runs_ns"]] == [3, 3]
    for name in ("h/nap", "p/test_it.py::test_nap"):
        assert 1e7 <= found[name]["median_ns"] < 1e10, "seconds have become nanoseconds"


def test_nothing_is_timed_until_verify_passes(rig):
    declare(rig, a={"run": "echo >> <outside>/timed", "verify": "grep 42 answer"}, b={"run": "true"})
    rig.write({"answer": "41"})
    assert rig("run", "//...", "--kind", "benchmark", status=1).statuses["//:a-verify"] == "failed"
    assert [(entry["status"], entry["verified"]) for entry in results(rig).values()] == [
        ("failed", False),
        ("ran", False),
    ]
    assert not (rig.outside / "timed").exists()
    rig.write({"answer": "42"})
    assert "Verified: a-verify has passed." in rig("run", ":a").stdout
    assert results(rig)["a"]["verified"]


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        ("kill -KILL $$", "signal 9"),
        ("kill -SEGV $$", "signal 11"),
        (f'ulimit -v 500000; "{sys.executable}" -c "bytearray(10**9)"', "status 1"),
        (["no-such-program"], "status 1"),
    ],
)
def test_a_timed_command_that_dies_is_failed_and_the_others_run(rig, run, reason):
    declare(rig, bad={"run": run}, good={"run": "true"})
    rig("run", "//...", status=1)
    bad, good = results(rig).values()
    assert (bad["status"], bad["runs_ns"], good["status"]) == ("failed", [], "ran")
    assert reason in bad["reason"]


def test_a_series_that_reports_an_error_fails_alone(rig):
    rows = [{"name": "ok", "real_time": 5}, {"name": "gpu", "error_occurred": True, "error_message": "no GPU"}]
    declare(rig, a={"run": ["echo", json.dumps({"benchmarks": rows})], "format": "google-benchmark"})
    rig("run", ":a", status=1)
    assert [(entry["status"], entry["reason"], entry["median_ns"]) for entry in results(rig).values()] == [
        ("ran", None, 5),
        ("failed", "no GPU", None),
    ]


def test_two_benchmarks_cannot_have_one_id(rig):
    declare(rig, a={"run": "true", "id": "same"}, b={"run": "true", "id": "same"})
    assert "would share one history" in rig("list", status=2).stderr


def test_shards_hold_each_benchmark_once_and_merge_into_one_file(rig):
    declare(rig, **{name: {"run": "true"} for name in "abc"})
    rig.commit()
    assert [rig("run", "//...", "--shard", f"{at}/2").having("ran") for at in (0, 1)] == [{"//:a", "//:c"}, {"//:b"}]
    files = [f"build/results/benchmark-results-local-0{at}-of-02.json" for at in (0, 1)]
    rig("results", "merge", *files, "-o", "build/results/all.json")
    assert list(results(rig, "all")) == ["a", "b", "c"]
    assert "\nb  " in rig("results", "show", "build/results/all.json").stdout
    assert "missing: 1/2" in rig("results", "merge", files[0], status=2).stderr


def test_an_experimental_device_has_its_own_file_with_the_mark_inside(rig):
    device = {"targets": [NATIVE], "experimental": True, "manual": True, "expect": {"cpus": os.cpu_count()}}
    rig.write({"registry.yaml": json.dumps({"version": 1, "devices": {"trial": device}})})
    declare(rig, a={"run": "true", "targets": [NATIVE]})
    assert "This device is experimental" in rig("run", "//...", "--device", "trial").stdout
    (path,) = rig.root.glob("build/results/*.json")
    assert path.name == "experimental-benchmark-results-trial.json"
    assert "This device is experimental" in rig("results", "show", str(path.rename(rig.outside / "x.json"))).stdout


def test_running_as_a_device_that_this_machine_is_not_is_refused(rig):
    device = {"targets": [NATIVE], "manual": True, "expect": {"cpu": "Z80", "features": ["warp"], "cpus": 999}}
    rig.write({"registry.yaml": json.dumps({"version": 1, "devices": {"big": device}})})
    declare(rig, a={"run": "true", "targets": [NATIVE]})
    printed = rig("run", "//...", "--device", "big", status=2).stderr
    for part in ("This machine is not big", "not 'Z80'", "lacks warp", "not 999"):
        assert part in printed
    rig("run", "//...")
    assert [path.name for path in rig.root.glob("build/results/*.json")] == ["benchmark-results-local.json"]
