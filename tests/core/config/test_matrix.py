import pytest

from crossrig.api import UsageError, Workspace, load_plugins


def planned(rig, tasks):
    rig.write({"tasks.yaml": f"tasks:\n{tasks}"})
    return Workspace(rig.root, load_plugins()).plan.tasks


def test_double_braces_give_a_placeholders_own_text(rig):
    command = "{target} {{target}} {size} {{size}} ${target} ${{target}} {{other}} {other}"
    (task,) = planned(rig, f"  t: {{run: '{command}', matrix: {{size: [big]}}}}").values()
    assert task.run == "host {target} big {size} ${target} ${host} {{other}} {other}"


def test_too_many_tasks_are_refused_before_any_is_made(rig):
    with pytest.raises(UsageError, match=r"tasks.yaml:2: .* the limit of 250,000 tasks"):
        planned(rig, f"  t: {{run: x, kind: test, shards: 1000, matrix: {{n: {list(range(256))}}}}}")
