"""`compare` and `publish`, with a history in a folder."""

import json
import math
import random
from pathlib import Path

import pytest


def verdicts(found):
    return {name: one["verdict"] for name, one in found.items()}


def module(**figures):
    return [{"id": "m", "name": "m", "file_bytes": 1000, "dispatch_count": 10} | figures]


@pytest.fixture
def history(rig):
    rig.write({"registry.yaml": "version: 1\nhistory: {store: ../outside/history}"})
    return rig.outside / "history"


def test_two_lone_files_settle_only_what_drift_cannot_explain(rig, stored, judged):
    base = stored({"same": 100, "bit": 100, "much": 100, "gone": 1, "dies": 1}, "a" * 40, modules=module())
    head = stored({"same": 100, "bit": 130, "much": 300, "born": 1, "dies": None}, modules=module(dispatch_count=11))
    assert verdicts(judged("compare", base, head, status=1)) == {
        "dies": "failed",
        "much": "regressed",
        "m [dispatch_count]": "regressed",
        "bit": "inconclusive",
        "same": "inconclusive",
        "gone": "missing",
        "born": "new",
        "m [file_bytes]": "unchanged",
    }
    printed = rig("compare", base, stored({"bit": 130, "same": 100})).stdout
    assert "To settle it: crossrig ab --base aaaaaaaaaaaa //lib:bit //lib:same" in printed


def test_a_size_is_exact_unless_it_has_a_threshold(rig, stored, judged):
    files = [stored({}, modules=module(file_bytes=size)) for size in (1000, 1001)]
    assert judged("compare", *files, status=1)["m [file_bytes]"]["verdict"] == "regressed"
    rig.write({"registry.yaml": "version: 1\nthresholds: [{metric: file_bytes, limit: 1kB}]"})
    assert judged("compare", *files)["m [file_bytes]"]["verdict"] == "unchanged"
    rig.write({"registry.yaml": "version: 1\nthresholds: [{metric: file_bytes, limit: 1ms}]"})
    assert "such as 4kB" in rig("compare", *files, status=2).stderr


def test_an_experimental_device_gates_nothing_and_unlike_machines_decide_nothing(rig, stored, judged):
    base = stored({"a": 100})
    assert judged("compare", base, stored({"a": 900}, experimental=True))["a"]["verdict"] == "regressed"
    result = rig("compare", base, stored({"a": 900}, device_fingerprint="other"))
    assert "another machine" in result.stderr and result.stdout.endswith("1 inconclusive\n")


def test_slow_drift_passes_and_a_real_slowdown_fails(rig, stored, judged, history):
    noise = random.Random(1)
    times = [100 * (1 + 0.04 * math.sin(at / 3) + noise.gauss(0, 0.01)) for at in range(25)]
    rig("publish", *(stored({"a": time, "steady": 100 + at % 2 / 2}, rig.commit()) for at, time in enumerate(times)))
    head = rig.commit()
    found = judged("compare", "HEAD~", stored({"a": times[-1] * 1.06, "steady": 100}, head))
    assert verdicts(found) == {"a": "inconclusive", "steady": "unchanged"}
    found = judged("compare", "HEAD~", stored({"a": times[-1] * 1.2, "steady": 93}, head), status=1)
    assert verdicts(found) == {"a": "regressed", "steady": "improved"}


def test_each_series_has_its_own_baseline_from_the_merge_base_backwards(rig, stored, judged, history):
    first, second, _ = (rig.commit() for _ in range(3))
    rig.git("branch", "work")
    later = rig.commit()
    files = stored({"a": 1, "b": 2}, first), stored({"a": 3, "b": None}, second), stored({"a": 4, "b": 5}, later)
    rig("publish", *files)
    rig.git("checkout", "-q", "work")
    rig.write({"change": ""})
    found = judged("compare", "main", stored({"a": 3, "b": 2, "c": 1}, rig.commit()))
    assert {name: one["base_commit"] for name, one in found.items()} == {"a": second, "b": first, "c": None}
    assert found["c"]["verdict"] == "new"


def test_a_run_is_published_once_and_only_from_a_clean_tree(rig, bench, stored, history):
    bench(a=100)
    commit = rig.commit()
    rig("run", "//...")
    assert "Published" in rig("publish").stdout
    before = {path: path.stat().st_mtime_ns for path in history.rglob("*.json")}
    result = rig("publish", "build/results", stored({"a": 1}, commit, experimental=True))
    assert "Already there" in result.stdout and "box is experimental" in result.stdout
    bench(a=101)
    rig("run", "//...")
    assert "--allow-dirty" in rig("publish", stored({"a": 1}, commit), "build/results", status=2).stderr
    assert {path: path.stat().st_mtime_ns for path in history.rglob("*.json")} == before != {}
    rig("publish", "--allow-dirty")
    assert len(list(history.rglob("*.json"))) == 2


def test_many_publishers_at_once_lose_nothing(rig, stored, history):
    commit = rig.commit()
    files = [stored({"a": 100 + at}, commit) for at in range(6)]
    assert [one.wait().status for one in [rig.start("publish", file, files[0]) for file in files]] == [0] * 6
    found = [json.loads(path.read_text())["results"]["benchmarks"][0]["median_ns"] for path in history.rglob("*.json")]
    assert sorted(found) == list(range(100, 106))


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda text: text[:-9], "JSON"),
        (lambda text: '{"name": "a package"}', "not a results file"),
        (lambda text: text.replace('"schema": 1', '"schema": 2'), "schema 2"),
        (lambda text: text.replace("100", "0"), "time 0"),
        (lambda text: text.replace("100", "NaN"), "time nan"),
        (lambda text: text.replace("[]", json.dumps(module(file_bytes=-5))), "file_bytes"),
        (lambda text: text.replace("[]", json.dumps(module(file_bytes=10**400))), "damaged"),
        (lambda text: text.replace("[]", json.dumps(module(compile_seconds=math.nan))), "compile_seconds"),
    ],
)
def test_a_bad_file_gets_a_message_and_no_verdict(rig, stored, history, spoil, expected):
    good, bad = stored({"a": 100}, "a" * 40), Path(stored({"a": 100}, "a" * 40))
    bad.write_text(spoil(bad.read_text()))
    for command in (("compare", good, str(bad)), ("compare", str(bad), good), ("publish", good, str(bad))):
        result = rig(*command, status=2)
        assert (result.stdout, bad.name in result.stderr, expected in result.stderr) == ("", True, True), result.stderr
    assert not history.exists()


def test_units_are_converted_before_they_are_compared(rig, judged):
    for name, time, unit in (("base", 2, "ms"), ("head", 2, "s"), ("odd", 2, "cycles")):
        row = {"name": "a", "real_time": time, "time_unit": unit}
        rig.write({f"{name}.json": json.dumps({"context": {}, "benchmarks": [row]})})
    assert judged("compare", "base.json", "head.json", status=1)["a"]["change"] == 999
    assert "cycles" in rig("compare", "base.json", "odd.json", status=2).stderr


def test_an_unknown_ref_or_a_damaged_history_is_named(rig, stored, history):
    rig.commit()
    head = stored({"a": 1}, rig.commit())
    assert "neither a file nor a commit" in rig("compare", "mian", head, status=2).stderr
    assert "There is no history" in rig("compare", "main", head, "--history", "typo", status=2).stderr
    assert "has no results of these series" in rig("compare", "main", head).stderr
    rig("publish", stored({"a": 2}, rig.git("rev-parse", "HEAD~")))
    (path,) = history.rglob("*.json")
    path.write_text(path.read_text()[:50])
    assert f"{path.name} is damaged" in rig("compare", "main", head, status=2).stderr


def test_the_baseline_is_a_clean_result_of_the_main_line_and_of_another_commit(rig, stored, judged, history):
    def sized(size, commit, **more):
        return stored({}, commit, modules=module(file_bytes=size), **more)

    rig.commit()
    rig.git("branch", "old")
    rig.write({"lib/file": ""})
    main = rig.commit()
    rig.git("branch", "lib")
    rig.git("checkout", "-q", "old")
    rig.variables["GIT_COMMITTER_DATE"] = "2090-01-01T00:00:00Z"
    old = rig.commit()
    rig.git("checkout", "-q", "main")
    rig.git("merge", "-q", "old", "-m", "merge")
    head = rig.commit()
    rig("publish", sized(2000, main), sized(1000, old), sized(3000, head, date="earlier"))
    rig("publish", sized(5, main, dirty=True), "--allow-dirty")
    for base in ("main", "lib"):
        found = judged("compare", base, sized(3000, head), status=1)["m [file_bytes]"]
        assert (found["base"], found["base_commit"]) == (2000, main)


def test_a_history_inside_the_workspace_leaves_it_clean(rig, stored):
    rig("publish", stored({"caf\udce9": 1}, rig.commit()), "--history", "history")
    assert rig.git("status", "--porcelain") == ""
    rig("report", "--history", "history")


def test_pytest_benchmarks_own_commit_counts(rig, history):
    row = {"name": "a", "fullname": "a", "stats": {"median": 1, "data": [1]}}
    content = {"machine_info": {}, "commit_info": {"id": rig.commit(), "dirty": True}, "benchmarks": [row]}
    rig.write({"r.json": json.dumps(content)})
    assert "uncommitted changes" in rig("publish", "r.json", "--commit", "HEAD", status=2).stderr
