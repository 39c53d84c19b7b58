"""`explain`, `--dry-run` and `--trace`."""

import json
import shutil

import pytest

TASKS = """
    tasks:
      lib: {inputs: [lib.py]}
      gen: {run: cp source o, inputs: [source], outputs: [o]}
      t: {run: "touch <outside>/ran", inputs: ["src/*"], pass_env: [MODE], deps: [":gen", ":lib"]}
"""


@pytest.fixture(autouse=True)
def project(rig):
    rig.write({"tasks.yaml": TASKS, "source": "1", "lib.py": "", "src/a": "", "src/b": ""})


def explain(rig, *arguments, **options):
    rows = json.loads(rig("explain", ":t", "--json", *arguments, **options).stdout)
    return {row["label"][3:]: (row["verdict"], *row["reasons"]) for row in rows}


def test_it_names_each_file_and_variable_that_differs_and_no_value(rig):
    assert explain(rig)["gen"] == ("would run", "it has not yet succeeded in this workspace")
    rig("run", ":t")
    assert explain(rig) == {"t": ("cached",)}
    rig.write({"src/c": "", "lib.py": "edited"})
    (rig.root / "src/a").unlink()
    (rig.root / "src/b").chmod(0o755)
    assert explain(rig, variables={"MODE": "private"})["t"] == (
        "would run",
        "lib.py, from the dependency //:lib, has changed",
        "the input src/a is gone",
        "the input src/b is now executable",
        "the input src/c is new",
        "the variable MODE is new",
    )


def test_it_follows_a_dependency_down_to_its_file(rig):
    rig("run", ":t")
    rig.write({"source": "2"})
    assert explain(rig) == {
        "t": ("may run", "it runs if the outputs of //:gen change"),
        "gen": ("would run", "the input source has changed"),
    }
    rig("run", ":gen")
    assert explain(rig) == {"t": ("would run", "o, from the dependency //:gen, has changed")}


def test_it_names_a_command_an_environment_a_lost_entry_and_the_sandbox(rig):
    rig("run", ":t")
    assert explain(rig, "--sandbox")["gen"] == ("would run", "its cached result was made without --sandbox")
    rig.write({"tasks.yaml": TASKS.replace('"touch <outside>/ran"', "exit, image: base")})
    _, command, environment = explain(rig)["t"]
    assert command.endswith("and is 'exit'")
    assert environment.startswith("its environment was host, and is host (venv base")
    rig("cache", "clear")
    assert explain(rig)["gen"] == ("would run", "its result is no longer in the cache")


def test_a_dry_run_executes_restores_and_removes_nothing(rig):
    rig("run", ":gen")
    rig.write({"o": "spoilt"})
    printed = rig("run", "//...", "--dry-run").stdout
    assert "cached     //:gen\n" in printed
    assert printed.endswith("3 tasks: 1 cached, 2 would run\n")
    assert "--force was given" in rig("run", ":gen", "--dry-run", "--force").stdout
    assert (rig.read("o"), (rig.outside / "ran").exists()) == ("spoilt", False)


def test_a_damaged_history_only_costs_the_explanation(rig):
    rig("run", ":t")
    for path in rig.root.glob(".crossrig/parts*"):
        path.write_bytes(b"garbled" * 1000)
    rig.write({"src/a": "1"})
    rig("run", ":t")
    rig.write({"src/a": "2"})
    rig("run", ":t")
    rig.write({"src/a": "3"})
    assert explain(rig)["t"] == ("would run", "the input src/a has changed")


def test_a_trace_has_each_task_on_a_free_lane_and_the_critical_path(rig):
    waits = "until test -e <outside>/done; do sleep 0.02; done; sleep 0.3"
    top = "{run: 'true', deps: [':quick', ':slow']}"
    tasks = f"{{slow: {{run: '{waits}'}}, quick: {{run: touch <outside>/done}}, top: {top}}}"
    rig.write({"tasks.yaml": f"tasks: {tasks}"})
    assert "//:slow -> //:top" in rig("run", ":top", "-j", "2", "--trace", str(rig.outside / "trace.json")).stdout
    events = [
        event for event in json.loads((rig.outside / "trace.json").read_text())["traceEvents"] if event["ph"] == "X"
    ]
    assert [event["name"] for event in events if event["tid"] == 0] == ["//:slow", "//:top"]
    spans = {event["name"][3:]: event for event in events if event["tid"]}
    assert spans["slow"]["tid"] != spans["quick"]["tid"]
    assert spans["top"]["ts"] >= spans["slow"]["ts"] + spans["slow"]["dur"]


def test_it_promises_nothing_that_a_dependency_or_a_lost_file_could_overturn(rig):
    rig.write({"tasks.yaml": TASKS.replace("outputs: [o]", "outputs: [o], cache: false")})
    rig("run", ":t")
    rig.write({"src/a": "edited"})
    assert explain(rig)["t"][:2] == ("may run", "the input src/a has changed")
    rig.write({"tasks.yaml": TASKS})
    rig("run", ":t")
    shutil.rmtree(rig.cache / "v1/blobs")
    assert explain(rig)["gen"][0] == "may run"
