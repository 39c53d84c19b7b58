"""A stranger's executor, cluster and cache back end."""

import hashlib
import json
import re

import pytest

TASKS = """
    tasks:
      build:
        run: cat source > built; echo "$IN_JAIL $GREETING $FLAVOUR"; touch "$CROSSRIG_SCRATCH/a" "$SHARED/b"
        image: acme
        inputs: [source]
        outputs: [built]
        env: {GREETING: hello}
        pass_env: [FLAVOUR]
        scratch: true
        caches: {SHARED: acme}
        network: true
        memory: 2kB
        timeout: 10m
      unit:
        kind: test
        run: echo '<testsuite><testcase name="a"/></testsuite>' > "$XML_OUTPUT_FILE"
        image: acme
        inputs: []
        deps: [":build"]
      free: {run: 'test -z "$IN_JAIL"', inputs: []}
      guilty: {run: exit 3, image: acme}
      lifer: {run: 'touch <outside>/started; exec sleep 600', image: acme}
"""
FARMED = """
    tasks:
      build: {run: cat source > built, inputs: [source], outputs: [built], tools: [acme-absent-here], memory: 2kB}
      unit: {kind: test, run: 'grep -q seed built && test "$IN_JAIL"', inputs: [], deps: [":build"]}
      nosy: {run: cat source, inputs: []}
      boards: {kind: test, run: "true", inputs: [], targets: [acme-board]}
      speed:
        uses: benchmark
        run: 'echo ''{"benchmarks": [{"name": "main", "real_time": 250}]} '''
        format: google-benchmark
        inputs: []
        runs: 2
      meet:
        run: touch <outside>/{side}; timeout 60 sh -c 'until [ -e <outside>/a -a -e <outside>/b ]; do sleep .05; done'
        matrix: {side: [a, b]}
"""


@pytest.fixture
def jail(rig, acme):
    rig.write({"lib/tasks.yaml": TASKS, "lib/source": "seed"})
    rig.variables["ACME_JAIL"] = "first"


@pytest.fixture
def farm(rig, acme):
    registry = "version: 1\ntargets: [acme-board]\nacme_boards: {left: {}, right: {}}\n"
    rig.write({"registry.yaml": registry, "lib/tasks.yaml": FARMED, "lib/source": "seed"})
    return lambda *arguments, **more: rig("run", *arguments, "--executor", "acme-farm", **more)


def test_an_executor_is_prepared_once_runs_each_task_with_an_image_and_is_closed(rig, acme, jail, holds):
    result = rig("run", "//lib:build", "//lib:unit", "//lib:free", variables={"FLAVOUR": "mint"})
    assert result.having("ran") == {"//lib:build", "//lib:unit", "//lib:free"}
    assert acme.timeline() == ["prepare acme", "execute //lib:build", "execute //lib:unit", "close"]
    assert rig.read("lib/built") == "seed" and "yes hello mint" in result.stdout
    holds(result.tasks["//lib:unit"], {"environment": "acme in jail", "tests": {"passed": 1}})
    holds(
        acme.notes("event"),
        [
            {"type": "Started", "detail": "locking the doors"},
            {"type": "Printed", "text": "clank\n"},
            {"type": "Stopped", "name": "<text>", "seconds": "<number>", "succeeded": True},
            {"type": "Notice", "level": "warning", "text": "The jail is draughty."},
        ],
    )


def test_an_executor_is_given_its_site_its_recipe_and_whole_requests(rig, acme, jail, holds):
    rig("run", "//lib:unit", "--executor", "acme-jail", variables={"FLAVOUR": "mint"})
    holds(acme.notes("site"), [{"root": str(rig.root), "cache_folder": str(rig.cache), "sandbox": False}])
    recipe = {
        "name": "acme",
        "folder": str(acme.folder / "recipes/acme"),
        "files": ["Dockerfile"],
        "requirements": None,
    }
    recipe |= {"dockerfile": "FROM crossrig/base\n", "parent": "base", "lineage": ["base", "acme"], "outdated": False}
    holds(acme.notes("recipe"), [recipe])
    assert {"acme", "base"} <= set(acme.notes("recipe")[0]["known"])
    digest = hashlib.sha256(b"seed").hexdigest()
    build = {
        "label": "//lib:build",
        "folder": "lib",
        "variables": {"GREETING": "hello", "FLAVOUR": "mint"},
        "test": False,
        "sandbox": False,
        "inputs": {"lib/source": digest},
        "outputs": ["built"],
        "folders": {"CROSSRIG_SCRATCH": {"beneath": "root", "path": "<text>"}, "SHARED": {"beneath": "cache"}},
        "environment.name": "acme",
        "network": True,
        "cpus": 1,
        "resources.memory": 2000,
        "timeout": 600,
        "placement": "any",
        "stdout": None,
        "alone": False,
    }
    unit = {
        "label": "//lib:unit",
        "test": True,
        "inputs": {"lib/built": digest},
        "paths": {"XML_OUTPUT_FILE": "<text>"},
    }
    holds(acme.notes("request"), [build, unit])
    assert str(rig.root) not in json.dumps(acme.notes("request"))

    rig("run", "//lib:build", "--sandbox")
    assert acme.notes("site")[-1]["sandbox"] and acme.notes("request")[-1]["sandbox"]


def test_a_task_is_keyed_on_the_environment_that_the_executor_resolves(rig, jail):
    statuses = [rig("run", "//lib:build", variables={"ACME_JAIL": name}).statuses for name in ("a", "a", "b")]
    assert [found["//lib:build"] for found in statuses] == ["ran", "cached", "ran"]


def test_an_executors_failures_are_its_tasks(rig, jail):
    ruin = {"docker/ruin/Dockerfile": "FROM scratch\n", "tasks.yaml": "tasks: {t: {run: 'true', image: ruin}}"}
    rig.write(ruin)
    result = rig("run", "//lib:guilty", "//:t", "--keep-going", status=1)
    assert result.having("failed") == {"//lib:guilty", "//:t"}
    guilty = result.tasks["//lib:guilty"]
    assert guilty["exit_code"] == 3 and "was sentenced to 3" in guilty["reason"]
    assert "the jail is a ruin" in result.tasks["//:t"]["reason"]


def test_an_executor_that_is_absent_or_unpinned_is_refused_with_its_reason(rig, jail):
    assert "the jail has no pin of it" in rig("run", "//lib:build", "--require-pinned", status=2).stderr
    del rig.variables["ACME_JAIL"]
    assert "ACME_JAIL names no jail" in rig("run", "//lib:build", "--executor", "acme-jail", status=2).stderr


def test_an_executor_learns_of_an_interrupt(rig, acme, jail, interrupt):
    result = interrupt("run", "//lib:lifer", ready=lambda: rig.until((rig.outside / "started").exists))
    assert (result.status, result.statuses, result.summary["interrupted"]) == (130, {"//lib:lifer": "cancelled"}, True)
    assert acme.timeline()[-2:] == ["give up", "close"]


def test_an_executor_opens_the_shell(rig, acme, jail):
    assert "yes" in rig("shell", "//lib:guilty", "--", "sh", "-c", "echo $IN_JAIL; exit 4", status=4).stdout
    assert "interact //lib:guilty" in acme.timeline()


def test_an_executor_is_told_the_environments_of_a_run_that_is_reproduced(rig, acme, jail):
    rig.commit()
    summary = rig("run", "//lib:guilty", status=1).summary
    rig.write({"../outside/failed.json": json.dumps(summary)})
    rig("repro", str(rig.outside / "failed.json"), "--executor", "acme-jail", status=1)
    assert acme.notes("site")[-1]["recorded"]["acme"].startswith("first ")


def test_an_executor_lays_out_a_tasks_program(rig, acme, jail):
    rig("run", "//acme:housed")
    assert json.loads(rig.read("build/acme/housed/shout.json"))["said"] == ["HOUSED"]
    assert "execute //acme:housed" in acme.timeline()


def test_a_cluster_runs_tasks_from_their_declared_inputs_with_what_it_furnishes(rig, acme, farm, holds):
    result = farm("//lib:unit", "//lib:nosy", "--keep-going", status=1)
    assert result.statuses == {"//lib:build": "ran", "//lib:unit": "ran", "//lib:nosy": "failed"}
    assert (rig.read("lib/built"), result.tasks["//lib:build"]["environment"]) == ("seed", "the farm")
    holds(acme.notes("furnished"), [{"task.label": "//lib:build", "selected": False, "sandboxed": False}])
    holds(acme.notes("request"), [{"label": "//lib:build", "environment.name": "farm", "resources.memory": 2000}])
    assert acme.timeline()[-1] == "close"
    assert farm("//lib:build").statuses == {"//lib:build": "cached"}
    assert farm("//lib:build", variables={"ACME_TOOLS": "2"}).statuses == {"//lib:build": "ran"}


def test_a_cluster_says_which_devices_there_are(farm):
    tasks = farm("//lib:boards").tasks
    left, right = (tasks[f"//lib:boards+{name}@acme-board"] for name in ("left", "right"))
    assert (left["status"], left["device"]) == ("ran", "a board in the barn")
    assert right["status"] == "skipped" and "no worker has the right board" in right["reason"]


def test_a_cluster_is_given_as_many_requests_as_it_has_seats(farm, need):
    need("timeout")
    assert farm("//lib:meet", "--jobs", "1").having("ran") == {"//lib:meet+a", "//lib:meet+b"}


def test_a_measurement_on_a_cluster_is_filed_under_its_worker(rig, acme, farm, holds):
    farm("//lib:speed")
    holds(acme.notes("request"), [{"label": "//lib:speed", "alone": True, "stdout": "<text>"}])
    results = json.loads(rig.read("build/results/benchmark-results-barn.json"))
    holds(results, {"machine": "the barn", "environment": "the farm", "benchmarks": [{"runs_ns": [[250], [250]]}]})


def test_a_back_end_carries_a_result_to_another_cache(rig, acme):
    rig.write({"tasks.yaml": "tasks: {t: {run: seq 20000 > table, inputs: [], outputs: [table]}}"})
    (shelf := rig.outside / "shelf").mkdir()
    address = f"acme-shelf://{shelf}"
    assert rig("run", ":t", "--remote-cache", address).statuses == {"//:t": "ran"}
    table = rig.read("table")
    names = [str(path.relative_to(shelf)) for path in shelf.rglob("*") if path.is_file()]
    assert all(re.fullmatch(r"ac/\w+|cas/[0-9a-f]{64}", name) for name in names)
    assert (shelf / "cas" / hashlib.sha256(table.encode()).hexdigest()).read_text() == table

    (rig.root / "table").unlink()
    elsewhere = {"CROSSRIG_CACHE_DIR": str(rig.outside / "cache"), "CROSSRIG_REMOTE_TIMEOUT": "1m"}
    assert rig("run", ":t", variables=elsewhere | {"CROSSRIG_REMOTE_CACHE": address}).statuses == {"//:t": "cached"}
    assert rig.read("table") == table
    opened = acme.notes("shelf")
    assert (opened[0], opened[-1]) == ({"address": address, "patience": 10}, {"address": address, "patience": 60})


@pytest.mark.parametrize(
    ("flags", "variables"), [(["--remote-read-only"], {}), ([], {"CROSSRIG_REMOTE_READ_ONLY": "1"})]
)
def test_a_read_only_back_end_is_given_nothing(rig, acme, flags, variables):
    rig.write({"tasks.yaml": "tasks: {t: {run: echo hello}}"})
    (shelf := rig.outside / "shelf").mkdir()
    rig("run", ":t", "--remote-cache", f"acme-shelf://{shelf}", *flags, variables=variables)
    assert acme.notes("shelf") and not any(shelf.iterdir())


def test_a_back_end_that_is_unavailable_is_a_warning(rig, acme):
    rig.write({"tasks.yaml": "tasks: {t: {run: echo hello}}"})
    result = rig("run", ":t", "--remote-cache", f"acme-shelf://{rig.outside}/gone")
    assert result.statuses == {"//:t": "ran"} and "the shelf has collapsed" in result.stdout + result.stderr
