import signal

import pytest

TASKS = """
    tasks:
      a: {run: "cp source o; echo a >> <outside>/ran", inputs: [source], outputs: [o]}
      b: {run: "echo b$(cat o) >> <outside>/ran", inputs: [], deps: [":a"]}
      always: {run: "echo always >> <outside>/ran", inputs: [other], cache: false}
"""


@pytest.fixture
def watch(rig):
    def start(tasks):
        rig.write({"tasks.yaml": tasks, "source": "1", "other": ""})
        running = rig.start("run", "//...", "--watch", "-j", "1")

        def ran(until="Watching"):
            """What has run by the time that it next says this."""
            assert any(until in line for line in iter(running.process.stdout.readline, ""))
            log = rig.outside / "ran"
            log.touch()
            found = sorted(log.read_text().split())
            log.unlink()
            return found

        return running, ran

    return start


def test_it_reruns_only_what_a_change_affects_and_outlives_a_bad_config(rig, watch):
    running, ran = watch(TASKS)
    assert ran() == ["a", "always", "b1"]
    rig.write({"unrelated": "", "source": "2"})
    assert ran() == ["a", "b2"]
    rig.write({"tasks.yaml": "tasks: {a: {rnu: x}}"})
    assert ran('Did you mean "run"') == []
    rig.write({"tasks.yaml": TASKS.replace("echo always", "echo changed")})
    assert ran() == ["changed"]
    running.process.send_signal(signal.SIGINT)
    assert running.process.wait() == 130


def test_an_edit_during_a_run_is_not_lost(rig, watch):
    wait = "cat source >> <outside>/ran; echo >> <outside>/ran; until test -e <outside>/go; do sleep 0.02; done"
    _, ran = watch(f"tasks: {{t: {{run: '{wait}', inputs: [source]}}}}")
    rig.until(lambda: (rig.outside / "ran").exists() and (rig.outside / "ran").read_text())
    rig.write({"source": "2"})
    (rig.outside / "go").touch()
    assert [*ran(), *ran()] == ["1", "2"]


def test_a_task_that_writes_among_its_inputs_does_not_run_for_ever(rig, watch):
    _, ran = watch("tasks: {t: {run: 'echo t >> <outside>/ran; date +%N > stamp'}}")
    assert ran("stamp changes in every run") == ["t", "t"]
    rig.write({"source": "2"})
    assert ran("stamp changes in every run") == ["t"]
