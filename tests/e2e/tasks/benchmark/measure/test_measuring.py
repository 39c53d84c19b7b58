"""`uses: benchmark`, with commands whose timings are given."""

import json
import signal

import pytest

RESULTS = "build/results/benchmark-results-local.json"
SAMPLE = """
    echo "$1" >> <outside>/order
    time=$(sed -n "$(grep -c "$1" <outside>/order)p" times)
    row() { printf '{"name": "BM", "real_time": %s, "time_unit": "ms"}' "$1"; }
    printf '{"benchmarks": [%s, %s, %s]}' "$(row "$time")" "$(row "$time")" "$(row 900)"
"""


def declare(rig, more="", **commands):
    tasks = (
        f"  {name}: {{uses: benchmark, format: google-benchmark, runs: 3, run: {run}}}\n"
        for name, run in commands.items()
    )
    rig.write(
        {"tasks.yaml": f"tasks:\n{''.join(tasks)}  {more}", "sample.sh": SAMPLE, "times": "10\n12\n11\n20\n20\n20\n"}
    )


def results(rig):
    return {entry["label"]: entry for entry in json.loads(rig.read(RESULTS))["benchmarks"]}


def test_benchmarks_are_sampled_in_turn_after_all_other_tasks_and_summarised(rig):
    declare(rig, "slow: {run: 'sleep 0.3; echo other >> <outside>/order'}", a="sh sample.sh A", b="sh sample.sh B")
    commit = rig.commit()
    printed = rig("run", "//...", "-j", "4").stdout
    assert (rig.outside / "order").read_text().split() == ["other", *"ABABAB"]
    assert "a/BM 11.0 ms ±9.1% - - 3" in " ".join(printed.split())
    file = json.loads(rig.read(RESULTS))
    assert [file[key] for key in ("schema", "commit", "dirty", "device", "environment")] == [
        1,
        commit,
        False,
        "local",
        "host",
    ]
    entry = results(rig)["//:a"]
    assert (entry["id"], entry["status"], entry["verified"]) == ("//:a/BM", "ran", False)
    assert entry["runs_ns"] == [[time * 1e6, time * 1e6, 900e6] for time in (10, 12, 11)]
    assert len(list(rig.root.glob(".crossrig/journal/*/*.json"))) == 6

    rig("run", ":a")
    assert results(rig)["//:a"]["median_ns"] == 20e6
    assert rig.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        ("'kill -SEGV $$'", "was killed by signal 11"),
        ("sleep 600, timeout: 0.5s", "timed out"),
        ("echo fast", "did not print Google Benchmark's JSON"),
        ("'yes | head -c 101000000'", "more than the limit"),
        ("'sh sample.sh B; mkdir <outside>/once'", "exited with status 1"),
        ("'sh sample.sh B | sed s/BM/BM$$/g'", "in some runs and not in others"),
    ],
)
def test_a_benchmark_that_fails_has_no_timing_and_cancels_no_other(rig, run, reason):
    declare(rig, bad=run, good="sh sample.sh A")
    assert rig("run", "//...", status=1).statuses == {"//:bad": "failed", "//:good": "ran"}
    bad, good = results(rig).values()
    assert (bad["status"], bad["runs_ns"], len(good["runs_ns"])) == ("failed", [], 3)
    assert reason in bad["reason"]


def test_an_edit_during_a_measurement_marks_the_results_dirty(rig):
    declare(rig, a="'sh sample.sh A; echo 30 >> times'")
    rig.commit()
    assert "times changed while //:a was measured" in rig("run", ":a").stdout
    assert json.loads(rig.read(RESULTS))["dirty"]


def test_an_interrupted_run_keeps_the_samples_that_it_finished(rig):
    declare(rig, a="'sh sample.sh A; mkdir <outside>/once || { touch <outside>/second; sleep 600; }'")
    running = rig.start("run", ":a")
    rig.until((rig.outside / "second").exists)
    running.process.send_signal(signal.SIGINT)
    assert running.wait().status == 130
    entry = results(rig)["//:a"]
    assert (entry["status"], len(entry["runs_ns"])) == ("cancelled", 1)


@pytest.mark.parametrize(
    ("stop", "edit", "order"),
    [(signal.SIGINT, "", "ABAB"), (signal.SIGKILL, "", "ABAB"), (signal.SIGINT, "#", "ABABAB")],
)
def test_a_stopped_run_resumes_unless_what_it_measured_has_changed(rig, stop, edit, order):
    hang = "test $(wc -l < <outside>/order) = 2 && mkdir <outside>/third && sleep 600"
    declare(rig, a=f"'{hang}; sh sample.sh A'", b="sh sample.sh B")
    running = rig.start("run", "//...")
    rig.until((rig.outside / "third").exists)
    running.process.send_signal(stop)
    running.wait()
    rig.write({"sample.sh": SAMPLE + edit})
    rig("run", "//...", "--resume")
    assert "".join((rig.outside / "order").read_text().split()[2:]) == order
    assert [run[0] for run in results(rig)["//:a"]["runs_ns"]] == ([12e6, 11e6, 20e6] if edit else [10e6, 12e6, 11e6])


@pytest.mark.parametrize(("first", "second", "expected"), [(":a", ":work", "AAAW"), (":work", ":a", "WAAA")])
def test_a_measurement_and_another_runs_tasks_wait_for_each_other(rig, first, second, expected):
    gate = "touch <outside>/begun; until test -e <outside>/go; do sleep 0.02; done"
    declare(rig, f"work: {{run: '{gate}; echo W >> <outside>/order'}}", a=f"'{gate}; sh sample.sh A'")
    one = rig.start("run", first)
    rig.until((rig.outside / "begun").exists)
    other = rig.start("run", second)
    assert "Waiting for" in other.process.stdout.readline()
    (rig.outside / "go").touch()
    assert (one.wait().status, other.wait().status) == (0, 0)
    assert "".join((rig.outside / "order").read_text().split()) == expected
