import pytest

from crossrig import UsageError
from crossrig.graph.selection import select
from crossrig.graph.workspace import Workspace
from crossrig.plugins.loading import load_plugins


@pytest.fixture
def workspace(rig):
    rig.write(
        {
            "tasks.yaml": "tasks: {lint: {run: x, kind: test}, deploy: {run: x, manual: true}}",
            "libs/math/tasks.yaml": """
                tasks:
                  build: {run: x}
                  math: {run: x}
                  cross: {run: "cc {target} ${target}", targets: [x86, arm64], outputs: ["{target}"], deps: [":build"]}
                  unit: {run: x, kind: test, targets: [x86, arm64], deps: [":cross"]}
            """,
            "libs/mathx/tasks.yaml": "tasks: {build: {run: x}}",
        }
    )
    return Workspace(rig.root, load_plugins())


@pytest.mark.parametrize(
    ("pattern", "folder", "expected"),
    [
        ("//libs/math:build", "", "libs/math:build"),
        ("//libs/math", "", "libs/math:math"),
        ("libs/math:build", "", "libs/math:build"),
        (":build", "libs/math", "libs/math:build"),
        (":build", "libs/math/src", "libs/math:build"),
        ("../mathx:build", "libs/math", "libs/mathx:build"),
        ("//...:build", "", "libs/math:build libs/mathx:build"),
        ("//libs/mathx/...", "", "libs/mathx:build"),
        ("//libs/math/...:build", "", "libs/math:build"),
        ("...", "libs/mathx", "libs/mathx:build"),
        ("//libs/math:cross", "", "libs/math:cross@x86 libs/math:cross@arm64"),
        ("//libs/math:cross@arm64", "", "libs/math:cross@arm64"),
        ("//:all", "", ":lint"),
        ("//:deploy", "", ":deploy"),
    ],
)
def test_patterns_follow_bazel(workspace, pattern, folder, expected):
    assert select(workspace, [pattern], folder=folder).chosen == {f"//{label}" for label in expected.split()}


def test_filters_apply_to_the_selected_and_not_to_their_dependencies(workspace):
    foreign = next(name for name in ("x86", "arm64") if not workspace.targets[name].native)
    selection = select(workspace, ["//..."], kinds=["test"], targets=[foreign])
    assert list(selection.tasks) == ["//libs/math:build", f"//libs/math:cross@{foreign}", f"//libs/math:unit@{foreign}"]
    assert selection.chosen == {f"//libs/math:unit@{foreign}"}


def test_the_native_target_includes_host_tasks(workspace):
    native = next(name for name in ("x86", "arm64") if workspace.targets[name].native)
    assert select(workspace, ["//..."], kinds=["test"], targets=[native]).chosen == {
        "//:lint",
        f"//libs/math:unit@{native}",
    }


def test_the_target_is_expanded_but_a_shell_variable_is_not(workspace):
    assert workspace.plan.tasks["//libs/math:cross@arm64"].run == "cc arm64 ${target}"


@pytest.mark.parametrize(
    ("pattern", "options", "expected"),
    [
        ("//libs/math:biuld", {}, 'Did you mean "//libs/math:build"?'),
        ("//lbs/...", {}, 'Did you mean "//libs/..."?'),
        ("//libs/math:cross@x68", {}, 'Did you mean "//libs/math:cross@x86"?'),
        ("//...:deploy", {}, "only manual tasks"),
        ("//...", {"kinds": ["training"]}, "selects no task"),
        ("//...", {"targets": ["amr64"]}, 'Did you mean "arm64"?'),
        ("//a b:c d", {}, "is not a pattern"),
    ],
)
def test_selecting_nothing_is_an_error_that_helps(workspace, pattern, options, expected):
    with pytest.raises(UsageError) as caught:
        select(workspace, [pattern], **options)
    assert expected in str(caught.value)


def test_records_cannot_be_changed(workspace):
    with pytest.raises(AttributeError):
        workspace.plan.tasks["//:lint"].run = "other"
