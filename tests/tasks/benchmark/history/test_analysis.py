import json
import shutil

import pytest

from crossrig.api import Commits
from crossrig_tasks.benchmark.backfill.order import coarse_first
from crossrig_tasks.benchmark.dashboard import summary
from crossrig_tasks.benchmark.formats.sample import Reading
from crossrig_tasks.benchmark.history.analysis import Analysis
from crossrig_tasks.benchmark.history.annotations import Acceptance, Cause, Profile, PublishedVerdicts, SeriesVerdict
from crossrig_tasks.benchmark.history.store import HistoryStore, Published
from crossrig_tasks.benchmark.results.records import Benchmark, Results
from histories import FAILED, Invented, commit_id, invent

PLACES = {commit_id(at): at for at in range(100)}


@pytest.fixture
def analyse(tmp_path):
    def run(*series, annotations=(), count=40, **more):
        store = invent(tmp_path / "history", series, count, **more)
        for record in annotations:
            store.annotate(record)
        return Analysis(store, Commits(tmp_path), None)

    return run


def told(analysis):
    return [([PLACES[one] for one in event.commits], event.series, event.status) for event in analysis.events]


def ids(*places):
    return list(map(commit_id, places))


def verdict(commits, kind, **more):
    found = SeriesVerdict(id="//a", metric="time", device="desk", verdict=kind, **more)
    return PublishedVerdicts(tool="bisect", commits=ids(*commits), benchmarks=[found])


def test_each_change_is_at_its_own_commit_and_those_of_one_commit_are_one_event(analyse):
    found = analyse(Invented("a", steps={10: 1.3, 25: 1.5}), Invented("b", steps={25: 2}), Invented("c"))
    assert told(found) == [([25], ["b", "a"], "confirmed"), ([10], ["a"], "confirmed")]
    assert [event.change for event in found.events] == pytest.approx([1, 0.3], abs=0.05)


def test_a_gradual_change_is_not_laid_at_another_series_commit(analyse):
    found = analyse(Invented("slope", steps=dict.fromkeys(range(40), 1.005), noise=0.01), Invented("b", steps={20: 2}))
    assert [names for commits, names, _ in told(found) if len(commits) == 1] == [["b"]]
    assert all(event.changes[0].gradual for event in found.events if "slope" in event.series)


def test_a_new_change_is_suspected_and_has_the_command_that_settles_it(analyse):
    found = analyse(Invented("a", steps={39: 1.5}))
    assert told(found) == [([39], ["a"], "suspected")]
    expected = f"crossrig bisect --good {commit_id(38)[:12]} --bad {commit_id(39)[:12]} //a --publish"
    assert found.events[0].changes[0].command == expected


def test_a_series_that_is_measured_less_often_keeps_its_own_range(analyse):
    found = analyse(Invented("a", steps={52: 2}, measured=range(0, 100, 5)), Invented("b", steps={54: 2}), count=100)
    assert told(found) == [([51, 52, 53, 54, 55], ["a"], "confirmed"), ([54], ["b"], "confirmed")]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ({10: 1.5, 20: 1 / 1.5}, {10: "mended"}),
        ({10: 1.5, 39: 1 / 1.5}, {10: "mended"}),
        ({10: 1.5, 20: 2, 30: 1 / 1.5}, {10: "mended", 20: "confirmed"}),
        ({10: 1.5, 20: 1.3, 30: 1 / 1.5}, {10: "mended", 20: "confirmed"}),
        ({10: 2, 20: 1.15, 30: 0.5}, {10: "mended", 20: "confirmed"}),
        ({10: 1.5, 20: 2, 30: 1 / 3}, {10: "mended", 20: "mended"}),
        ({10: 2, 20: 0.75}, {10: "confirmed", 20: "confirmed"}),
        ({10: 1.5, 20: 0.3}, {10: "mended", 20: "confirmed"}),
    ],
)
def test_a_regression_is_mended_by_what_undoes_it(analyse, steps, expected):
    assert {commits[0]: status for commits, _, status in told(analyse(Invented("a", steps=steps)))} == expected


@pytest.mark.parametrize("field", ["environment", "device_description"])
def test_a_change_of_environment_or_machine_is_not_laid_on_code(analyse, field):
    found = analyse(Invented("a", steps={15: 1.5, 30: 1.3}), settings=lambda at: {field: "new" if at >= 15 else "old"})
    assert told(found) == [([30], ["a"], "confirmed"), ([15], ["a"], "external")]
    assert found.events[1].changes[0].reason == "from old to new"
    assert [event.commits for event in summary.as_json(found)["events"]] == [ids(30)]


def test_a_regression_can_be_mended_on_the_next_machine(analyse):
    found = analyse(Invented("a", steps={10: 2, 30: 0.5}), settings=lambda at: {"device_fingerprint": str(at // 20)})
    assert told(found) == [([10], ["a"], "mended")]


def test_a_device_that_lags_keeps_its_regressions_and_failures(analyse):
    late = {"device": "phone", "measured": range(35)}
    found = analyse(Invented("a"), Invented("b", steps={20: 2}, **late), Invented("c", steps={30: FAILED}, **late))
    assert (told(found), len(found.failures)) == ([([20], ["b"], "confirmed")], 1)
    assert found.notes == [f"phone has no results after {commit_id(34)[:12]}."]


def test_what_cannot_be_judged_or_trusted_says_so(analyse, tmp_path):
    found = analyse(Invented("a", steps={20: 2}), settings=lambda at: {"device_fingerprint": str(at)})
    assert found.events == [] and "1 series cannot be judged" in found.notes[0]
    shutil.rmtree(tmp_path / "history")
    assert told(analyse(Invented("a", steps={20: 2}), settings=lambda at: {"dirty": True})) == [
        ([20], ["a"], "suspected")
    ]


def test_a_merged_branch_is_not_blamed_for_lacking_a_commit(rig):
    commits = [rig.commit() for _ in range(20)]
    rig.git("checkout", "-b", "side", commits[5])
    rig.write({"side": ""})
    commits += [rig.commit() for _ in range(6)]
    rig.git("checkout", "main")
    commits += [rig.commit() for _ in range(6)]
    rig.git("merge", "--no-ff", "side")
    store = invent(rig.outside / "history", [Invented("a", steps={10: 2, 20: 0.5, 26: 2})], 32, ids=commits)
    assert [(one.commits, one.status) for one in Analysis(store, Commits(rig.root), "main").events] == [
        ([commits[10]], "confirmed")
    ]


def test_machines_that_take_turns_do_not_hide_a_step(analyse):
    steps = {at: 3 if at % 2 else 1 / 3 for at in range(1, 40)} | {20: 1.3 / 3}
    found = analyse(Invented("a", steps=steps), settings=lambda at: {"device_fingerprint": str(at % 2)})
    assert [commits for commits, _, status in told(found) if status != "external"] == [[20]]


def test_a_published_verdict_narrows_and_confirms_a_change_and_brings_its_causes(analyse):
    series = (Invented("a", steps={32: 2}, measured=range(0, 40, 5)), Invented("b"))
    found = analyse(
        *series,
        annotations=[verdict([32], "regressed", causes=[Cause("inflate", 0.9)], profile=Profile(["It is rough"]))],
        count=36,
    )
    assert told(found) == [([32], ["a"], "confirmed")]
    assert "Cause: inflate\n    It is rough" in summary.as_text(found)


@pytest.mark.parametrize(
    ("commits", "interval", "status"),
    [([38, 39], (-0.02, 0.02), "cleared"), ([38], (-0.02, 0.02), "suspected"), ([39], (-0.9, 0.9), "suspected")],
)
def test_a_verdict_clears_a_change_only_if_it_rules_it_out(analyse, commits, interval, status):
    found = analyse(Invented("a", steps={39: 1.5}), annotations=[verdict(commits, "unchanged", interval=interval)])
    assert told(found) == [([39], ["a"], status)]


def test_an_event_stays_open_until_all_its_series_are_accepted(analyse):
    series = [Invented(name, steps={20: 2}) for name in "ab"]
    some = Acceptance(commits=ids(20), series=[("//a", "time", "desk")], reason="Safer")
    assert told(analyse(*series, annotations=[some])) == [([20], ["b", "a"], "confirmed")]
    (event,) = analyse(
        *series, annotations=[Acceptance(commits=ids(19, 20), series=[("//b", "time", "desk")], reason="Safer")]
    ).events
    assert (event.status, event.changes[0].reason) == ("accepted", "Safer")


def test_a_failure_has_its_first_commit_and_its_reason_and_what_was_removed_is_left_out(analyse):
    gone = {"measured": range(30)}
    found = analyse(Invented("a", steps={35: FAILED}), Invented("b", steps={10: 2, 28: FAILED}, **gone))
    assert [(one.name, one.commits, one.reason) for one in found.failures] == [("a", ids(35), "exited with status 39")]
    assert (found.events, found.removed) == ([], {("//b", "time", "desk")})


def test_an_exact_metric_changes_at_once_and_in_its_own_direction(tmp_path):
    store = HistoryStore(str(tmp_path), create=True)
    for at, value in enumerate([0.0, 0.0, 0.9, 0.9001, 0.7]):
        metrics = {"score": Reading([value], better="higher", exact=True)}
        results = Results(
            commit=commit_id(at), device="desk", benchmarks=[Benchmark(id="a", name="a", status="ran", metrics=metrics)]
        )
        store.add(Published(commit_time=at + 1, results=results))
    found = Analysis(store, Commits(tmp_path), None)
    assert [(one.direction, one.status) for one in found.events] == [
        ("regressed", "confirmed"),
        ("improved", "confirmed"),
    ]
    assert json.dumps([one.change for one in found.events], allow_nan=False).endswith("null]")


def test_names_and_subjects_stay_text_in_the_summaries(analyse):
    found = analyse(Invented("<b>\n\x1b", steps={20: 2}), subjects={20: "@all `x`\n# y"})
    assert "(`` @all `x`?# y ``)" in summary.as_markdown(found) and "`<b>?? on desk`" in summary.as_markdown(found)
    assert "\x1b" not in summary.as_text(found)


@pytest.mark.parametrize("count", [0, 1, 2, 9, 100])
def test_backfilling_takes_each_commit_once_and_the_widest_gaps_first(count):
    order = list(coarse_first(count))
    assert sorted(order) == list(range(count))
    assert count != 9 or order[:5] == [8, 0, 4, 2, 6]
