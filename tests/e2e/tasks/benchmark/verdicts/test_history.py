"""From past commits to a history, and from its events to verdicts and acceptances."""

import json
import shlex

import pytest

from histories import Invented, commit_id, invent


@pytest.fixture
def events(rig):
    rig.write({"registry.yaml": "version: 1\nhistory: {store: ../history}\nmeasuring: {runs: 1}"})
    return lambda: json.loads(rig("report", "--json").stdout)["events"]


def test_a_suspected_change_is_settled_by_its_own_command_and_then_accepted(rig, bench, events):
    commits = []
    for at in range(11):
        bench(sort=1000 if at < 9 else 2000, hash=500)
        commits.append(rig.commit())
        if at % 2 == 0:
            rig.git("tag", f"v{at}")
    assert "Published 6 of 6 commits" in rig("backfill", "v0..", "//lib:speed", "--tags").stdout
    assert "Published 0 of 6 commits" in rig("backfill", "v0..", "//lib:speed", "--tags").stdout
    (event,) = events()
    assert [event[key] for key in ("commits", "series", "status")] == [commits[9:], ["lib:speed/sort"], "suspected"]
    assert event["change"] == pytest.approx(1)

    rig(*shlex.split(event["changes"][0]["command"])[1:], "--no-why")
    assert [(one["commits"], one["status"]) for one in events()] == [([commits[9]], "confirmed")]

    assert commits[9][:12] in rig("accept", "HEAD", "--reason=x", status=2).stderr
    assert "No series of that regression" in rig("accept", "HEAD~", "--series=hash", "--reason=x", status=2).stderr
    rig("accept", "HEAD~", "--reason", "It is stable now")
    assert [one["status"] for one in events()] == ["accepted"]
    rig("report", "--markdown", "summary.md")
    assert "No regression is open" in rig.read("summary.md") and "It is stable now" in rig.read("summary.md")


def test_a_file_of_ab_clears_a_change_that_was_the_machines(rig, bench, events):
    bench(sort=1000)
    for _ in range(6):
        commit = rig.commit()
        rig("run", "//lib:speed")
        path = rig.root / "build/results/benchmark-results-local.json"
        rig("publish")
    slower = json.loads(path.read_bytes()) | {"commit": rig.commit()}
    slower["benchmarks"][0]["runs_ns"] = [[3000]]
    path.write_text(json.dumps(slower))
    rig("publish")
    assert [one["status"] for one in events()] == ["suspected"]
    (file := rig.outside / "ab.json").write_text(rig("ab", "--base", commit, "//lib:speed", "--json").stdout)
    assert [rig("publish", str(file)).stdout.split()[0] for _ in range(2)] == ["Published", "Already"]
    assert events() == []

    rig.write({"lib/times": "sort 5"})
    assert "no uncommitted changes" in rig("ab", "--base", commit, "//lib:speed", "--publish", status=2).stderr


def test_commits_from_before_the_benchmark_get_todays_and_a_broken_one_is_recorded(rig, bench):
    (rig.root / "registry.yaml").unlink()
    commits = []
    for times in ("sort 100\n", "sort 100\n", "sort ?\n"):
        rig.write({"lib/times": times})
        commits.append(rig.commit())
    bench(sort=100)
    rig.write({"registry.yaml": "version: 1\nhistory: {store: ../history}\nmeasuring: {overlay: [lib/report.sh]}"})
    status = rig.git("status", "--porcelain")
    assert "Published 3 of 3" in rig("backfill", f"{commits[0]}..HEAD", "//lib:speed").stdout
    assert rig.git("status", "--porcelain") == status
    (failure,) = json.loads(rig("report", "--json").stdout)["failures"]
    assert (failure["name"], failure["commits"], failure["has_run"]) == ("lib:speed", commits[2:], True)


@pytest.mark.parametrize(
    ("span", "expected"), [("HEAD", "must be like"), ("HEAD..HEAD~", "must be an ancestor"), ("v9..", 'no commit "v9"')]
)
def test_a_range_that_is_none_is_refused(rig, bench, events, span, expected):
    bench(sort=1)
    rig.commit(), rig.commit()
    assert expected in rig("backfill", span, "//lib:speed", status=2).stderr


def test_accepting_a_commit_leaves_a_wider_range_open_and_outlasts_more_results(rig, events):
    folder, often = rig.root.parent / "history", Invented("often", steps={22: 2})
    invent(folder, [often, Invented("seldom", steps={24: 2}, measured=range(0, 60, 5))], 56)
    rig("accept", commit_id(22)[:7], "--reason=x")
    assert {one["series"][0]: one["status"] for one in events()} == {"often": "accepted", "seldom": "confirmed"}
    rig("accept", commit_id(25), "--reason=y")
    invent(folder, [Invented("seldom", steps={24: 2}, measured=range(21, 25))], 25)
    assert next((one["commits"], one["status"]) for one in events()) == ([commit_id(24)], "accepted")
