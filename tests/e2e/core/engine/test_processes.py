"""Failures, timeouts and interruptions."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

STUBBORN = """
    (trap '' TERM; exec sleep 600) &
    echo $! > <outside>/child
    trap 'touch o; exit 0' TERM INT
    touch <outside>/started
    test -e <outside>/finish || { sleep 600 & wait; }
    touch o
"""


def stubborn(rig, more=""):
    rig.write(
        {"tasks.yaml": f"tasks: {{t: {{run: [sh, t.sh], outputs: [o]{more}}}, u: {{deps: [':t']}}}}", "t.sh": STUBBORN}
    )


def is_not_cached(rig):
    (rig.outside / "finish").touch()
    return rig("run", ":t").statuses == {"//:t": "ran"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_task_is_not_cached_though_it_exits_0_and_nothing_survives(rig, alive, number):
    stubborn(rig)
    running = rig.start("run", ":u")
    rig.until((rig.outside / "started").exists)
    running.process.send_signal(number)
    result = running.wait()
    assert (result.status, result.statuses) == (130, {"//:t": "cancelled", "//:u": "cancelled"})
    assert not alive(rig.outside / "child")
    assert is_not_cached(rig)


def test_killing_the_runner_ends_its_tasks_and_blocks_nobody(rig, alive):
    stubborn(rig, ", exclusive: [gpu]")
    running = rig.start("run", ":t")
    rig.until((rig.outside / "started").exists)
    running.process.kill()
    rig.until(lambda: not alive(rig.outside / "child"))
    assert is_not_cached(rig)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's open file locks")
def test_the_next_run_does_not_start_a_task_while_a_killed_runs_copy_lives(rig, alive):
    stubborn(rig)
    doomed = rig.start("run", ":t")
    rig.until((rig.outside / "started").exists)
    children = [
        int(pid)
        for path in Path(f"/proc/{doomed.process.pid}/task").glob("*/children")
        for pid in path.read_text().split()
    ]
    (watchdog,) = (pid for pid in children if b"watchdog" in Path(f"/proc/{pid}/cmdline").read_bytes())
    (rig.outside / "child").rename(rig.outside / "orphan")
    os.kill(watchdog, signal.SIGSTOP)  # As slow as a busy machine could make it.
    try:
        doomed.process.kill()
        doomed.process.wait()
        (rig.outside / "finish").touch()
        second = rig.start("run", ":t")
        assert "waits for another run" in second.process.stdout.readline()
        assert alive(rig.outside / "orphan")
    finally:
        os.kill(watchdog, signal.SIGCONT)
    assert second.wait().statuses == {"//:t": "ran"}
    assert not alive(rig.outside / "orphan")


def test_a_task_that_times_out_fails_though_it_exits_0(rig, alive):
    stubborn(rig, ", timeout: 1s")
    result = rig("run", ":u", status=1)
    assert result.statuses == {"//:t": "failed", "//:u": "blocked"}
    assert result.tasks["//:t"]["reason"] == "timed out after 1.0s"
    assert not alive(rig.outside / "child")
    assert is_not_cached(rig)


def test_a_daemon_does_not_outlive_its_task(rig, alive):
    leave = "start_new_session=True" if sys.platform == "linux" else ""
    script = (
        f"import subprocess; print(subprocess.Popen(['sleep', '600'], {leave}).pid, file=open('<outside>/child', 'w'))"
    )
    rig.write({"tasks.yaml": json.dumps({"tasks": {"t": {"run": [sys.executable, "-c", script]}}})})
    rig("run", ":t")
    assert not alive(rig.outside / "child")


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        ("'touch o; exit 3'", "exited with status 3"),
        ("'touch o; kill -9 $$'", "was killed by signal 9"),
        ("'true'", 'did not write its output "o"'),
        ("[no-such-program]", 'could not start "no-such-program"'),
    ],
)
def test_a_failure_is_named_and_never_cached(rig, run, reason):
    rig.write({"tasks.yaml": f"tasks: {{t: {{run: {run}, outputs: [o]}}}}", "o": "left by an earlier run"})
    for _ in range(2):
        task = rig("run", ":t", status=1).tasks["//:t"]
        assert (task["status"], task["reason"][: len(reason)]) == ("failed", reason)


def test_a_failure_stops_the_run_unless_it_is_told_to_keep_going(rig):
    rig.write({"tasks.yaml": "tasks: {bad: {run: 'false'}, after: {deps: [':bad']}, other: {run: 'true'}}"})
    expected = {"//:bad": "failed", "//:after": "blocked", "//:other": "cancelled"}
    assert rig("run", "//...", "-j", "1", status=1).statuses == expected
    assert rig("run", "//...", "-j", "1", "--keep-going", status=1).statuses == expected | {"//:other": "ran"}


def test_an_exclusive_resource_holds_across_runs(rig):
    run = "mkdir <outside>/held && sleep 0.5 && rmdir <outside>/held"
    rig.write({"tasks.yaml": "tasks:\n" + "".join(f"  {name}: {{run: {run}, exclusive: [gpu]}}\n" for name in "abcd")})
    runs = [rig.start("run", *labels, "-j", "4") for labels in ((":a", ":b"), (":c", ":d"))]
    assert [running.wait().status for running in runs] == [0, 0]


def test_a_task_is_told_its_cpu_share(rig):
    share = "run: echo share=$CROSSRIG_CPUS"
    rig.write({"tasks.yaml": f"tasks: {{a: {{{share}}}, b: {{{share}, cpus: 2}}, c: {{{share}, cpus: all}}}}"})
    tasks = rig("run", "//...", "-j", "3").tasks
    assert [rig.read(tasks[f"//:{name}"]["log"]) for name in "abc"] == ["share=1\n", "share=2\n", "share=3\n"]


def test_a_task_finds_only_its_inputs_through_runfiles(rig):
    script = (
        "import runfiles; r = runfiles.Create(); print(open(r.Rlocation('_main/a b/é')).read(), r.Rlocation('_main/x'))"
    )
    task = {"run": [sys.executable, "-c", script], "inputs": ["//a b"]}
    rig.write({"p/tasks.yaml": json.dumps({"tasks": {"t": task}}), "a b/é": "found", "x": ""})
    assert "| found None" in rig("run", "//p:t").stdout


def test_scratch_and_caches_persist_and_a_checkpoint_lasts_until_success(rig):
    rig.write(
        {
            "tasks.yaml": "tasks: {t: {run: [sh, t.sh], scratch: true, checkpoint: true, caches: {SHARED: ccache}}}",
            "t.sh": """
                for folder in "$CROSSRIG_SCRATCH" "$SHARED" "$CROSSRIG_CHECKPOINT"; do
                  printf x >> "$folder/count"; printf "[%s]" "$(cat "$folder/count")"
                done
                test -e <outside>/finish
            """,
        }
    )
    assert "[x][x][x]" in rig("run", ":t", status=1).stdout
    (rig.outside / "finish").touch()
    assert "[xx][xx][xx]" in rig("run", ":t").stdout
    assert "[xxx][xxx][x]" in rig("run", ":t", "--force").stdout


def test_what_a_shell_started_gets_time_to_save_when_it_is_stopped(rig):
    saver = "trap 'sleep 0.3; touch saved; exit' TERM; touch started; sleep 600 & wait"
    rig.write({"tasks.yaml": "tasks: {t: {run: sh saver.sh; true}}", "saver.sh": saver})
    running = rig.start("run", ":t")
    rig.until((rig.root / "started").exists)
    running.process.terminate()
    assert running.wait().status == 130
    assert (rig.root / "saved").exists()


def test_a_process_with_no_variables_and_its_own_group_is_ended(rig, alive):
    child = "subprocess.Popen(['/bin/sleep', '600'], env={}, process_group=0 if sys.platform == 'linux' else None)"
    script = f"import subprocess, sys; print({child}.pid, file=open('<outside>/child', 'w'))"
    rig.write({"tasks.yaml": json.dumps({"tasks": {"t": {"run": [sys.executable, "-c", script]}}})})
    rig("run", ":t")
    assert not alive(rig.outside / "child")
