"""Duets, on real commands. Harnesses here report fixed times, and no test rests on this machine's speed."""

import json
import os
import sys

import pytest

AB = ("ab", "--base", "HEAD", "//...")
HARNESS = """
    import json, os, sys
    cores, in_duet = os.sched_getaffinity(0), "CROSSRIG_DUET" in os.environ
    with open(sys.argv[1], "a") as log:
        print(len(cores), min(cores), in_duet, file=log)
    times = json.load(open("rows.json"))[in_duet]
    rows = [{"name": name, "real_time": wall, "cpu_time": cpu} for name, (wall, cpu) in times.items()]
    print(json.dumps({"benchmarks": rows}))
"""


@pytest.fixture
def harness(rig):
    """`alone` and `in_duets` give each series' wall time and CPU time."""

    def write(alone, in_duets, **keys):
        run = [sys.executable, "-IS", "harness.py", str(rig.outside / "log")]
        task = {"uses": "benchmark", "format": "google-benchmark", "run": run, "duet": True} | keys
        rig.write(
            {
                "harness.py": HARNESS,
                "rows.json": json.dumps([alone, in_duets]),
                "tasks.yaml": json.dumps({"tasks": {"speed": task}}),
            }
        )

    return write


def declare(rig, run, **keys):
    rig.write({"tasks.yaml": json.dumps({"tasks": {"speed": {"uses": "benchmark", "run": run, "duet": True} | keys}})})


@pytest.mark.parametrize("more", [(), ("--sandbox",)])
def test_both_sides_run_on_one_core_and_are_judged_by_cpu_time(rig, harness, judged, need, more):
    need("bwrap")
    harness({"a": (100, 90)}, {"a": (100, 100)})
    rig.commit()
    harness({"a": (1700, 1440)}, {"a": (1600, 1600)})
    # The threshold is wide, so that the waits of a loaded machine trip no guard.
    found = judged(*AB, "--threshold=900%", *more, status=1)["speed/a"]
    figures = [found[key] for key in ("method", "base", "head", "base_cpu", "head_cpu", "pairs")]
    assert (figures, found["change"]) == (["duet", 100, 1700, 100, 1600, 10], pytest.approx(15))
    runs = [line.split() for line in (rig.outside / "log").read_text().splitlines()]
    duets = [run[:2] for run in runs if run[2] == "True"]
    assert len(duets) == 20 and duets[::2] == duets[1::2] and {cores for cores, _ in duets} == {"1"}
    assert {run[0] for run in runs if run[2] == "False"} == {str(len(os.sched_getaffinity(0)))}


def test_only_the_series_that_a_duet_would_get_wrong_are_measured_in_turns(rig, harness, judged):
    usual = {"fine": (9, 9), "cache": (9, 9), "sleep": (9, 9), "pool": (9, 1), "wall": (9, None)}
    in_duets = usual | {"pool": (900, 1)}
    harness(usual, in_duets)
    rig.commit()
    harness(usual | {"cache": (900, 900), "sleep": (900, 9), "pool": (900, 1)}, in_duets)
    found = judged(*AB, "--threshold=4000%", status=1)
    assert {name.removeprefix("speed/"): (one["verdict"], one["method"]) for name, one in found.items()} == {
        "fine": ("unchanged", "duet"),
        **dict.fromkeys(("cache", "sleep", "pool"), ("regressed", "pairs")),
        "wall": ("unchanged", "pairs"),
    }
    assert found["speed/wall"]["reason"] == "measured in turns, as its harness reports no CPU time"


def test_a_new_sleep_is_not_hidden(rig, judged):
    declare(rig, "sleep 0")
    rig.commit()
    declare(rig, "sleep 0.15")
    found = judged(*AB, status=1)["speed"]
    assert (found["method"], found["reason"]) == (
        "pairs",
        "measured in turns, as the sides differ in how long they wait",
    )


def test_what_cannot_run_twice_at_once_fails_its_duet_and_says_so(rig, judged):
    # In a duet it never gives the folder up, so that the clash does not depend on timing.
    claim = f'mkdir {rig.outside}/port || exit; [ "$CROSSRIG_DUET" ] || rmdir {rig.outside}/port'
    declare(rig, claim, duet=False)
    rig.commit()
    assert judged(*AB, "--threshold=900%")["speed"]["method"] == "pairs"
    found = judged(*AB, "--method=duet", "--threshold=9000%", status=1)["speed"]
    assert found["verdict"] == "failed" and "may not be able to run twice at once" in found["reason"]


def test_what_is_held_alone_takes_turns(rig, harness, judged):
    harness({"a": (9, 9)}, {}, exclusive=["board"])
    rig.commit()
    assert judged(*AB)["speed/a"]["reason"] == 'measured in turns, as it holds "board" alone'


def test_pytest_benchmark_is_switched_to_cpu_time(rig, judged):
    test = "def test_it(benchmark): benchmark.pedantic(sum, [range(50000)], rounds=5)"
    flags = '-q -p pytest_benchmark.plugin -p no:cacheprovider --benchmark-json="$CROSSRIG_BENCHMARK_JSON"'
    run = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest {flags}"
    declare(rig, run, format="pytest-benchmark")
    rig.write({"test_a.py": test, ".gitignore": "__pycache__"})
    rig.commit()
    (found,) = judged(*AB, "--threshold=900%").values()
    assert found["method"] == "duet" and found["head_cpu"] > 0


def test_an_inconclusive_verdict_says_what_was_shown_and_which_method_would_settle_it(rig, judged):
    def swinging(side, first):
        time = f"$((100 + ($(echo >> {rig.outside}/{side}; wc -l < {rig.outside}/{side}) + {first}) % 2 * 7))"
        row = """'{"name": "a", "real_time": '$t', "cpu_time": '$t'}'"""
        declare(rig, f"""t={time}; echo '{{"benchmarks": ['{row}']}}'""", format="google-benchmark")

    swinging("base", 0)
    rig.commit()
    swinging("head", 1)
    found = judged(*AB, "--method=pairs", "--pairs=10")["speed/a"]
    assert "% slower. A decision would take about" in found["reason"] and "--method duet" in found["reason"]
