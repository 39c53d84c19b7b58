import os
import pty
import subprocess
import sys
import termios

import pytest


@pytest.fixture(params=["docker", "host"])
def executor(request, rig, declare):
    declare(gen=("echo generated > o", "outputs: [o]"), t=("exit 9", "deps: [':gen'], env: {WHO: the task}"))
    if request.param == "host":
        rig.write({"p/tasks.yaml": rig.read("p/tasks.yaml").replace("image:", "description:")})
    return request.param


def test_a_command_runs_with_the_tasks_folder_variables_and_dependencies(rig, executor):
    result = rig("shell", "//p:t", "--", "sh", "-c", 'cat o; echo "$WHO in $PWD"; exit 4', status=4)
    assert result.stdout == f"generated\nthe task in {'/workspace' if executor == 'docker' else rig.root}/p\n"
    assert "Its command:\n  sh t.sh" in result.stderr


def test_the_prompt_has_a_terminal_and_outlasts_ctrl_c(rig, executor):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (24, 500))  # Bash may cut a prompt that does not fit, and it holds the path.
    command = ["setsid", "--ctty", "--wait", sys.executable, "-m", "crossrig", "shell", "//p:t"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with (
        open(ours, "r+b", buffering=0) as screen,
        subprocess.Popen(command, cwd=rig.root, env=rig.variables, **streams) as shell,
    ):
        os.close(theirs)
        for expected, typed in (
            (b"(crossrig) ", b"sh -c 'test -t 0 && echo $((6 * 7)); exec sleep 600'\n"),
            (b"42", b"\x03"),
            (b"(crossrig) ", b"exit 3\n"),
        ):
            seen = b""
            while expected not in seen:
                seen += screen.read(4096)
            screen.write(typed)
    assert shell.returncode == 3


def test_no_file_holds_a_secret_while_the_prompt_is_open(rig, declare):
    declare(t=("", "secret_env: [TOKEN]"))
    printed = rig(
        "shell", "//p:t", "--", "sh", "-c", "cat /crossrig/stage/enter; echo $TOKEN", variables={"TOKEN": "x1"}
    )
    assert printed.stdout == "x1\n"


def test_a_failed_dependency_or_several_tasks_give_no_prompt(rig, declare):
    declare(gen="exit 1", t=("", "deps: [':gen']"))
    assert "blocked   //p:t" in rig("shell", "//p:t", status=1).stderr
    assert "is several tasks" in rig("shell", "//...", status=2).stderr
