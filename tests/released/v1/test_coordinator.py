"""A stranger's coordinator, and the batch and steps that it is given."""

import pytest

TASKS = """
    tasks:
      build: {run: echo fast > built, inputs: [], outputs: [built]}
      broken: {run: exit 1, inputs: []}
      speed:
        uses: acme-sample
        run: cat built; test -z "$ACME_EXTRA" || echo more > "$ACME_EXTRA"
        inputs: []
        deps: [":build"]
        tools: [cat]
        pass_env: [FLAVOUR]
        memory: 2kB
      boards: {uses: acme-sample, run: echo $ACME_PORT, inputs: [], samples: 1, targets: [acme-board]}
      blocked: {uses: acme-sample, run: "true", inputs: [], deps: [":broken"], targets: [acme-board]}
      crash: {uses: acme-sample, run: echo ouch >&2; exit 3, inputs: []}
      fidget: {uses: acme-sample, run: echo >> notes, inputs: [notes], samples: 1}
      debug: {uses: acme-sample, run: "true", debugger: [sh, -c, 'test "$ACME_DEBUG" && exit 6']}
      endless: {uses: acme-sample, run: 'touch <outside>/started; exec sleep 600', targets: [acme-board]}
"""
LEFT, RIGHT = "//lib:boards+left@acme-board", "//lib:boards+right@acme-board"


@pytest.fixture(autouse=True)
def workspace(rig, acme):
    registry = "version: 1\ntargets: [acme-board]\nacme_boards: {left: {}, right: {port: unplugged}}\n"
    rig.write({"registry.yaml": registry, "lib/tasks.yaml": TASKS, "lib/notes": ""})


def test_a_coordinator_takes_the_samples_and_concludes_each_step(rig, acme, holds):
    result = rig("run", "//lib:speed", variables={"FLAVOUR": "mint"})
    assert acme.timeline() == ["sample //lib:speed"] * 2 and rig.read("build/acme/extra") == "more\n"
    holds(acme.notes("attempt"), [{"exit.code": 0, "exit.problem": None, "seconds": "<number>", "changed": None}])
    outcome = {"kind": "benchmark", "status": "ran", "seconds": 12.5, "metrics": {"samples": 2}, "selected": True}
    outcome |= {"environment": "host", "forwarded": ["FLAVOUR"], "key": acme.notes("step")[0]["key"]}
    holds(result.tasks["//lib:speed"], outcome)
    assert "fast and fast" in result.stdout
    holds(
        acme.notes("event"),
        [
            {"type": "Started", "name": "//lib:speed", "detail": "the first"},
            {"type": "Table", "title": "Acme's samples", "rows": [["//lib:speed", "fast and fast"]], "figures": True},
            {"type": "Notice", "level": "note", "text": "The sampler is done."},
            {"type": "Notice", "level": "warning", "text": "The sampler is tired."},
        ],
    )
    assert [event["on"] for event in acme.notes("event") if event["type"] == "Quiet"] == [True, False]


def test_a_batch_describes_the_run_and_a_step_its_task(rig, acme, holds):
    built = rig("run", "//lib:speed", variables={"FLAVOUR": "mint"}).tasks["//lib:build"]
    batch = {"workspace.root": str(rig.root), "workspace.state": str(rig.root / ".crossrig")}
    batch |= {"targets": {"acme-board": "Acme's boards"}, "planned": {"//lib:broken": "build"}}
    holds(acme.notes("batch"), [batch | {"environments": ["host"], "resume": False, "temporary": False}])
    step = {"task.label": "//lib:speed", "status": None, "selected": True, "sandboxed": False, "interactive": False}
    step |= {"key": "<text>", "environment": "host", "device": None, "worker": None, "tools": ["cat"]}
    step |= {"forwarded": ["FLAVOUR"], "resources.memory": 2000, "seconds": {"//lib:build": built["seconds"]}}
    holds(acme.notes("step"), [step])

    acme.forget()
    result = rig("run", "//lib:speed", "--resume", "--as-shard", "1/2", variables={"FLAVOUR": "mint"})
    assert result.statuses == {"//lib:build": "cached", "//lib:speed": "ran"}
    holds(acme.notes("batch"), [{"resume": True, "shards": {"//lib:speed": [1, 2]}}])
    holds(acme.notes("step"), [step | {"key": result.tasks["//lib:speed"]["key"]}])


def test_devices_are_leased_while_the_coordinator_is_alone(rig, acme, holds):
    result = rig("run", "//lib:boards")
    assert result.statuses == {LEFT: "ran", RIGHT: "skipped"} and result.tasks[LEFT]["device"] == "the left board"
    assert acme.timeline() == ["lease left", f"sample {LEFT}", "return left"]
    assert rig.read("build/acme/stdout") == "usb0\n"
    left = {"task.label": LEFT, "status": None, "device": "left", "found": "left", "resources.memory": 1000}
    holds(acme.notes("step"), [left, {"task.label": RIGHT, "status": "skipped", "found": None}])


def test_a_blocked_step_is_in_the_batch_with_its_device(rig, acme, holds):
    rig("run", "//lib:blocked", "--device", "left", "--keep-going", status=1)
    holds(acme.notes("step"), [{"status": "blocked", "found": "left", "seconds": {"//lib:broken": None}}])


def test_an_attempt_says_what_went_wrong(rig, acme, holds):
    crash = rig("run", "//lib:crash", "//lib:fidget", status=1).tasks["//lib:crash"]
    holds(crash, {"status": "failed", "reason": "it fell over", "exit_code": 3})
    assert "ouch" in rig.read(crash["log"])
    attempts = [{"label": "//lib:crash", "exit.problem": "<text>"}, {"label": "//lib:fidget", "changed": "lib/notes"}]
    holds(acme.notes("attempt"), attempts)


def test_a_coordinator_runs_another_command_in_a_steps_place(rig):
    assert rig("run", "//lib:debug").tasks["//lib:debug"]["exit_code"] == 6


def test_a_sample_raises_cancelled_on_an_interrupt_and_the_lease_ends(rig, acme, interrupt, holds):
    started = (rig.outside / "started").exists
    result = interrupt("run", "//lib:endless", "--device", "left", ready=lambda: rig.until(started))
    assert result.status == 130 and acme.timeline()[-1] == "return left"
    holds(result.summary["tasks"], [{"status": "cancelled", "reason": "the sampler was stopped"}])


def test_a_step_on_a_cluster_has_what_the_cluster_furnished(rig, acme, holds):
    assert rig("run", "//lib:boards", "--executor", "acme-farm").statuses == {LEFT: "ran", RIGHT: "skipped"}
    left = {"task.label": LEFT, "worker": "barn", "device": "left", "found": "left", "environment": "the farm"}
    holds(acme.notes("step"), [left, {"task.label": RIGHT, "found": None}])
