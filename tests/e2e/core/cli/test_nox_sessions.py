import os
import re
import signal
import subprocess
import sys

import pytest

from crossrig import machine

NATIVE, FOREIGN = ("x86", "arm64") if machine.architecture() == "x86_64" else ("arm64", "x86")


@pytest.fixture
def nox(rig):
    rig.write(
        {
            "noxfile.py": "from crossrig.sessions import register_sessions\nregister_sessions()\n",
            "tasks.yaml": """
                tasks:
                  host: {run: echo on the host, kind: test}
                  cross: {run: "echo for {target}", kind: test, targets: [x86, arm64]}
            """,
        }
    )

    def start(*arguments):
        command = [sys.executable, "-m", "nox", *arguments]
        return subprocess.Popen(
            command,
            cwd=rig.root,
            env=rig.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        )

    return start


def test_there_is_a_described_session_for_each_kind_and_target_that_has_tasks(nox):
    sessions = dict(re.findall(r"^- (\S+) .*-> (.+)$", nox("-l").communicate()[0], re.MULTILINE))
    assert sessions.keys() == {"test-x86", "test-arm64"}
    assert sessions[f"test-{NATIVE}"].endswith("CPUs (2 tasks).")


def test_a_session_runs_its_tasks_and_passes_on_arguments(nox):
    printed = nox("-s", f"test-{NATIVE}", "--", "--", "again").communicate()[0]
    assert "| on the host again" in printed
    assert f"| for {NATIVE} again" in printed


def test_the_other_architecture_is_skipped_and_the_command_that_fits_is_named(nox):
    assert f"fits this machine: nox -s test-{NATIVE}" in nox("-s", f"test-{FOREIGN}").communicate()[0]
    strict = nox("-s", f"test-{FOREIGN}", "--", "--no-skip")
    strict.communicate()
    assert strict.returncode == 1


def test_a_bare_nox_runs_no_task(nox):
    assert "on the host" not in nox().communicate()[0]


def test_an_interrupt_under_nox_leaves_no_process(rig, nox, alive):
    run = "trap '' TERM; echo $$ > <outside>/new; mv <outside>/new <outside>/child; exec sleep 600"
    rig.write({"tasks.yaml": f'tasks: {{t: {{kind: test, run: "{run}"}}}}'})
    running = nox("-s", f"test-{NATIVE}")
    rig.until((rig.outside / "child").exists)
    os.killpg(running.pid, signal.SIGINT)  # As a terminal does.
    assert "Interrupted." in running.communicate()[0]
    assert not alive(rig.outside / "child")
