import msgspec
import pytest

from crossrig.api import TaskType, UsageError, Workspace, load_plugins
from crossrig.config.tasks_file import read_package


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


def test_an_axis_that_has_the_name_of_a_switch_sets_it_only_if_it_is_true_or_false(rig):
    tasks = planned(rig, "  t: {uses: pytest, matrix: {incremental: [fast, true]}}")
    assert {label: task.incremental for label, task in tasks.items()} == {"//:t+fast": False, "//:t+true": True}


def test_a_task_type_keeps_its_own_key_named_portable(rig):
    class Options(msgspec.Struct):
        portable: str = ""

    rig.write({"tasks.yaml": "tasks: {t: {uses: own, portable: zip}}"})
    types = {"own": TaskType(name="own", kind="build", options=Options, describe=lambda *_: ())}
    (declared,) = read_package(rig.root, "", "tasks.yaml", (), types)
    assert (declared.options.portable, declared.spec.portable) == ("zip", False)


def test_an_axis_that_has_the_name_of_a_list_does_not_set_it(rig):
    assert [*planned(rig, "  t: {uses: benchmark, run: 'x {sizes}', matrix: {sizes: [1, 2]}}")] == ["//:t+1", "//:t+2"]
