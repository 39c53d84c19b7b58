"""Sizes, memory, build times, counters and reported metrics, through each command."""

import json
import sys

import pytest

AB = ("ab", "--base", "HEAD", "//...")


def declare(rig, **tasks):
    rig.write({"tasks.yaml": json.dumps({"tasks": tasks}), ".gitignore": "out\n"})


def report(rig, unit="", **values):
    listed = [{"name": name, "value": value, "unit": unit, "better": "higher"} for name, value in values.items()]
    declare(rig, score={"uses": "benchmark", "format": "metrics", "run": ["echo", json.dumps(listed)], "runs": 3})


def verdicts(found):
    return {name: (one["verdict"], one["gates"]) for name, one in found.items()}


def test_a_reported_metric_is_shown_and_gates_only_when_it_is_asked_for(rig, judged):
    report(rig, accuracy=0.9, gain=-2, errors=0)
    rig.commit()
    report(rig, accuracy=0.8, gain=-1, errors=0)
    expected = {"score [accuracy]": "regressed", "score [gain]": "improved", "score [errors]": "unchanged"}
    assert verdicts(judged(*AB)) == {name: (verdict, False) for name, verdict in expected.items()}
    assert verdicts(judged(*AB, "--metric=accuracy", status=1)) == {"score [accuracy]": ("regressed", True)}
    rig(*AB, "--metric=accuracy", "--threshold=0.15")
    assert 'Did you mean "accuracy"?' in rig(*AB, "--metric=acuracy", status=2).stderr
    rig.write({"registry.yaml": "version: 1\nthresholds: [{metric: accuracy, limit: 1%}]"})
    rig(*AB, status=1)
    rig.write({"registry.yaml": "version: 1\nthresholds: [{metric: acuracy, limit: 1%}]"})
    assert 'matches no benchmark that reports "acuracy"' in rig(*AB, status=2).stderr


def test_a_reported_metric_goes_through_results_history_and_bisect(rig, judged):
    commits, history = [], ("--history", str(rig.outside / "history"))
    for accuracy in (0.9, 0.7, 0.7):
        report(rig, accuracy=accuracy)
        commits.append(rig.commit())
        assert f" {accuracy} " in rig("run", ":score").stdout
        rig("publish", *history)
    found = judged("compare", commits[0], "build/results", *history, "--metric=accuracy", status=1)["score [accuracy]"]
    assert [found[key] for key in ("base", "head", "better", "method")] == [0.9, 0.7, "higher", "exact"]
    assert "1 series" in rig("report", *history).stdout
    assert json.loads(rig("bisect", "--good", commits[0], ":score", "--json").stdout)["culprit"] == commits[1]


def test_a_metric_whose_unit_differs_between_the_sides_is_an_error(rig):
    report(rig, "tokens/s", rate=5)
    rig.commit()
    rig("run", ":score")
    (rig.root / "build/results").rename(rig.outside / "before")
    report(rig, "tokens/ms", rate=5)
    rig("run", ":score")
    for command in (AB, ("compare", str(rig.outside / "before"), "build/results")):
        refused = rig(*command, status=2)
        assert not refused.stdout and 'The base reports it in "tokens/s"' in refused.stderr


def test_sizes_are_exact_and_need_no_command(rig, judged):
    def build(size, *sizes):
        run = f"mkdir -p out; head -c {size} /dev/zero > out/a; echo > out/b"
        declare(
            rig, build={"run": run, "outputs": ["out"]}, size={"uses": "benchmark", "sizes": sizes, "deps": [":build"]}
        )

    build(1000, "out", "out/b")
    rig.commit()
    build(1001, "out", "out/b")
    found = judged(*AB, "--metric=file_bytes", status=1)
    figures = {name: (one["verdict"], one["head"], one["pairs"]) for name, one in found.items()}
    assert figures == {"size/out [file_bytes]": ("regressed", 1002, 1), "size/out/b [file_bytes]": ("unchanged", 1, 1)}
    rig(*AB, "--metric=file_bytes", "--threshold=1kB")
    build(1000, "out/c")
    assert 'there is no out/c. Add the task that writes it to "deps"' in rig("run", ":size", status=1).stdout


@pytest.mark.parametrize("result_format", ["time", "google-benchmark"])
def test_peak_memory_is_measured_whether_or_not_a_harness_reports_it(rig, judged, result_format):
    def filling(megabytes):
        script = f"""b"x" * {megabytes}_000_000; print('{{"benchmarks": [{{"name": "a", "real_time": 1}}]}}')"""
        declare(rig, speed={"uses": "benchmark", "format": result_format, "run": [sys.executable, "-IS", "-c", script]})

    filling(30)
    rig.commit()
    filling(60)
    found = judged(*AB, "--metric=peak_memory_bytes", status=1)["speed [peak_memory_bytes]"]
    assert found["head"] - found["base"] == pytest.approx(30e6, rel=0.1)


def test_a_counter_is_judged_on_request_in_the_direction_that_its_threshold_gives(rig, judged):
    def counting(value):
        row = {"name": "a", "real_time": 1, "FLOPS": value, "bytes_per_second": value}
        declare(
            rig,
            speed={
                "uses": "benchmark",
                "format": "google-benchmark",
                "run": ["echo", json.dumps({"benchmarks": [row]})],
            },
        )

    counting(100)
    rig.commit()
    counting(200)
    assert [*judged(*AB)] == ["speed/a"]
    both = judged(*AB, "--metric=FLOPS", "--metric=bytes_per_second", status=1)
    assert [one["verdict"] for one in both.values()] == ["regressed", "improved"]
    rig.write({"registry.yaml": "version: 1\nthresholds: [{metric: FLOPS, better: higher, limit: 2%}]"})
    assert judged(*AB)["speed/a [FLOPS]"]["verdict"] == "improved"


def test_a_build_is_timed_from_nothing_each_time_and_so_is_one_that_it_depends_on(rig, judged):
    def building(seconds):
        run = f'test ! -e out -a ! -e "$CROSSRIG_SCRATCH/made" && touch out "$CROSSRIG_SCRATCH/made" && sleep {seconds}'
        first = {"run": run, "outputs": ["out"], "scratch": True}
        declare(rig, first=first, second={"run": "test -e out", "deps": [":first"]})

    building(0)
    rig.commit()
    building(0.3)
    found = judged(*AB, "--metric=build_time", "--threshold=150ms", status=1)
    assert verdicts(found) == {"first [build_time]": ("regressed", True), "second [build_time]": ("unchanged", True)}
    assert "warning" not in rig("run", "//...").stdout


def test_a_gate_that_could_only_pass_is_refused_or_inconclusive(rig, judged):
    declare(rig, speed={"uses": "benchmark", "run": "true", "runs": 1})
    rig.commit()
    rig("run", ":speed")
    compare = ("compare", "build/results", "build/results", "--metric=instructions")
    assert 'only with "record: [instructions]"' in rig(*compare, status=2).stderr
    assert 'List the files under "sizes"' in rig(*AB, "--metric=file_bytes", status=2).stderr
    assert judged(*AB, "--metric=peak_memory_bytes")["speed [peak_memory_bytes]"]["verdict"] == "inconclusive"


def test_a_metric_that_rises_from_zero_is_bisected(rig):
    commits = []
    for errors in (0, 0, 5, 5):
        listed = json.dumps([{"name": "errors", "value": errors}])
        declare(rig, score={"uses": "benchmark", "format": "metrics", "run": ["echo", listed]})
        commits.append(rig.commit())
    said = rig("bisect", "--good", commits[0], ":score", "--metric=errors").stdout
    assert "regressed, from 0 to 5" in said and f"The culprit is {commits[2][:12]}" in said
