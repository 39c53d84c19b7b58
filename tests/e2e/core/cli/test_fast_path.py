"""With nothing to do, a run answers without importing the engine. It misses no change."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import time
from typing import NamedTuple

import pytest

from crossrig.files.locks import MachineLocks
from crossrig.model.cancel import Cancel

TASKS = """
    tasks:
      default: {run: 'echo made; mkdir -p out; echo 1 > out/a; cp out/a b; chmod +x b', outputs: [out, b]}
      globbed: {run: 'true', inputs: ['src/**/*.c', //shared/a.h]}
      linked: {run: 'true', inputs: [//links]}
      tooled: {run: 'true', inputs: [], tools: [tool --version], pass_env: [FLAVOUR], kind: test}
"""
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


class Ran(NamedTuple):
    printed: str
    is_fast: bool

    @property
    def names(self):
        return set(re.findall(r"^ran +//libs/p:(\w+)", self.printed, re.MULTILINE))


def command(*options):
    return [sys.executable, *options, "-P", "-m", "crossrig", "run", "//..."]


def run(rig, *arguments, **variables):
    time.sleep(0.06)  # What has only just changed is not remembered.
    words = [*command("-X", "importtime"), *arguments]
    done = subprocess.run(words, cwd=rig.root, env=rig.variables | variables, **PIPES)
    assert done.returncode == 0, done.stdout + done.stderr
    return Ran(re.sub(r" in [\d.]+s:", ":", done.stdout), "crossrig.engine" not in done.stderr)


def settle(rig):
    runs = [run(rig)]
    while not runs[-1].is_fast:
        assert len(runs) < 5
        runs.append(run(rig))
    return runs


def write_tool(rig, folder):
    (tool := rig.outside / folder / "tool").write_text(f"#!/bin/sh\ncat {rig.outside}/version # {folder}\n")
    tool.chmod(0o755)


@pytest.fixture
def settled(rig):
    rig.write({"libs/p/tasks.yaml": TASKS, "libs/p/src/a.c": "1", "libs/p/b.tmp": "", "libs/p/c.log": ""})
    rig.write({".gitignore": "*.tmp\nout\nb\n", "libs/.gitignore": "*.log\n", "links/keep": ""})
    rig.write({"shared/a.h": "1", "shared/b.h": "1", "../outside/version": "1"})
    (rig.root / "links/later").symlink_to("../later")
    for folder in ("first", "second"):
        (rig.outside / folder).mkdir()
    write_tool(rig, "second")
    rig.variables["PATH"] = f"{rig.outside}/first:{rig.outside}/second:{rig.variables['PATH']}"
    rig.commit()
    *_, slow, fast = settle(rig)
    assert fast.printed == slow.printed and "| made" in fast.printed
    return rig


def backdated(rig):
    before = (path := rig.root / "libs/p/src/a.c").stat()
    path.write_text("2")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_each_change_reruns_just_the_tasks_that_it_reaches(settled):
    rig = settled
    for change, names in [
        (lambda: backdated(rig), "default globbed"),
        (lambda: rig.write({"libs/p/src/new/b.c": ""}), "default globbed"),
        (lambda: rig.write({"later/file": ""}), "linked"),
        (lambda: rig.git("add", "--force", "libs/p/b.tmp"), "default"),
        (lambda: rig.write({"libs/.gitignore": ""}), "default"),
        (lambda: rig.write({"../outside/version": "2"}), "tooled"),
        (lambda: write_tool(rig, "first"), "tooled"),
        (lambda: rig.variables.update(FLAVOUR="new"), "tooled"),
        (lambda: rig.write({"libs/p/tasks.yaml": TASKS + "      more: {run: 'true', inputs: []}"}), "default more"),
        (lambda: shutil.rmtree(rig.cache), "default globbed linked tooled more"),
    ]:
        change()
        first, *later = settle(rig)
        assert (first.names, [one.names for one in later if one.names]) == (set(names.split()), [])


def test_it_restores_deleted_outputs_and_leaves_all_else_to_the_engine(settled):
    package = settled.root / "libs/p"
    shutil.rmtree(package / "out")
    (package / "b").unlink()
    assert run(settled).is_fast
    assert (settled.read("libs/p/out/a"), os.access(package / "b", os.X_OK)) == ("1\n", True)

    settle(settled)
    (package / "b").unlink()
    with open(settled.root / ".crossrig/lock", "ab") as locks:  # Another run is using some other task.
        fcntl.lockf(locks, fcntl.LOCK_EX, 1)
        assert not run(settled).is_fast and (package / "b").exists()

    settle(settled)
    (package / "b").unlink()
    settled.write({"libs/p/out/mine": "kept"})
    assert "Moved libs/p/out/mine" in run(settled).printed

    settle(settled)
    (package / "b").unlink()
    for blob in settled.cache.glob("v1/blobs/*/*"):
        blob.write_text("?\n")
    assert (run(settled).names, settled.read("libs/p/b")) == ({"default"}, "1\n")


def test_reports_are_written_whenever_they_are_wanted(settled):
    report = settled.read("build/results/junit.xml")
    (settled.root / "build/results/junit.xml").unlink()
    run(settled)
    assert settled.read("build/results/junit.xml") == report
    for _ in range(3):
        run(settled, "--summary", str(summary := settled.outside / "summary.json"))
        summary.unlink()


def test_a_new_plugin_is_loaded_and_one_that_listens_hears_every_run(settled):
    plugin = "from crossrig import hookimpl\n@hookimpl\ndef crossrig_event(event):\n    print(type(event).__name__)"
    settled.write({"crossrig_plugins/listener.py": plugin})
    assert [run(settled).printed.count("Finished\n") for _ in range(4)] == [5] * 4


def test_it_waits_for_a_measurement_and_an_edit_meanwhile_counts(settled, monkeypatch):
    monkeypatch.setenv("CROSSRIG_LOCK_FILE", settled.variables["CROSSRIG_LOCK_FILE"])
    with MachineLocks(Cancel()).alone(print):
        running = subprocess.Popen(command(), cwd=settled.root, env=settled.variables, **PIPES)
        assert "Waiting for" in running.stdout.readline()
        settled.write({"shared/a.h": "2"})
    assert Ran(running.communicate()[0], False).names == {"globbed"}


@pytest.mark.parametrize("tracked", ["true", "false"])
def test_a_source_that_a_dependency_rewrites_is_looked_at_again(rig, tracked):
    tasks = """
        tasks:
          generate:
            {run: 'echo $V > made.c', inputs: [], pass_env: [V], outputs: [made.c], overwrite_tracked: TRACKED}
          order: {run: 'touch done', inputs: [], outputs: [done], deps: [':generate']}
          copy: {run: 'cp made.c o', inputs: ['*.c'], outputs: [o], deps: [':order']}
    """
    rig.write({"q/tasks.yaml": tasks.replace("TRACKED", tracked)})
    for value in "1212":  # Executed, and then restored.
        for _ in range(3):
            run(rig, V=value)
            assert rig.read("q/o") == f"{value}\n"
