"""A stranger's plugin has the same hooks as ours."""

import json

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
    assert "crossrig_tragets" in rig("list", status=2).stderr
