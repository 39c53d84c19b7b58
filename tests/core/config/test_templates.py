import pytest

from crossrig import UsageError
from crossrig.graph.selection import select
from crossrig.graph.workspace import Workspace
from crossrig.plugins.loading import load_plugins

REGISTRY = """
    version: 1
    templates:
      libs:
        packages: ["libs/*", "!libs/skipped"]
        tasks:
          lint:
            run: "lint {package} {package_name} ${package}"
            env: {A: template, B: template}
            deps: ["//tools:linter"]
"""
FILES = {"registry.yaml": REGISTRY, "tools/tasks.yaml": "tasks: {linter: {run: x}}", "libs/README": ""}
FILES |= {f"libs/{name}/src/file": "" for name in ("a", "b", "skipped")}


def load(rig, files):
    rig.write(files)
    return Workspace(rig.root, load_plugins())


def test_a_template_makes_packages_and_follows_folders_that_come(rig):
    tasks = load(rig, FILES).plan.tasks
    assert sorted(tasks) == ["//libs/a:lint", "//libs/b:lint", "//tools:linter"]
    assert tasks["//libs/a:lint"].run == "lint libs/a a ${package}"
    assert "//libs/c:lint" in load(rig, {"libs/c/file": ""}).plan.tasks


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("**/marker", ["libs/a/src"]),
        ("//libs/b", ["libs/b"]),
        ("libs/a/src/marker", ["libs/a/src"]),
        ("//...", ["tools"]),
    ],
)
def test_a_pattern_may_name_a_file_a_folder_or_packages(rig, pattern, expected):
    registry = REGISTRY.replace("libs/*", pattern)
    tasks = load(rig, FILES | {"registry.yaml": registry, "libs/a/src/marker": ""}).plan.tasks
    assert [task.folder for label, task in tasks.items() if label.endswith(":lint")] == expected


def test_a_package_overrides_keys_or_drops_the_task(rig):
    load(rig, FILES)
    overrides = {
        "libs/a/tasks.yaml": "tasks: {lint: {timeout: 5s, env: {B: own}}}",
        "libs/b/tasks.yaml": "tasks: {lint: false}",
    }
    tasks = load(rig, overrides).plan.tasks
    own = tasks["//libs/a:lint"]
    assert (own.timeout, own.env, own.deps) == (5, {"A": "template", "B": "own"}, ("//tools:linter",))
    assert "//libs/b:lint" not in tasks


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"registry.yaml": REGISTRY.replace("libs/*", "lbis/*")},
            'registry.yaml:4: the pattern "lbis/*" of the template',
        ),
        (
            {"registry.yaml": REGISTRY.replace("libs/skipped", "libs")},
            'registry.yaml:4: the template "libs" matches no',
        ),
        ({"registry.yaml": REGISTRY.replace("env:", "evn:")}, 'registry.yaml:8: unknown key "evn"'),
        (
            {"tools/tasks.yaml": "tasks: {lnter: {run: x}}", "libs/a/tasks.yaml": "tasks: {lint: {cpus: 2}}"},
            'registry.yaml:9: //libs/a:lint depends on "//tools:linter"',
        ),
        ({"libs/a/tasks.yaml": "tasks:\n  lint:\n    deps: [':no']"}, "libs/a/tasks.yaml:3: //libs/a:lint depends on"),
        ({"libs/a/tasks.yaml": "tasks:\n  lint:\n    cpus: many"}, "libs/a/tasks.yaml:3: tasks.lint.cpus must be"),
        ({"libs/a/tasks.yaml": "tasks:\n  lnit: false"}, "libs/a/tasks.yaml:2: no template gives this package"),
        (
            {"tasks.yaml": "tasks:\n  t:\n    run: x\n    matrix: {a: []}"},
            "tasks.yaml:4: tasks.t.matrix.a has no values",
        ),
        (
            {"tasks.yaml": "tasks:\n  t:\n    run: x\n    matrix: {a: [b/c]}"},
            "tasks.yaml:4: each item of tasks.t.matrix.a",
        ),
        ({"tasks.yaml": "tasks:\n  t: {run: x, outputs: [o], matrix: {a: [b, c]}}"}, "tasks.yaml:2: the output"),
        (
            {"tasks.yaml": "tasks:\n  t: {uses: pytest, python: 3.12, matrix: {python: [3.11]}}"},
            "tasks.yaml:2: tasks.t.python",
        ),
        ({"tasks.yaml": "tasks:\n  t:\n    run: x\n    shards: 2"}, 'tasks.yaml:4: "shards" is for tests'),
    ],
)
def test_a_fault_is_reported_in_the_file_that_has_it(rig, files, expected):
    with pytest.raises(UsageError) as caught:
        load(rig, FILES | files)
    assert str(caught.value).startswith(expected)


MATRIX = """
    tasks:
      build:
        run: "cc {mode} {other}"
        outputs: ["out/{mode}"]
        env: {COMMON: 1}
        matrix:
          mode: {debug: , asan: {env: {CFLAGS: -fsanitize=address}}}
      test: {kind: test, run: "p{py}", deps: [":build"], shards: 2, matrix: {py: [3.10, 3.11], mode: [debug, asan]}}
      all-modes: {deps: [":build"]}
"""


def test_a_matrix_gives_variants_that_depend_on_their_like(rig):
    workspace = load(rig, {"tasks.yaml": MATRIX})
    tasks = workspace.plan.tasks
    asan = tasks["//:build+asan"]
    assert (asan.run, asan.env) == ("cc asan {other}", {"COMMON": "1", "CFLAGS": "-fsanitize=address"})
    test = tasks["//:test+3.10,asan,2-of-2"]
    assert (test.run, test.deps, test.shard) == ("p3.10", ("//:build+asan",), (1, 2))
    assert tasks["//:all-modes"].deps == ("//:build+debug", "//:build+asan")
    assert len(select(workspace, [":test+3.11"]).chosen) == 4
    assert len(select(workspace, [":test+asan,3.11"]).chosen) == 2


def test_a_target_that_is_not_enabled_has_no_instance(rig):
    files = {"registry.yaml": "version: 1\ntargets: [x86]", "tasks.yaml": "tasks: {t: {run: x, targets: [x86, arm64]}}"}
    assert list(load(rig, files).plan.tasks) == ["//:t@x86"]
