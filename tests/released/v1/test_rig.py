"""`crossrig.testing`, as a plugin's author uses it."""

import subprocess
import sys

import pytest

from crossrig.testing import Result, Rig

TASKS = """
    tasks:
      good: {run: 'echo "$WORD" > <outside>/said', pass_env: [WORD]}
      bad: {run: exit 1}
"""


def test_pytest_gets_the_fixture_from_the_module(rig):
    rig.write({"../outside/test_own.py": "def test_it(rig): assert rig('--version').stdout"})
    command = [sys.executable, "-m", "pytest", "-p", "crossrig.testing", "test_own.py", "--basetemp=temporary"]
    subprocess.run(command, cwd=rig.outside, env=rig.variables, check=True)


def test_a_rig_is_a_workspace_with_its_own_cache_and_a_folder_beside_it(tmp_path):
    rig = Rig(tmp_path / "own")
    rig.write({"lib/tasks.yaml": TASKS, "bytes": b"\n  <outside>"})
    assert (rig.read("lib/tasks.yaml").splitlines()[0], rig.read("bytes")) == ("tasks:", "\n  <outside>")
    rig.variables["WORD"] = "usual"
    rig("run", ":good", folder="lib", variables={"WORD": "given"})
    assert (rig.outside / "said").read_text() == "given\n"
    rig("run", "//lib:good")
    assert (rig.outside / "said").read_text() == "usual\n"
    assert (rig.root / "registry.yaml").is_file() and any(rig.cache.iterdir())
    assert not rig.outside.is_relative_to(rig.root)
    rig.close()


def test_a_result_has_each_tasks_outcome_and_another_exit_status_fails_the_test(rig):
    rig.write({"tasks.yaml": TASKS})
    result = rig("run", "//...", "--keep-going", status=1)
    assert isinstance(result, Result) and result.status == 1 and "//:bad" in result.stdout + result.stderr
    assert (result.statuses, result.having("failed")) == ({"//:good": "ran", "//:bad": "failed"}, {"//:bad"})
    assert result.tasks["//:bad"] in result.summary["tasks"]
    with pytest.raises(AssertionError):
        rig("run", ":bad")


def test_a_command_can_be_started_and_waited_for(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: 'touch <outside>/up; until [ -e <outside>/go ]; do sleep .05; done'}}"})
    running = rig.start("run", ":t")
    rig.until((rig.outside / "up").exists)
    assert running.process.poll() is None and running in rig.started
    (rig.outside / "go").touch()
    assert running.wait(timeout=600).statuses == {"//:t": "ran"}
    with pytest.raises(AssertionError):
        rig.until(lambda: False, seconds=0)


def test_it_commits_everything(rig):
    assert rig.commit() == rig.git("rev-parse", "HEAD")
    assert rig.git("ls-files") == "registry.yaml"
