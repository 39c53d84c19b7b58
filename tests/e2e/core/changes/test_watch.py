import signal
import threading

import pytest

TASKS = """
    tasks:
      a: {run: "cp source o; echo a >> <outside>/ran", inputs: [source], outputs: [o]}
      b: {run: "echo b$(cat o) >> <outside>/ran", inputs: [], deps: [":a"]}
      always: {run: "echo always >> <outside>/ran", inputs: [other], cache: false}
"""


@pytest.fixture
def watch(rig):
    def start(tasks, *options):
        rig.write({"tasks.yaml": tasks, "source": "1", "other": ""})
        running = rig.start("run", "//...", "--watch", "-j", "1", *options)

        def ran(until="Watching"):
            """What has run by the time that it next says this."""
            limit, said = threading.Timer(45, running.process.kill), [""]
            limit.start()
            while until not in said[-1] and (line := running.process.stdout.readline()):
                said.append(line)
            limit.cancel()
            assert until in said[-1], "".join(said)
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


def test_no_edit_during_a_run_is_lost_even_one_that_is_reverted(rig, watch):
    wait = "touch <outside>/in; until rm <outside>/go 2>/dev/null; do sleep 0.02; done"
    _, ran = watch(f"tasks: {{t: {{run: 'cat source >> <outside>/read; {wait}', inputs: [source]}}}}")
    for edits in ("2", "3", "43", ""):
        rig.until((rig.outside / "in").exists)
        (rig.outside / "in").unlink()
        for content in edits:
            rig.write({"source": content})
        (rig.outside / "go").touch()
        ran()
    assert (rig.outside / "read").read_text() == "1233"


def test_tools_and_what_an_output_links_to_are_watched_and_tracked_outputs_are_not(rig, watch):
    rig.write({"bin/gen": "#!/bin/sh\necho 1", "data": "a"})
    (rig.root / "bin/gen").chmod(0o755)
    tasks = """
        tasks:
          gen: {run: gen > made, inputs: [], outputs: [made], overwrite_tracked: true,
                tools: [gen], env: {PATH: "bin:/bin"}}
          link: {run: ln -s data l, inputs: [], outputs: [l]}
          use: {run: "cat l made >> <outside>/ran", inputs: [made], deps: [":gen", ":link"], cache: false}
    """
    _, ran = watch(tasks)
    assert ran() == ["a1"]
    rig.write({"data": "b"})
    assert ran() == ["b1"]
    rig.write({"bin/gen": "#!/bin/sh\necho 2"})
    assert ran() == ["b2"]


def test_with_affected_a_revert_counts_and_odd_names_and_refusals_do_not_end_it(rig, watch):
    rig.write({"tasks.yaml": TASKS, "source": "0", "other": ""})
    rig.commit()
    _, ran = watch(TASKS, "--affected", "HEAD")
    assert ran() == ["a", "b1"]
    rig.write({"odd\udcff": "", "source": "0"})
    assert ran() == ["a", "b0"]
    rig.write({"tasks.yaml": TASKS.replace("outputs: [o]", "outputs: [o, other]").replace("[other]", "[]")})
    assert ran("which git tracks") + ran() == []
    rig.write({"tasks.yaml": TASKS})
    assert ran() == ["always"]


def test_a_task_that_writes_among_its_inputs_does_not_run_for_ever(rig, watch):
    _, ran = watch("tasks: {t: {run: 'echo t >> <outside>/ran; date +%N > stamp'}}")
    assert ran("stamp changes in every run") == ["t"] * 4
    rig.write({"source": "2"})
    assert ran("stamp changes in every run") == ["t"]
