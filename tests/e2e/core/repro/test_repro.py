import json
import shlex

import pytest

TASKS = """
    tasks:
      gen: {run: cp source o, inputs: [source], outputs: [o]}
      t: {run: "echo read $(cat o) $MODE; test $(cat o) = good", deps: [":gen"], pass_env: [MODE], secret_env: [TOKEN]}
      fine: {run: echo fine}
"""


@pytest.fixture
def summary(rig):
    rig.write({"w/registry.yaml": "version: 1", "w/tasks.yaml": TASKS, "w/source": "bad", ".gitignore": "o"})
    rig.commit()
    return rig("run", "//...", "-k", folder="w", variables={"MODE": "fast-mode", "TOKEN": "hunter2"}, status=1).summary


def repro(rig, record, *arguments, status=1, folder="w", **options):
    (rig.outside / "ci.json").write_text(record if isinstance(record, str) else json.dumps(record))
    return rig("repro", str(rig.outside / "ci.json"), *arguments, status=status, folder=folder, **options)


def snapshot(rig):
    return {path: path.read_bytes() for path in rig.root.rglob("*") if path.is_file()}


def test_the_failed_task_runs_from_its_commit_and_the_users_work_is_untouched(rig, summary):
    rig.write({"w/source": "good"})
    rig.commit()
    rig.write({"w/tasks.yaml": "half: [written", "w/untracked": "mine"})
    before = snapshot(rig)
    printed = repro(rig, summary, variables={"MODE": "other"}).stdout
    assert "| read bad other" in printed
    assert "//:fine" not in printed
    assert "perhaps to other values: MODE." in printed
    assert "were set there, and are not here: TOKEN." in printed
    assert snapshot(rig) == before
    (kept,) = (rig.cache / "repro").iterdir()
    assert f"delete it: {kept}" in printed
    _, *prompt = shlex.split(printed.splitlines()[-1])
    assert rig(*prompt, "--", "cat", "o", folder="w").stdout.count("\nbad") == 1


def test_a_summary_holds_no_forwarded_value(summary):
    assert [value for value in ("fast-mode", "hunter2") if value in json.dumps(summary)] == []


def test_a_named_task_runs_again_though_it_is_cached_and_its_checkout_is_removed(rig, summary):
    assert "//:fine: ran there, ran here, with the same inputs" in repro(rig, summary, ":fine", status=0).stdout
    assert list((rig.cache / "repro").iterdir()) == []


def test_other_hardware_and_uncommitted_changes_are_listed(rig, summary):
    printed = repro(rig, summary | {"dirty": True, "machine": "a \x1b[2Jmainframe"}).stdout
    assert "uncommitted changes" in printed
    assert "It ran on a ?[2Jmainframe; this is" in printed


def test_a_commit_is_fetched_from_the_origin_into_the_checkout_alone(rig, summary):
    rig.commit()
    rig.git("clone", "-q", "--depth=1", f"file://{rig.root}", str(rig.outside / "shallow"))
    assert "| read bad" in repro(rig, summary, folder=rig.outside / "shallow/w").stdout
    assert list(rig.cache.glob("repro/*/.git/config")) and not any(
        "file://" in path.read_text() for path in rig.cache.glob("repro/*/.git/config")
    )
    assert rig.git("-C", str(rig.outside / "shallow"), "rev-list", "--all", "--count") == "1"


def test_a_submodule_is_at_its_recorded_commit(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: 'cat sub/v; false'}}"})
    for version in ("old", "new"):
        rig.write({"sub/v": version})
        for command in (["init", "-q"], ["add", "v"], ["commit", "-qm", version]):
            rig.git("-C", "sub", *command)
        rig.commit()
        if version == "old":
            summary = rig("run", ":t", status=1).summary
    assert "| old" in repro(rig, summary, folder="").stdout


def test_a_results_file_reruns_its_failed_benchmark(rig):
    rig.write({"tasks.yaml": "tasks: {b: {uses: benchmark, format: google-benchmark, run: 'echo crashed >&2; false'}}"})
    rig.commit()
    rig("run", ":b", status=1)
    assert "| crashed" in rig("repro", "build/results/benchmark-results-local.json", status=1).stdout


def test_no_text_of_the_file_is_executed(rig, summary):
    for task in summary["tasks"]:
        task |= dict.fromkeys(("run", "command", "reason", "log"), f"touch {rig.outside}/executed")
    assert "| read bad" in repro(rig, summary).stdout
    assert not (rig.outside / "executed").exists()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda _: "", "is not a run summary"),
        (lambda _: '{"benchmarks": []}', "is not a run summary"),
        (lambda summary: json.dumps(summary)[:200], "cut short"),
        (lambda summary: summary | {"schema": 2}, "has schema 2"),
        (lambda summary: summary | {"commit": None}, "names no commit"),
        (lambda summary: summary | {"commit": "--upload-pack=false"}, "$.commit"),
        (lambda summary: summary | {"commit": "f" * 40}, "Fetch it"),
        (lambda summary: summary | {"tasks": []}, "Nothing failed"),
        (lambda summary: summary | {"tasks": [{"label": "//:tt", "status": "failed"}]}, 'Did you mean "//:t"?'),
        (
            lambda summary: summary | {"environments": [summary["environments"][0] | {"reference": "x:1"}]},
            "not a digest",
        ),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_leaves_no_checkout(rig, summary, change, expected):
    assert expected in repro(rig, change(summary), status=2).stderr
    assert list(rig.cache.glob("repro/*")) == []
