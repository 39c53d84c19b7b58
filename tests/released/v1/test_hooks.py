"""A stranger's section, task type, tasks, target, commands, listener and programs."""

import json
import subprocess
import sys

import pytest

SETTINGS = """
    version: 1
    targets: [acme-board]
    presets: {nightly: {}}
    acme:
      greeting: good day
      owner: wile-e.coyote
      copies: 3
      patience: 1h30m
      room: 4kB
      serial: SN-12
      kind: training
      mood: sad
      offsets: [-1, 2]
      voices: {bass: {pitch: 0.5, loud: yes}}
"""
BOARDS = """
    version: 1
    targets: [acme-board]
    acme_boards:
      left: {port: usb0}
      right: {port: unplugged}
      spare: {port: smoking, manual: true, part_of: cupboard}
"""


def labels(rig, *arguments):
    return {task["label"] for task in json.loads(rig("list", "--json", *arguments).stdout)}


def test_a_plugin_plans_with_its_parsed_section_and_the_workspaces_layout(rig, acme, holds):
    greeting = "tasks: {hi: {uses: acme-greet, whom: you}}"
    rig.write({"registry.yaml": SETTINGS, **{f"{name}/tasks.yaml": greeting for name in ("app", "libs", "libs/math")}})
    assert "good day you" in rig("run", "//app:hi").stdout
    context = acme.notes("context")[-1]
    assert context["settings"] == {
        "greeting": "good day",
        "owner": "wile-e.coyote",
        "copies": 3,
        "patience": 5400,
        "room": 4000,
        "serial": "SN-12",
        "kind": "training",
        "mood": "sad",
        "offsets": [-1, 2],
        "voices": {"bass": {"pitch": 0.5, "loud": True}},
    }
    holds(context, {"root": str(rig.root), "packages": ["app", "libs", "libs/math"], "subpackages": ["libs/math"]})
    assert (context["targets"], context["presets"]) == ({"acme-board": "Acme's boards"}, ["nightly"])
    assert {"acme-chip", "x86"} <= set(context["disabled_targets"])


@pytest.mark.parametrize(
    "line",
    ["greeting: ' '", "owner: a b", "copies: 0", "patience: soon", "room: big", "serial: SN-12x", "kind: tset"],
)
def test_a_field_refuses_what_it_cannot_parse(rig, acme, line):
    rig.write({"registry.yaml": f"version: 1\nacme:\n  {line}\n"})
    assert "registry.yaml:3" in rig("list", status=2).stderr


def test_a_plugins_error_names_its_line(rig, acme):
    rig.write({"lib/tasks.yaml": "tasks:\n  hi:\n    uses: acme-greet\n    whom: nobody\n"})
    said = rig("list", status=2).stderr
    assert "lib/tasks.yaml:4" in said and "greets nobody." in said
    rig.write({"lib/tasks.yaml": "tasks: {}", "registry.yaml": "version: 1\nacme:\n  copies: 2\n  owner: nobody\n"})
    said = rig("list", status=2).stderr
    assert "registry.yaml:4" in said and "somebody must own it." in said


def test_the_plan_follows_the_files_that_a_plugin_reads_or_consults(rig, acme):
    rig.write({"registry.yaml": SETTINGS, "guests.txt": "ann"})
    assert labels(rig, "--preset", "nightly") == {"//guests:ann"}
    rig.write({"guests.txt": "bob"})
    assert labels(rig) == {"//guests:bob"}
    rig.write({"party": ""})
    assert "good day host" in rig("run", "//guests:host").stdout


def test_the_schemas_have_a_plugins_keys(rig, acme):
    assert '"whom"' in rig("schema", "tasks").stdout and '"acme_boards"' in rig("schema", "registry").stdout


def test_hookimpl_takes_pluggys_options(rig):
    plugin = """
        from crossrig import Task, hookimpl

        @hookimpl(specname="crossrig_tasks", tryfirst=True)
        def more_tasks():
            return [Task(label="//more:task", folder="build/more", run="true")]

        @hookimpl(optionalhook=True)
        def crossrig_hook_of_no_release():
            pass
    """
    rig.write({"crossrig_plugins/more.py": plugin})
    assert labels(rig) == {"//more:task"}


def test_a_target_gives_each_of_its_devices_a_task(rig, acme, holds):
    task = "{kind: test, run: 'echo on $ACME_PORT', targets: [acme-board]}"
    rig.write({"registry.yaml": BOARDS, "tasks.yaml": f"tasks: {{t: {task}}}"})
    left, right, spare = (f"//:t+{name}@acme-board" for name in ("left", "right", "spare"))
    result = rig("run", ":t")
    assert result.statuses == {left: "ran", right: "skipped"} and "on usb0" in result.stdout
    assert result.tasks[left]["device"] == "the left board" and "right is unplugged" in result.tasks[right]["reason"]
    holds(acme.notes("probed"), [{"name": "left", "root": str(rig.root)}])
    assert rig("run", ":t", "--device", "left").statuses == {left: "cached"}
    assert rig("run", ":t", "--device", "left", variables={"ACME_FIRMWARE": "2"}).statuses == {left: "ran"}
    failed = rig("run", ":t", "--device", "cupboard", status=1).tasks[spare]
    assert failed["status"] == "failed" and "spare is smoking" in failed["reason"]


def test_doctor_shows_a_plugins_devices_packages_and_executors(rig, acme):
    shown = rig("doctor").stdout
    assert [text for text in ("the left board", "acme-tools", "a farm", "names no jail") if text not in shown] == []


def test_a_command_gets_its_arguments_and_gives_its_exit_status(rig, acme):
    printed = rig("acme-flash", "a.bin", "--status", "7", "--", "-v", status=7).stdout
    assert json.loads(printed) == {"image": "a.bin", "port": None, "passed": ["-v"]}
    assert "flash the board" in rig("--help").stdout and "--acme-port" in rig("acme-flash", "--help").stdout


def test_a_claimed_option_turns_run_into_its_command(rig, acme):
    command = [sys.executable, "-m", "crossrig", "run", "a.bin", "--acme-port=usb0"]
    printed = subprocess.check_output(command, cwd=rig.root, env=rig.variables)
    assert json.loads(printed) == {"image": "a.bin", "port": "usb0", "passed": []}


@pytest.mark.parametrize(("port", "status"), [("unplugged", 1), ("misspelt", 2), ("bricked", 9)])
def test_a_commands_error_is_a_message_and_an_exit_status(rig, acme, port, status):
    assert f"The port is {port}." in rig("acme-flash", "a.bin", "--acme-port", port, status=status).stderr


def test_a_command_sees_what_each_plugin_offers(rig, acme, holds):
    found = json.loads(rig("acme-inventory").stdout)
    built_in = ("x86", "arm64", "swiftshader", "x86-turing", "cuda", "android", "riscv", "mali")
    holds(
        found,
        {
            "targets": {"acme-board": "Acme's boards", **dict.fromkeys(built_in, "<text>")},
            "enabled_targets": ["acme-board"],
            "task_types": {"acme-greet": "test", "cmake": "build", "pytest": "test", "benchmark": "benchmark"},
            "sections": {"acme": "acme", "models": "models"},
            "executors": {"acme-jail": False, "acme-farm": True, "host": False, "docker": False, "dask": True},
            "cache_backends": {name: name for name in ("acme-shelf", "http", "https", "s3", "gs", "file")},
            "commands": {"acme-flash": "flash the board", "run": "<text>"},
        },
    )
    recipes = """
        acme base pytest cpu iree iree-runtime swiftshader x86-turing cuda android riscv mali jax jax-cuda llvm fetch
    """
    assert "acme-board" in found["names"] and set(found["recipes"]) >= set(recipes.split())


def test_a_listener_hears_a_run_from_its_start_to_its_end(rig, acme, holds):
    tasks = """
        tasks:
          build: {run: echo built, description: build it, inputs: [], pass_env: [FLAVOUR]}
          unit:
            kind: test
            run: echo '<testsuite><testcase name="a"/></testsuite>' > "$XML_OUTPUT_FILE"
            deps: [":build"]
    """
    rig.write({"tasks.yaml": tasks})
    result = rig("run", ":unit", variables={"FLAVOUR": "mint"})
    events = acme.notes("event")
    kinds = [event["type"] for event in events]
    firsts = [kinds.index(kind) for kind in ("RunStarted", "Started", "Printed", "Finished", "RunFinished")]
    assert firsts == sorted(firsts)
    assert "".join(event["text"] for event in events if event["type"] == "Printed") == "built\n"
    statuses = {"//:build": "ran", "//:unit": "ran"}
    holds(
        events,
        [
            {"type": "RunStarted", "labels": ["//:build", "//:unit"], "chosen": ["//:unit"]},
            {"type": "Started", "name": "//:build", "detail": "build it"},
            {"type": "Printed", "name": "//:build"},
            {"type": "Finished", "label": "//:build", "selected": False, "forwarded": ["FLAVOUR"], "succeeded": True},
            {"type": "Finished", "label": "//:unit", "kind": "test", "tests": {"passed": 1, "failed": 0, "skipped": 0}},
            {
                "type": "RunFinished",
                "statuses": statuses,
                "kinds": ["host"],
                "seconds": "<number>",
                "interrupted": False,
            },
        ],
    )
    for event in (event for event in events if event["type"] == "Finished"):
        holds(result.tasks[event["label"]], {key: event[key] for key in event.keys() - {"type", "succeeded"}})


def test_a_program_runs_in_its_environment_and_is_keyed_with_what_it_imports(rig, acme):
    def shouts():
        return [json.loads(rig.read(f"build/acme/{name}/shout.json")) for name in ("bare", "housed")]

    assert rig("run", "//acme:housed").statuses == {"//acme:bare": "ran", "//acme:housed": "ran"}
    bare, housed = shouts()
    assert (bare["said"], housed["said"]) == (["BARE", "TWO WORDS"], ["HOUSED"])
    assert bare["prefix"] == sys.prefix != housed["prefix"]
    assert rig("run", "//acme:housed").having("ran") == set()

    (acme.folder / "programs/volume.py").write_text("def loud(words): return [f'{word}!' for word in words]")
    rig("run", "//acme:housed")
    assert [shout["said"] for shout in shouts()] == [["bare!", "two words!"], ["housed!"]]
