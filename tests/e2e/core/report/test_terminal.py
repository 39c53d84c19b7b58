"""What a person sees."""

import os
import pty
import re
import shlex
import subprocess
import sys


def test_parallel_tasks_do_not_interleave_and_a_pipe_gets_plain_lines(rig):
    def talk(own, other):
        return (
            f"'echo {own}1; touch <outside>/{own}; until test -e <outside>/{other}; do sleep 0.02; done; echo {own}2'"
        )

    rig.write({"tasks.yaml": f"tasks: {{a: {{run: {talk('a', 'b')}}}, b: {{run: {talk('b', 'a')}}}}}"})
    printed = rig("run", "//...", "-j", "2").stdout
    for name in "ab":
        assert re.search(rf"^ran +//:{name} .*\n  \| {name}1\n  \| {name}2$", printed, re.MULTILINE)
    assert "\x1b" not in printed


def test_a_failure_shows_its_log_and_a_command_that_reruns_it_alone(rig):
    rig.write({"my lib/tasks.yaml": "tasks: {bad: {run: 'echo why >&2; false'}, fine: {run: 'true'}}"})
    printed = rig("run", "//...", "-k", status=1).stdout
    assert "  | why\n" in printed
    program, *arguments = shlex.split(printed.splitlines()[-1])
    assert (program, rig(*arguments, status=1).statuses) == ("crossrig", {"//my lib:bad": "failed"})


def test_a_long_log_is_cut_to_its_start_and_end(rig):
    rig.write({"tasks.yaml": "tasks: {bad: {run: 'seq 100000; false'}, top: {deps: [':bad']}}"})
    printed = rig("run", ":top", status=1).stdout
    assert len(printed.splitlines()) < 200
    for line in ("| 1\n", "| 100000\n", "the whole log is in .crossrig/logs/bad.log"):
        assert line in printed


def test_a_secret_is_in_no_output_log_summary_or_entry(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: 'echo is $TOKEN', secret_env: [TOKEN]}}"})
    result = rig("run", ":t", variables={"TOKEN": "hunter2"})
    assert "| is ***" in result.stdout
    files = [path for path in rig.root.parent.rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []


def test_a_terminal_shows_progress_while_a_task_runs(rig):
    run = "echo weights 50%; until test -e <outside>/seen; do sleep 0.02; done"
    rig.write({"tasks.yaml": f"tasks: {{get: {{run: '{run}', timeout: 60s}}, top: {{deps: [':get']}}}}"})
    ours, theirs = pty.openpty()
    command, variables = (
        [sys.executable, "-m", "crossrig", "run", ":top"],
        {**rig.variables, "TERM": "xterm", "COLUMNS": "100"},
    )
    with (
        open(ours, "rb", buffering=0) as screen,
        subprocess.Popen(command, cwd=rig.root, env=variables, stdout=theirs) as run,
    ):
        os.close(theirs)
        seen = b""
        while b"weights 50%" not in seen or b"0 of 2 done, 1 running" not in seen:
            seen += screen.read(4096)
        (rig.outside / "seen").touch()
        while b"2 tasks in" not in seen:
            seen += screen.read(4096)
    assert run.returncode == 0
    assert seen.rindex(b"\x1b[?25h") > seen.rindex(b"\x1b[?25l"), "the cursor was left hidden"
