import json
import re

import pytest

TASKS = {"p/tasks.yaml": "tasks: {a: {run: touch o, outputs: [o]}, b: {run: 'true', kind: test, deps: [':a']}}"}


def test_list_prints_json_alone_and_takes_selectors(rig):
    rig.write(TASKS)
    (listed,) = json.loads(rig("list", "--kind", "test", "--json").stdout)
    assert (listed["label"], listed["kind"], listed["target"]) == ("//p:b", "test", "host")


@pytest.mark.parametrize(
    ("name", "edge"), [("text", "//p:b\n  needs //p:a"), ("dot", '"//p:b" -> "//p:a"'), ("mermaid", "t1 --> t0")]
)
def test_graph_shows_dependencies(rig, name, edge):
    rig.write(TASKS)
    assert edge in rig("graph", ":b", "--format", name, folder="p").stdout


def test_the_summary_says_where_each_outcome_came_from(rig):
    rig.write({**TASKS, ".gitignore": "o\n"})
    commit = rig.commit()
    summary = rig("run", "//p:b").summary
    assert (summary["schema"], summary["commit"], summary["dirty"]) == (1, commit, False)
    fields = ("label", "kind", "target", "environment", "status")
    assert [[task[field] for field in fields] for task in summary["tasks"]] == [
        ["//p:a", "build", "host", "host", "ran"],
        ["//p:b", "test", "host", "host", "ran"],
    ]
    rig.write({"p/new": ""})
    assert rig("run", "//p:b").summary["dirty"]


def test_doctor_reports_each_target_and_the_workspace(rig):
    rig.write(TASKS)
    printed = rig("doctor").stdout
    assert sorted(re.findall(r"^  (?:x86|arm64) +(only compiles|runs on hardware)", printed, re.MULTILINE)) == [
        "only compiles",
        "runs on hardware",
    ]
    assert "is valid: 2 tasks, 1 package" in printed


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["rnu"], 'Did you mean "run"?'),
        (["run", "//p:c"], "matches no task"),
        (["run", "//...", "--kind", "tests"], 'Did you mean "test"?'),
        (["run", "//...", "--executor", "hots"], 'Did you mean "host"?'),
        (["run", "//...", "-j", "0"], "above zero"),
        (["run", "//...", "--summary", "p"], "is not a file"),
        (["run", "//...", "--summary", "p/tasks.yaml/x"], "not a folder that you can write to"),
        (["list", "--", "x"], 'takes nothing after "--"'),
    ],
)
def test_wrong_usage_exits_2(rig, arguments, expected):
    rig.write(TASKS)
    assert expected in rig(*arguments, status=2).stderr


def test_outside_a_workspace_the_error_says_how_to_start_one(rig):
    assert "version: 1" in rig("list", status=2, folder=rig.outside).stderr


@pytest.mark.parametrize("arguments", [["--help"], ["run", "//..."]])
def test_help_and_a_cached_run_import_nothing_heavy(rig, arguments):
    rig.write(TASKS)
    rig("run", "//...")
    trace = rig(*arguments, variables={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in trace.splitlines()}
    assert "pluggy" in imported
    assert not imported & {"docker", "nox", "numpy", "iree", "rich", "yaml"}
