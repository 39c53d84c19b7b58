"""A stranger's plugin has the same hooks as ours."""

import json
import re
import subprocess
import sys

import pytest

from checkout import ROOT

BOARD = """
    import os
    import msgspec
    from crossrig import Absent, Command, Device, Section, Target, Task, TaskType, hookimpl

    class Greeting(msgspec.Struct, frozen=True):
        whom: str

    def probe():
        serial = os.environ.get("BOARD")
        return Device("board", "a board", serial) if serial else Absent("no board is plugged in")

    @hookimpl
    def crossrig_targets():
        return [Target(name="board", description="a board", image=None, probe=probe)]

    @hookimpl
    def crossrig_registry_sections():
        return [Section("greeting", str, "hello")]

    @hookimpl
    def crossrig_task_types():
        def describe(task, options, context):
            yield msgspec.structs.replace(task, run=("echo", context.sections["greeting"], options.whom))
        return [TaskType(name="greet", kind="test", options=Greeting, describe=describe)]

    @hookimpl
    def crossrig_tasks(context):
        for name in (context.read("names.txt") or b"").decode().split():
            yield Task(label=f"//board:{name}", folder="build/board", run="true")

    @hookimpl
    def crossrig_commands():
        return [Command("flash", "flash the board", "flash")]

    @hookimpl
    def crossrig_event(event):
        with open("<outside>/events", "a") as events:
            print(type(event).__name__, file=events)
"""
FLASH = """
    def add_arguments(parser):
        parser.add_argument("image")

    def main(arguments, plugins):
        print("flashing", arguments.image)
        return 0
"""
ENTRY = "[crossrig]\nboard = board\n"


def test_a_plugin_adds_a_target_a_task_type_a_section_a_command_and_a_listener(rig, install):
    install(ENTRY, board=BOARD, flash=FLASH)
    rig.write(
        {
            "registry.yaml": "version: 1\ngreeting: hi\n",
            "tasks.yaml": "tasks: {t: {uses: greet, whom: '{target}', targets: [board]}}",
        }
    )
    assert "| hi board" in rig("run", "//...", "--kind", "test", "--target", "board", variables={"BOARD": "1"}).stdout
    assert (rig.outside / "events").read_text().split() == [
        "RunStarted",
        "Started",
        "Printed",
        "Finished",
        "RunFinished",
    ]
    assert rig("flash", "a.bin").stdout == "flashing a.bin\n"


def test_a_pass_on_one_device_never_counts_for_another_or_for_none(rig, install):
    install(ENTRY, board=BOARD)
    rig.write(
        {
            "tasks.yaml": """
                tasks:
                  b: {run: 'true', targets: [board]}
                  t: {uses: greet, whom: x, targets: [board], deps: [':b']}
            """
        }
    )
    states = [rig("run", ":t", variables={"BOARD": serial}).statuses for serial in ("1", "1", "2", "")]
    assert [found["//:t@board"] for found in states] == ["ran", "cached", "ran", "skipped"]
    assert [found["//:b@board"] for found in states] == ["ran", "cached", "cached", "cached"]


def test_a_plan_is_made_again_when_a_file_that_a_plugin_read_changes(rig, install):
    install(ENTRY, board=BOARD)
    rig.write({"tasks.yaml": "tasks: {t: {run: 'true'}}"})
    rig("list")
    for names in ("a", "b"):
        rig.write({"names.txt": names})
        assert [task["label"] for task in json.loads(rig("list", "--json").stdout)] == ["//:t", f"//board:{names}"]


def test_a_broken_plugin_is_named(rig, install):
    install(ENTRY, board="import absent_module")
    assert 'The plugin "board" (board) failed to load' in rig("list", status=2).stderr
    install(ENTRY, board=BOARD.replace("crossrig_targets", "crossrig_tragets"))
    said = rig("list", status=2).stderr
    assert said == 'The plugin "board" has crossrig_tragets, which is no hook.\nDid you mean "crossrig_targets"?\n'
    install(ENTRY, board=BOARD.replace("@hookimpl", "", 1))
    assert 'The plugin "board" lacks @hookimpl above crossrig_targets' in rig("list", status=2).stderr
    install(ENTRY, board=BOARD.replace("crossrig_tasks(context)", "crossrig_tasks(contxt)"))
    assert 'The plugin "board" does not fit the hooks' in rig("list", status=2).stderr


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ('return Task(label="//a:b", folder="a")', "must yield, or return a list"),
        ('yield Task(label="a:b", folder="a")', 'task "a:b" has no label'),
        ('yield Task(label="//a:b", folder="a", kind="tset")', 'Did you mean "test"?'),
    ],
)
def test_a_wrongly_described_task_is_a_message(rig, body, said):
    rig.write({"crossrig_plugins/p.py": f"from crossrig import *\n@hookimpl\ndef crossrig_tasks(): {body}"})
    assert said in rig("list", status=2).stderr


def test_a_workspace_loads_plugins_from_its_own_folder(rig):
    rig.write({"crossrig_plugins/board.py": BOARD, "crossrig_plugins/flash/__init__.py": FLASH, "names.txt": "a"})
    rig.write({"crossrig_plugins/_draft.py": "(", "crossrig_plugins/notes.md": "", "deep/file": ""})
    assert rig("flash", "a.bin", folder="deep").stdout == "flashing a.bin\n"
    assert rig("run", "//board:a").statuses == {"//board:a": "ran"}
    rig.write({"crossrig_plugins/board.py": BOARD.replace("//board:{name}", "//board:{name}-again")})
    assert rig("list").stdout.split()[0] == "//board:a-again"
    rig.write({"crossrig_plugins/board.py": "\n\n\n1 / 0"})
    assert "board.py:3" in rig("list", status=2).stderr
    rig.write({"crossrig_plugins/json.py": ""})
    assert 'crossrig_plugins/json.py failed to load: "json" is already' in rig("list", status=2).stderr


def test_the_tutorials_target_installs_and_has_sessions_matrix_entries_and_a_doctor_row(rig, need):
    need("s390x-linux-gnu-gcc", "qemu-s390x", "cmake")
    example, site = ROOT / "examples/crossrig-s390x", rig.outside / "site"
    files = [path for path in example.rglob("*") if path.suffix in (".py", ".toml", ".cmake")]
    assert sum(len(path.read_text().splitlines()) for path in files) < 100
    uv = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable, "--offline", "--no-cache"]
    subprocess.run([*uv, "--no-deps", "--no-build-isolation", "--target", site, example], check=True)
    rig.variables["PYTHONPATH"] = str(site)
    rig.write(
        {
            "c/CMakeLists.txt": "project(c C)\nenable_testing()\nadd_executable(t t.c)\nadd_test(NAME t COMMAND t)",
            "c/t.c": "int main(void) { short one = 1; return *(char *)&one != 1; }",
            "c/tasks.yaml": "tasks: {c: {uses: cmake, targets: [s390x]}}",
        }
    )
    rig("init")
    nox = subprocess.check_output([sys.executable, "-m", "nox", "-l"], cwd=rig.root, env=rig.variables, text=True)
    assert "build-s390x" in nox and "test-s390x" in nox
    entries = json.loads(rig("matrix", "--json").stdout)["include"]
    assert [entry["labels"] for entry in entries if entry["device"] == "s390x"] == [["//s390x:byte-order@s390x"]]
    assert re.search("s390x +runs emulated +s390x under qemu", rig("doctor").stdout)
    result = rig("run", "//...", "--kind", "test", "--target", "s390x", "-k", status=1)
    assert (result.having("failed"), result.statuses["//s390x:byte-order@s390x"]) == ({"//c:c-test@s390x"}, "ran")
