"""A real scheduler, and workers in processes and folders of their own."""

import json
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import pytest

import services
from clusters import Cluster
from crossrig.cache.blobs import files_beneath
from crossrig.machine import umask

DASK = "--executor=dask"
WAITING = """
    tasks:
      t:
        run: |
          echo begun; echo $$ > <outside>/pid; echo "$PWD" >> <outside>/began
          until [ -e <outside>/go ]; do sleep 0.05; done; seq 9 > out
        outputs: [out]
"""
BOARD = """
    import os
    from crossrig import Absent, Device, Target, hookimpl

    def probe():
        return Device("board", "a board", "1") if os.environ.get("BOARD") else Absent("no board is plugged in")

    @hookimpl
    def crossrig_targets():
        return [Target(name="board", description="a board", image=None, probe=probe)]
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add("one", "two", threads=2)
        yield cluster


@pytest.fixture
def cluster(rig, shared):
    rig.variables |= shared.variables
    return shared


@pytest.fixture
def own(rig, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("own")) as started:
        rig.variables |= started.variables
        yield started


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def test_outputs_logs_and_keys_equal_a_local_runs(rig, cluster, chain, elsewhere, tree):
    rig.write({"c/tasks.yaml": "tasks: {where: {run: 'pwd; python -V', image: base}}"})
    here = (other := elsewhere())("run", "//...")
    there = rig("run", "//...", DASK)
    assert there.having("ran") == {*chain, "//c:where"} and "made" in there.stdout
    assert all(tree(rig.root / name) == tree(other.root / name) for name in "ab")
    assert rig.read(".crossrig/logs/c/where.log").startswith(str(cluster.folder))
    for label, task in here.tasks.items():
        assert (task["key"], task["environment"]) == (there.tasks[label]["key"], there.tasks[label]["environment"])
    assert not rig("run", "//...", DASK).having("ran")


def test_what_an_input_links_to_outside_the_workspace_travels(rig, cluster):
    rig.write({"../outside/far/file": "far\n", "tasks.yaml": "tasks: {t: {run: cat a b/file > out, outputs: [out]}}"})
    (rig.root / "a").symlink_to("../outside/far/file")
    (rig.root / "b").symlink_to("../outside/far")
    rig("run", ":t", DASK)
    assert rig.read("out") == "far\nfar\n"


def test_failures_timeouts_secrets_reports_and_metrics_work_as_they_do_here(rig, cluster):
    tasks = {
        "bad": {"run": "echo token $TOKEN; exit 3", "secret_env": ["TOKEN"]},
        "after": {"run": "true", "deps": [":bad"]},
        "slow": {"run": "sleep 100", "timeout": "200ms"},
        "undeclared": {"run": "cat other", "inputs": ["tasks.yaml"]},
        "fit": {"kind": "training", "checkpoint": True, "run": """echo '{"loss": 1}' > "$CROSSRIG_METRICS" """},
        "unit": {"kind": "test", "run": """echo '<testsuite><testcase name="a"/></testsuite>' > "$XML_OUTPUT_FILE" """},
    }
    rig.write({"tasks.yaml": json.dumps({"tasks": tasks}), "other": ""})
    result = rig("run", "//...", DASK, "-k", status=1, variables={"TOKEN": "hunter2-hunter2"})
    assert result.having("failed") == {"//:bad", "//:slow", "//:undeclared"} and result.having("blocked") == {
        "//:after"
    }
    assert result.tasks["//:bad"]["exit_code"] == 3 and "timed out" in result.tasks["//:slow"]["reason"]
    assert (result.tasks["//:fit"]["metrics"], result.tasks["//:unit"]["tests"]["passed"]) == ({"loss": 1}, 1)
    logs = "".join(path.read_text() for path in cluster.folder.glob("*.log"))
    assert "token" in result.stdout and "hunter2" not in result.stdout + logs


@pytest.mark.parametrize("killed", [False, True])
def test_no_worker_keeps_a_file_that_may_hold_a_secret_once_its_run_has_ended(rig, cluster, killed):
    def holders():
        files = (Path(path) for name in cluster.workers for path in files_beneath(cluster.folder / name))
        with suppress(FileNotFoundError):
            return [path for path in files if path.is_file() and b"swordfish" in path.read_bytes().lower()]
        return ["one that is being removed"]

    wait = "touch <outside>/began; until [ -e <outside>/go ]; do sleep 0.05; done"
    tasks = {
        "login": {"run": "(echo $TOKEN; seq 50000) > token", "outputs": ["token"], "secret_env": ["TOKEN"]},
        "encode": {"run": "head -1 token; tr a-z A-Z < token > upper", "outputs": ["upper"], "deps": [":login"]},
        "last": {"run": f"{wait}; tail -1 upper > end", "outputs": ["end"], "deps": [":encode"]},
    }
    rig.write({"tasks.yaml": json.dumps({"tasks": tasks})})
    running = rig.start("run", ":last", DASK, variables={"TOKEN": "swordfish-swordfish"})
    rig.until((rig.outside / "began").exists)
    assert holders()
    if killed:
        running.process.kill()
        running.wait()
    else:
        (rig.outside / "go").touch()
        result = running.wait()
        assert (result.status, rig.read("end")) == (0, "50000\n") and "swordfish" not in result.stdout
    rig.until(lambda: not holders())


def test_a_private_output_comes_back_private_from_a_worker_and_then_from_the_cache(rig, cluster):
    run = "mkdir -p out/keys; echo a > out/keys/key; echo b > out/open; chmod 600 out/keys/key; chmod 700 out/keys"
    rig.write({"tasks.yaml": json.dumps({"tasks": {"t": {"run": run, "outputs": ["out"]}}})})
    for status in ("ran", "cached"):
        assert rig("run", ":t", DASK).statuses == {"//:t": status}
        modes = [(rig.root / "out" / name).stat().st_mode & 0o777 for name in ("keys", "keys/key", "open")]
        assert modes == [0o700, 0o600, 0o666 & ~umask()]
        shutil.rmtree(rig.root / "out")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_log_streams_and_the_task_ends_with_its_run(rig, cluster, alive, number):
    rig.write({"tasks.yaml": WAITING})
    running = rig.start("run", ":t", DASK)
    rig.until(lambda: lines(rig.outside / "began") and lines(rig.root / ".crossrig/logs/t.log") == ["begun"])
    running.process.send_signal(number)
    result = running.wait()
    assert number == signal.SIGKILL or (result.status, result.statuses) == (130, {"//:t": "cancelled"})
    rig.until(lambda: not alive(rig.outside / "pid"))


def test_a_benchmark_has_one_worker_to_itself(rig, cluster):
    sample = 'echo "$PWD" >> <outside>/samples; sleep 0.3; echo end >> <outside>/samples'
    rig.write({"tasks.yaml": json.dumps({"tasks": {"b": {"uses": "benchmark", "run": sample, "runs": 4}}})})
    rig("run", ":b", DASK)
    places = {line.removeprefix(str(cluster.folder)).split("/")[1] for line in lines(rig.outside / "samples")[::2]}
    assert len(places) == 1
    assert len(json.loads(rig.read("build/results/benchmark-results-local.json"))["benchmarks"][0]["runs_ns"]) == 4


def test_another_runs_task_waits_for_a_measurement(rig, own, elsewhere):
    own.add("only", threads=2)
    rig.write({"tasks.yaml": WAITING.replace("outputs: [out]", "uses: benchmark\n        runs: 1")})
    measuring = rig.start("run", ":t", DASK)
    rig.until(lambda: lines(rig.outside / "began"))
    (other := elsewhere()).write({"tasks.yaml": f"tasks: {{t: {{run: test -e {rig.outside}/go}}}}"})
    working = other.start("run", ":t", DASK, variables={"CROSSRIG_LOCK_FILE": str(other.outside / "lock")})
    rig.until(lambda: (own.folder / "scheduler.log").read_text().count("Receive client connection") > 1)
    with pytest.raises(Exception, match="timed out"):
        working.process.wait(2)
    (rig.outside / "go").touch()
    assert (measuring.wait().status, working.wait().status) == (0, 0)


def test_a_killed_workers_task_runs_on_another(rig, own):
    own.add("one", "two")
    rig.write({"tasks.yaml": WAITING})
    running = rig.start("run", ":t", DASK)
    rig.until(lambda: lines(rig.outside / "began") and lines(rig.root / ".crossrig/logs/t.log"))
    own.workers.pop(lines(rig.outside / "began")[0].removeprefix(str(own.folder)).split("/")[1]).kill()
    rig.until(lambda: len(lines(rig.outside / "began")) == 2)
    (rig.outside / "go").touch()
    result = running.wait()
    assert result.statuses == {"//:t": "ran"} and "its worker was lost" in result.stdout
    assert rig.read("out").split() == list("123456789")

    (rig.outside / "go").unlink()
    running = rig.start("run", ":t", DASK, "--force")
    rig.until(lambda: len(lines(rig.outside / "began")) == 3)
    own.workers.popitem()[1].kill()
    assert "lost every worker" in running.wait(60).tasks["//:t"]["reason"]


def test_a_devices_task_goes_to_the_worker_that_has_it(rig, own, install):
    install("[crossrig]\nboard = board", board=BOARD)
    rig.write({"tasks.yaml": "tasks: {t: {run: pwd, kind: test, targets: [board], matrix: {n: [1, 2, 3]}}}"})
    own.add("plain", PYTHONPATH=rig.variables["PYTHONPATH"])
    result = rig.start("run", ":t", DASK, "--no-skip").wait(60)
    assert result.status == 1 and "the cluster has no worker that can run it: no board is plugged in" in result.stdout
    own.add("wired", PYTHONPATH=rig.variables["PYTHONPATH"], BOARD="1")
    assert rig("run", ":t", DASK, "--no-skip").stdout.count(f"{own.folder}/wired/") == 3


def test_a_cluster_with_tls_takes_only_those_who_have_its_key(rig, need, tmp_path_factory):
    need("openssl")
    rig.write({"tasks.yaml": "tasks: {t: {run: 'true'}}"})
    with Cluster(tmp_path_factory.mktemp("tls"), tls=True) as secure:
        secure.add("one")
        assert rig("run", ":t", DASK, variables=secure.variables).statuses == {"//:t": "ran"}
        stranger = {"DASK_SCHEDULER_ADDRESS": secure.address}
        assert "no scheduler answers" in rig("run", ":t", DASK, status=2, variables=stranger).stderr


def test_a_cluster_that_is_absent_or_empty_says_so(rig, own):
    rig.write({"tasks.yaml": "tasks: {t: {run: 'true'}}"})
    addresses = ("", f"tcp://127.0.0.1:{services.free_port()}", own.address)
    runs = [rig.start("run", ":t", DASK, variables={"DASK_SCHEDULER_ADDRESS": one}) for one in addresses]
    for running, said in zip(runs, ("names no cluster", "no scheduler answers", "has no worker"), strict=True):
        result = running.wait(60)
        assert result.status == 2 and said in result.stderr
