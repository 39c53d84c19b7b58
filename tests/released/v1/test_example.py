"""The release's example plugin, and the one that its manual shows, both unchanged."""

import json
import subprocess
import sys

BOARD = """
    import os

    from crossrig import Absent, Device, Target, Task, hookimpl


    def probe():
        serial = os.environ.get("BOARD")
        return Device("board", "the board", fingerprint=serial) if serial else Absent("no board is plugged in")


    @hookimpl
    def crossrig_targets():
        return [Target(name="board", description="our board", image=None, probe=probe)]


    @hookimpl
    def crossrig_tasks(context):
        yield Task(label="//board:ping@board", folder="build/board", kind="test", run="echo pong", on_device=True)
"""
NOXFILE = "from crossrig.sessions import register_sessions\n\nregister_sessions()\n"
BYTE_ORDER = "//s390x:byte-order@s390x"


def nox(rig, *arguments):
    command = [sys.executable, "-m", "nox", *arguments]
    return subprocess.run(command, cwd=rig.root, env=rig.variables, capture_output=True, text=True)


def test_the_example_cross_compiles_and_finds_a_byte_order_bug(rig, install, need):
    need("s390x-linux-gnu-gcc", "qemu-s390x", "cmake")
    install("example")
    rig.write(
        {
            "c/CMakeLists.txt": "project(c C)\nenable_testing()\nadd_executable(t t.c)\nadd_test(NAME t COMMAND t)",
            "c/t.c": "int main(void) { short one = 1; return *(char *)&one != 1; }",
            "c/tasks.yaml": "tasks: {c: {uses: cmake, targets: [s390x]}}",
        }
    )
    result = rig("run", "//...", "--kind", "test", "--target", "s390x", "--keep-going", status=1)
    assert (result.statuses[BYTE_ORDER], result.tasks[BYTE_ORDER]["device"]) == ("ran", "s390x under qemu")
    assert result.having("failed") == {"//c:c-test@s390x"}

    rig.write({"c/t.c": "int main(void) { short one = 1; return *(char *)&one != 0; }"})
    result = rig("run", "//...", "--kind", "test", "--target", "s390x", "--no-skip")
    assert (result.statuses[BYTE_ORDER], result.statuses["//c:c-test@s390x"]) == ("cached", "ran")


def test_the_example_has_sessions_a_matrix_entry_and_a_row_in_doctor(rig, install):
    install("example")
    rig.write({"registry.yaml": "version: 1\ntargets: [s390x]\n", "noxfile.py": NOXFILE})
    listed = nox(rig, "--list").stdout
    assert "build-s390x" in listed and "test-s390x" in listed
    entries = json.loads(rig("matrix", "--target", "s390x", "--json").stdout)["include"]
    assert [entry["labels"] for entry in entries if entry["device"] == "s390x"] == [[BYTE_ORDER]]
    assert "qemu" in rig("doctor").stdout


def test_a_workspaces_own_plugin_runs_only_with_its_board_and_is_keyed_on_it(rig):
    rig.write({"crossrig_plugins/board.py": BOARD, "crossrig_plugins/_draft.py": "("})
    results = [rig("run", "//board:ping", variables={"BOARD": serial}) for serial in ("", "1", "1", "2")]
    assert [result.statuses["//board:ping@board"] for result in results] == ["skipped", "ran", "cached", "ran"]
    assert "no board is plugged in" in results[0].stdout and "pong" in results[1].stdout


def test_a_session_runs_its_kind_and_target_with_the_arguments_that_follow(rig):
    rig.write({"crossrig_plugins/board/__init__.py": BOARD, "noxfile.py": NOXFILE})
    rig.variables["BOARD"] = ""
    assert nox(rig, "-s", "test-board", "--", "--no-skip").returncode == 1
    rig.variables["BOARD"] = "1"
    assert "pong" not in nox(rig).stdout
    done = nox(rig, "-s", "test-board", "--", "--no-skip")
    assert done.returncode == 0 and "pong" in done.stdout
