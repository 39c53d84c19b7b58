"""Where a harness's report is found, and what each command makes of an odd row in it."""

import json
import subprocess

import pytest

from checkout import ROOT

HARNESSES = ROOT / "tests/data/harnesses"
ROWS = [
    {"name": "good", "real_time": 5},
    {"name": "odd", "real_time": float("nan")},
    {"name": "absent", "skipped": True, "skip_message": "no AVX"},
]
WARNINGS = ("odd has no timing: reported the time nan", "absent was skipped: no AVX")


def declare(rig, **tasks):
    usual = {"uses": "benchmark", "runs": 2, "format": "google-benchmark"}
    rig.write({"tasks.yaml": json.dumps({"tasks": {name: usual | task for name, task in tasks.items()}})})


def results(rig):
    return {
        one["name"]: one for one in json.loads(rig.read("build/results/benchmark-results-local.json"))["benchmarks"]
    }


def test_google_benchmark_is_read_whatever_its_program_prints(rig, need, lacking):
    need("c++")
    program, source = rig.outside / "bench", HARNESSES / "sources/google_benchmark.cc"
    if subprocess.run(["c++", source, "-lbenchmark", "-lpthread", "-o", program]).returncode:
        lacking("needs Google Benchmark")
    noisy = f"NOISY=1 {program} --benchmark_filter=noisy"
    declare(
        rig,
        console={"run": noisy},
        inside={"run": f"{noisy} --benchmark_format=json"},
        edited={"run": f"{program} --benchmark_filter=noisy --benchmark_format=json | sed s/noisy/renamed/"},
        two={"run": f"{program} --benchmark_filter=twice; {noisy}"},
    )
    printed = rig("run", "//...").stdout
    assert {name.partition("/iter")[0]: one["median_ns"] for name, one in results(rig).items()} == dict.fromkeys(
        ["console/noisy", "inside/noisy", "edited/renamed", "two/noisy"], 4e6
    )
    assert printed.count("was left out") == printed.count("//:two: twice/iterations:1/manual_time was left out") == 1


def test_a_task_keeps_its_own_benchmark_out(rig):
    declare(rig, a={"run": 'cat "$BENCHMARK_OUT"', "env": {"BENCHMARK_OUT": "mine.json"}})
    rig.write({"mine.json": json.dumps({"benchmarks": ROWS[:1]})})
    rig("run", ":a")


def test_hyperfine_may_time_commands_as_quick_as_its_shell(rig, need):
    need("hyperfine")
    run = """hyperfine --shell=default -r 20 --export-json "$CROSSRIG_BENCHMARK_JSON" 'echo 1' uname"""
    declare(rig, a={"run": run, "format": "hyperfine"})
    rig("run", ":a")
    assert [len(one["runs_ns"][1]) for one in results(rig).values()] == [20, 20]


@pytest.mark.parametrize(
    ("file", "declared", "found"),
    [("nanobench-4.txt", "hyperfine", "nanobench"), ("go-1.19.txt", "google-benchmark", "go")],
)
def test_a_report_in_another_format_is_named(rig, file, declared, found):
    declare(rig, a={"run": ["cat", str(HARNESSES / file)], "format": declared})
    assert f'looks like "format: {found}"' in rig("run", ":a", status=1).tasks["//:a"]["reason"]


def test_an_odd_row_costs_that_row_with_a_warning_in_each_command(rig):
    declare(rig, a={"run": "cat rows.json"})
    rig.write({".gitignore": "build/\n", "rows.json": json.dumps({"benchmarks": ROWS})})
    rig.commit()
    history = str(rig.outside / "history")
    printed = {
        "run": rig("run", ":a", status=1),
        "ab": rig("ab", "--base", "HEAD", ":a", "--json", status=1),
        "compare": rig("compare", "rows.json", "rows.json", "--json", status=1),
        "results": rig("results", "merge", "rows.json"),
        "publish": rig("publish", "rows.json", "--commit", "HEAD", "--device", "box", "--history", history),
    }
    for command, result in printed.items():
        assert all(text in result.stdout + result.stderr for text in WARNINGS), command
    assert printed["run"].stdout.count(WARNINGS[1]) == 1
    (published,) = rig.outside.glob("history/results/*/*.json")
    merged = json.loads(printed["results"].stdout)["benchmarks"]
    for entries in (results(rig).values(), merged, json.loads(published.read_text())["results"]["benchmarks"]):
        assert {one["status"]: one["median_ns"] for one in entries} == {"ran": 5, "failed": None, "skipped": None}
    for command in ("ab", "compare"):
        verdicts = {one["name"].removeprefix("a/"): one for one in json.loads(printed[command].stdout)["benchmarks"]}
        assert (verdicts["good"]["head"], verdicts["odd"]["verdict"], verdicts["absent"]["skipped"]) == (
            5,
            "failed",
            True,
        )


def test_a_series_that_comes_or_goes_between_runs_fails_alone(rig):
    declare(rig, a={"run": """sed "s/comes/BM$$/" rows.json"""})
    rig.write({"rows.json": json.dumps({"benchmarks": [ROWS[0], {"name": "comes", "real_time": 1}]})})
    assert "in some runs and not in others" in rig("run", ":a", status=1).tasks["//:a"]["reason"]
    assert [(one["status"], len(one["runs_ns"])) for one in results(rig).values()] == [("ran", 2), *[("failed", 0)] * 2]
