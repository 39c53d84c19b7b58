"""A run resolves only the tasks that a change has reached, and reports what a run with no snapshot would."""

import os
import random
import shutil
import time

import pytest

from crossrig.api import RunOptions, Workspace, load_plugins, run_tasks
from crossrig.engine import lookup
from crossrig.files import index, observer
from crossrig.files.snapshot import FILE
from crossrig.graph.selection import select

TASKS = {
    "a/tasks.yaml": "tasks: {t: {run: 'cat $(find -L s -type f | sort) /dev/null > o', outputs: [o]}}",
    "b/tasks.yaml": "tasks: {t: {run: 'mkdir d; cp ../a/o d; ln -s o d/l', outputs: [d], inputs: [], deps: [//a:t]}}",
    "c/tasks.yaml": """
        tasks:
          glob: {run: 'touch x.o', inputs: ['//a/s/**/*.c', tasks.yaml], outputs: ['*.o'], deps: [//b:t]}
          folder: {run: 'true', inputs: [//a/s, //shared]}
          alone: {run: 'echo alone', inputs: [tasks.yaml], targets: [x86, arm64], on_device: false}
    """,
    "a/s/keep.c": "",
    "shared/keep": "",
}


@pytest.fixture
def run(rig, monkeypatch):
    """Gives the outcomes, and the labels that were resolved."""
    for name, value in rig.variables.items():
        monkeypatch.setenv(name, value)
    for module in (index, observer):  # The runs below wait for a tick of the clock themselves.
        monkeypatch.setattr(module, "is_settled", lambda stamp: time.time_ns() - stamp[1] > 11_000_000)
    resolved, resolve, plugins = [], lookup.resolve, load_plugins()
    monkeypatch.setattr(lookup, "resolve", lambda *given: resolved.append(given[1].label) or resolve(*given))
    rig.write(TASKS)
    rig.commit()

    def run(pattern="//...", **options):
        time.sleep(0.012)
        resolved.clear()
        workspace = Workspace(rig.root, plugins)
        outcomes = run_tasks(
            workspace, select(workspace, [pattern]), RunOptions(executor="host", keep_going=True, **options)
        )
        return {outcome.label: outcome for outcome in outcomes}, set(resolved)

    return run


def test_only_what_an_edit_reaches_is_resolved_with_what_that_needs(rig, run):
    run()
    resolved_anew, _ = run()
    assert run() == (resolved_anew, set())
    rig.write({"shared/keep": "edited"})
    assert run()[1] == {"//c:folder"}
    run()
    (rig.root / "c/x.o").unlink()
    assert run()[1] == {"//c:glob", "//b:t", "//a:t"}
    assert {outcome.status for outcome in run(force=True)[0].values()} == {"ran"}


def test_dependents_are_resolved_if_an_unchanged_task_has_to_run_and_gives_something_else(rig, run):
    rig.write({"a/tasks.yaml": "tasks: {t: {run: 'date +%N > o', outputs: [o], inputs: []}}"})
    rig.write({"e/tasks.yaml": "tasks: {t: {run: 'true', deps: [//a:t]}}"})
    run()
    key = run()[0]["//a:t"].key
    (rig.cache / "v1/entries" / key[:2] / key).write_text("garbled")
    rig.write({"e/new": ""})
    run()
    assert rig.read("b/d/o") == rig.read("a/o")


def test_a_result_that_another_checkout_has_replaced_with_force_is_restored(rig, run):
    rig.write({"e/tasks.yaml": "tasks: {t: {run: 'cp <outside>/undeclared o', outputs: [o]}}"})
    rig.write({"../outside/undeclared": "bad"})
    other = shutil.copytree(rig.root, rig.outside / "other")
    run("//e:t"), run("//e:t")
    rig.write({"../outside/undeclared": "good"})
    rig("run", "//e:t", "--force", folder=str(other))
    run("//e:t")
    assert rig.read("e/o") == "good"


def test_a_passed_variable_that_shells_change_counts_even_if_it_was_unset(rig, run, monkeypatch):
    monkeypatch.delenv("OLDPWD", raising=False)
    rig.write({"e/tasks.yaml": "tasks: {t: {run: 'true', pass_env: [OLDPWD]}}"})
    run("//e:t"), run("//e:t")
    monkeypatch.setenv("OLDPWD", "/")
    assert run("//e:t")[0]["//e:t"].status == "ran"


def edit(rig, chance):
    path = rig.root / chance.choice(["a/s/x.c", "a/s/y.h", "a/s/n", "a/s/n/z.c", "shared/f", "a/t.log", "a/s/l"])
    action = chance.choice(["write", "write", "remove", "folder", "link", "mode", "output", "ignore", "track"])
    if action in ("write", "remove", "folder", "link"):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    if action == "write":
        path.write_text(chance.choice("12"))
    elif action == "folder":
        path.mkdir()
    elif action == "link" and "shared" not in path.parts:
        path.symlink_to(os.path.relpath(rig.root / chance.choice(["shared", "shared/f"]), path.parent))
    elif action == "mode":
        path.chmod(chance.choice([0o755, 0o700]) if path.is_dir() else chance.choice([0o644, 0o755]))
    elif action == "output":
        output = rig.root / chance.choice(["a/o", "b/d/o", "b/d/l", "b/d/more", "c/x.o", "c/y.o"])
        output.unlink(missing_ok=True)
        if chance.random() < 0.5:
            output.write_text("by hand")
    elif action == "ignore":
        rig.write({chance.choice([".gitignore", "a/s/.gitignore"]): chance.choice(["", "*.log", "*.h", "n"])})
    elif action == "track" and path.is_file() and not path.parent.is_symlink():
        rig.git(*chance.choice([("add", "--force"), ("rm", "--cached", "--force", "--ignore-unmatch")]), str(path))


@pytest.mark.parametrize("seed", range(int(os.environ.get("SNAPSHOT_SEEDS", 2))))
def test_after_any_edits_a_run_with_no_snapshot_finds_nothing_left_to_do(rig, run, seed):
    chance = random.Random(seed)
    run(), run()
    for _ in range(20):
        try:
            edit(rig, chance)
        except (FileNotFoundError, NotADirectoryError):
            continue
        if chance.random() < 0.3:
            run(chance.choice(["//a:t", "//c:glob"]))
        found, _ = run()
        outputs = {path: os.lstat(path).st_ctime_ns for path in [*rig.root.glob("[ac]/*o"), *rig.root.glob("b/d/*")]}
        snapshot = (rig.root / FILE).read_bytes()
        (rig.root / FILE).unlink()
        expected, _ = run()
        if chance.random() < 0.5:  # Or each record would meet only one edit.
            (rig.root / FILE).write_bytes(snapshot)
        assert {label: one.key for label, one in found.items()} == {label: one.key for label, one in expected.items()}
        assert {outcome.status for outcome in expected.values()} == {"cached"}
        assert outputs == {path: os.lstat(path).st_ctime_ns for path in outputs}
