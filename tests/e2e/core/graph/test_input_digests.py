"""A large workspace's run does not list unchanged inputs again, and checks stamps ahead. It misses no change."""

import os
import time

import pytest

from crossrig.files.locks import MachineLocks
from crossrig.files.state_file import read_state_file
from crossrig.model.cancel import Cancel

TASKS = """
    tasks:
      default: {run: 'true'}
      globbed: {run: 'true', inputs: ['src/**/*.c', //shared/a.h]}
      linked: {run: 'true', inputs: [//links]}
"""


def settle(rig):
    time.sleep(0.06)  # What has only just changed is not remembered.
    return rig("run", "//...")


@pytest.fixture
def large(rig, install):
    # The run does not wait for the lookahead. With this plugin it does, so that every mark is there to be misused.
    patient = """
        import contextlib, os
        with contextlib.suppress(ChildProcessError):
            os.wait()
            print("looked ahead")
    """
    install("[crossrig]\npatient = patient", patient=patient)
    rig.write({f"filler/{number}/file": "" for number in range(110)})
    rig.write({"filler/tasks.yaml": "tasks: {t: {run: 'true'}}", "libs/p/tasks.yaml": TASKS})
    rig.write({"libs/p/src/a.c": "1", "libs/p/b.tmp": "", "libs/p/c.log": "", "shared/a.h": "1", "shared/b.h": "1"})
    rig.write({".gitignore": "*.tmp\n", "libs/.gitignore": "*.log\n", "links/keep": ""})
    (rig.root / "links/later").symlink_to("../later")
    rig.commit()
    settle(rig)
    second = settle(rig)
    assert ("looked ahead" in second.stdout, second.having("ran")) == (True, set())
    assert {"//libs/p:default", "//libs/p:globbed"} <= read_state_file(rig.root / ".crossrig/index")[3].keys()
    return rig


def backdated(rig):
    before = (path := rig.root / "libs/p/src/a.c").stat()
    path.write_text("2")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def relinked(rig):
    (rig.root / "shared/a.h").unlink()
    (rig.root / "shared/a.h").symlink_to("b.h")


def seen_first_by_another_run(rig):
    rig.write({"libs/p/src/a.c": "2"})
    time.sleep(0.06)
    rig("run", "//libs/p:globbed")


@pytest.mark.parametrize(
    ("change", "names"),
    [
        (backdated, "default globbed"),
        (relinked, "globbed"),
        (seen_first_by_another_run, "default"),
        (lambda rig: (rig.root / "libs/p/src/a.c").chmod(0o755), "default globbed"),
        (lambda rig: (rig.root / "libs/p/src/a.c").unlink(), "default globbed"),
        (lambda rig: rig.write({"libs/p/src/new/b.c": ""}), "default globbed"),
        (lambda rig: rig.write({"shared/a.h": "2"}), "globbed"),
        (lambda rig: rig.write({"later/file": ""}), "linked"),
        (lambda rig: rig.write({"libs/.gitignore": ""}), "default"),
        (lambda rig: rig.git("add", "--force", "libs/p/b.tmp"), "default"),
        (lambda rig: rig.write({"libs/p/src/tasks.yaml": "tasks: {}"}), "default"),
        (lambda rig: rig.write({"shared/b.h": "2", "libs/p/b.tmp": "2", "libs/p/src/a.c": "1"}), ""),
    ],
)
def test_a_change_reruns_just_the_tasks_that_read_it(large, change, names):
    change(large)
    assert settle(large).having("ran") == {f"//libs/p:{name}" for name in names.split()}
    assert not settle(large).having("ran")


@pytest.mark.parametrize("tracked", ["true", "false"])
def test_a_source_that_a_dependency_rewrites_is_looked_at_again(large, tracked):
    tasks = """
        tasks:
          generate:
            {run: 'echo $V > made.c', inputs: [], pass_env: [V], outputs: [made.c], overwrite_tracked: TRACKED}
          order: {run: 'touch done', inputs: [], outputs: [done], deps: [':generate']}
          copy: {run: 'cp made.c o', inputs: ['*.c'], outputs: [o], deps: [':order']}
    """
    large.write({"q/tasks.yaml": tasks.replace("TRACKED", tracked)})
    for value in "1212":  # Executed, and then restored.
        large.variables["V"] = value
        for _ in range(3):
            settle(large)
            assert large.read("q/o") == f"{value}\n"


def test_an_edit_while_the_run_waits_for_a_measurement_counts(large, monkeypatch):
    monkeypatch.setenv("CROSSRIG_LOCK_FILE", large.variables["CROSSRIG_LOCK_FILE"])
    with MachineLocks(Cancel()).alone(print):
        running = large.start("run", "//...")
        next(line for line in running.process.stdout if "Waiting for" in line)
        large.write({"shared/a.h": "2"})
    assert running.wait().having("ran") == {"//libs/p:globbed"}
