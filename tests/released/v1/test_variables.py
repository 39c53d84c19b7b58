"""The variables that crossrig reads, and those that it gives to a task. Each server and device is the test's own."""

import base64
import json
import os
import pty
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ECHO = "tasks: {t: {run: echo hello, inputs: []}}"


def declare(rig, **tasks):
    rig.write({"lib/tasks.yaml": json.dumps({"tasks": tasks})})


def seen(rig, name="seen"):
    """What a task wrote with `env > <outside>/NAME`."""
    return dict(line.partition("=")[::2] for line in (rig.outside / name).read_text().splitlines())


@pytest.fixture
def provide(rig):
    """Put a shell script first on the path."""

    def add(name, script):
        rig.write({str(path := rig.outside / "bin" / name): f"#!/bin/sh\n{script}\n"})
        path.chmod(0o755)
        rig.variables["PATH"] = f"{path.parent}{os.pathsep}{rig.variables['PATH']}"

    return add


@pytest.fixture
def server(rig):
    """An HTTP server that has nothing and takes everything. `heard` has each request's path and authorisation."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.server.heard.append((self.path, self.headers.get("Authorization")))
            self.send_response(200 if self.command == "PUT" else 404)
            self.send_header("Content-Length", "0")
            self.send_header("ETag", '"1"')
            self.end_headers()

        do_GET = do_HEAD = do_PUT = answer

        def log_message(self, *arguments):
            pass

    for name in [name for name in rig.variables if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        del rig.variables[name]
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.heard, made.address = [], f"http://127.0.0.1:{made.server_port}"
        threading.Thread(target=made.serve_forever, args=(0.02,), daemon=True).start()
        yield made
        made.shutdown()


def test_a_task_is_given_its_variables_and_inherits_few(rig):
    folders = '"$TMPDIR/a" "$CROSSRIG_SCRATCH/a" "$CROSSRIG_CHECKPOINT/a" "$SHARED/a"'
    run = f'env > <outside>/seen; cp "$RUNFILES_MANIFEST_FILE" <outside>/manifest; touch {folders}'
    task = {"run": run, "inputs": ["source"], "cpus": 2, "scratch": True, "checkpoint": True, "caches": {"SHARED": "a"}}
    task |= {"env": {"SET": "set"}, "pass_env": ["KEYED_*"], "unkeyed_env": ["UNKEYED"], "secret_env": ["SECRET"]}
    declare(rig, t=task | {"tools": ["python@{}.{}".format(*sys.version_info)]})
    rig.write({"lib/source": ""})
    passed = {"USER": "ann", "LOGNAME": "ann", "KEYED_A": "keyed", "UNKEYED": "unkeyed", "SECRET": "open sesame"}
    path = f"{Path(sys.executable).parent}{os.pathsep}{rig.variables['PATH']}"
    rig("run", "//lib:t", "--jobs", "2", "--no-skip", variables=passed | {"OTHER": "other", "PATH": path})
    given = {"SET": "set", "CROSSRIG_ROOT": str(rig.root), "CROSSRIG_CPUS": "2", "LANG": "C.UTF-8"}
    found = seen(rig)
    assert found.items() >= (passed | given).items() and "OTHER" not in found
    assert path in found["PATH"] and found["HOME"] == rig.variables["HOME"]
    assert os.access(found["CROSSRIG_PYTHON"], os.X_OK)
    assert Path(found["CROSSRIG_CHECKPOINT"]).is_relative_to(rig.root / ".crossrig/checkpoints")
    assert "_main/lib/source " in (rig.outside / "manifest").read_text()


def test_a_test_is_given_bazels_protocol(rig):
    run = """
        set -e
        env > <outside>/shard-$TEST_SHARD_INDEX
        test -f "$TEST_SRCDIR/$TEST_WORKSPACE/lib/tasks.yaml"
        touch "$TEST_TMPDIR/a" "$TEST_SHARD_STATUS_FILE" "$TEST_UNDECLARED_OUTPUTS_DIR/kept"
        echo '<testsuite><testcase name="a"/></testsuite>' > "$XML_OUTPUT_FILE"
    """
    early = {"kind": "test", "run": 'touch "$TEST_PREMATURE_EXIT_FILE"'}
    declare(rig, unit={"kind": "test", "run": run, "shards": 2, "timeout": "10m"}, early=early)
    result = rig("run", "//...", "--keep-going", status=1)
    assert result.statuses == {"//lib:unit+1-of-2": "ran", "//lib:unit+2-of-2": "ran", "//lib:early": "failed"}
    assert result.tasks["//lib:unit+2-of-2"]["tests"]["passed"] == 1
    assert len(list(rig.root.glob(".crossrig/tests/**/kept"))) == 2
    found = seen(rig, "shard-1")
    expected = {"TEST_TOTAL_SHARDS": "2", "TEST_SHARD_INDEX": "1", "TEST_TIMEOUT": "600", "TZ": "UTC"}
    assert found.items() >= expected.items() and found["TEST_TARGET"].startswith("//lib:unit")
    for name in ("TEST_TOTAL_SHARDS", "TEST_SHARD_INDEX", "TEST_SHARD_STATUS_FILE"):
        assert found[f"G{name}"] == found[name]


def test_a_task_reports_metrics_and_timings_in_the_files_that_it_is_given(rig, holds):
    reports = {
        "google-benchmark": {"benchmarks": [{"name": "a", "real_time": 2, "time_unit": "s"}]},
        "pytest-benchmark": {
            "machine_info": {},
            "benchmarks": [{"name": "a", "fullname": "a", "stats": {"data": [2], "median": 2}}],
        },
        "hyperfine": {"results": [{"command": "a", "times": [2], "median": 2}]},
    }
    rig.write({f"lib/{name}.json": json.dumps(report) for name, report in reports.items()})
    speed = {"uses": "benchmark", "run": 'cp {format}.json "$CROSSRIG_BENCHMARK_JSON"', "runs": 1}
    fit = {"kind": "training", "run": """echo '{"loss": 0.5}' > "$CROSSRIG_METRICS" """}
    declare(rig, speed=speed | {"matrix": {"format": list(reports)}}, fit=fit)
    assert rig("run", "//...").tasks["//lib:fit"]["metrics"] == {"loss": 0.5}
    results = json.loads(rig.read("build/results/benchmark-results-local.json"))
    holds(results["benchmarks"], [{"label": f"//lib:speed+{name}", "median_ns": 2e9} for name in reports])


def test_the_cache_and_the_lock_are_where_they_are_said_to_be(rig, holds):
    declare(rig, t={"run": "true", "exclusive": ["board"]})
    cache, lock = rig.outside / "cache", rig.outside / "lock"
    rig.variables |= {
        "CROSSRIG_CACHE_DIR": str(cache),
        "CROSSRIG_CACHE_MAX_SIZE": "3MB",
        "CROSSRIG_LOCK_FILE": str(lock),
    }
    rig("run", "//lib:t")
    holds(json.loads(rig("cache", "--json").stdout), {"folder": str(cache), "entries": 1, "limit": 3_000_000})
    assert lock.exists()


@pytest.mark.parametrize(
    ("variables", "authorisation"),
    [
        ({"CROSSRIG_REMOTE_LOGIN": "ann:sesame"}, f"Basic {base64.b64encode(b'ann:sesame').decode()}"),
        ({"CROSSRIG_REMOTE_TOKEN": "sesame"}, "Bearer sesame"),
    ],
    ids=["login", "token"],
)
def test_an_http_cache_is_given_the_login_or_the_token(rig, server, variables, authorisation):
    rig.write({"tasks.yaml": ECHO})
    rig("run", ":t", variables=variables | {"CROSSRIG_REMOTE_CACHE": f"{server.address}/team"})
    assert {path.rpartition("/")[0] for path, _ in server.heard} >= {"/team/ac", "/team/cas"}
    assert {given for _, given in server.heard} == {authorisation}


def test_an_s3_cache_follows_the_usual_variables(rig, server):
    rig.write({"tasks.yaml": ECHO})
    rig.variables |= {"AWS_ENDPOINT": server.address, "AWS_ALLOW_HTTP": "true", "AWS_REGION": "nowhere-1"}
    rig.variables |= {"AWS_ACCESS_KEY_ID": "ann", "AWS_SECRET_ACCESS_KEY": "sesame"}
    rig("run", ":t", "--remote-cache", "s3://bucket/team")
    assert {path.rpartition("/")[0] for path, _ in server.heard} >= {"/bucket/team/ac", "/bucket/team/cas"}
    assert all("Credential=ann/" in given and "/nowhere-1/" in given for _, given in server.heard)


def test_a_workflow_gives_its_event_and_gets_outputs_and_a_summary(rig):
    event, output, summary = (rig.outside / name for name in ("event.json", "output", "summary"))
    rig.variables |= {
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_OUTPUT": str(output),
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    rig.write({"tasks.yaml": ECHO, "comment.md": "All is well."})
    event.write_text(json.dumps({"pull_request": {"title": "Tidy", "body": "skip-ci: only words"}}))
    rig("matrix")
    assert "empty=true" in output.read_text().splitlines() and summary.read_text()

    event.write_text(json.dumps({"ref": "refs/heads/main", "repository": {"default_branch": "main"}}))
    rig("matrix")
    assert json.loads(seen(rig, "output")["plan"])["writes"] is True
    rig("ci", "comment", "comment.md")
    assert "All is well." in summary.read_text()


def test_no_color_turns_a_terminals_colour_off(rig):
    def shown(no_color):
        ours, theirs = pty.openpty()
        variables = rig.variables | {"TERM": "xterm", "NO_COLOR": no_color}
        command, text = [sys.executable, "-m", "crossrig", "explain", ":t"], b""
        with subprocess.Popen(command, cwd=rig.root, env=variables, stdout=theirs), suppress(OSError):
            os.close(theirs)
            while chunk := os.read(ours, 4096):
                text += chunk
        os.close(ours)
        assert b"//:t" in text
        return text

    rig.write({"tasks.yaml": ECHO})
    assert b"\x1b[3" in shown("") and b"\x1b[3" not in shown("1")


def test_watching_by_polling_reruns_a_task(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: cp source <outside>/copy, inputs: [source]}}", "source": "first"})
    rig.start("run", ":t", "--watch", variables={"WATCHFILES_FORCE_POLLING": "1"})
    copy = rig.outside / "copy"
    rig.until(lambda: copy.exists() and copy.read_text() == "first")
    rig.write({"source": "second"})
    # Polling goes by a file's date, in whole seconds.
    os.utime(rig.root / "source", (later := copy.stat().st_mtime + 10, later))
    rig.until(lambda: copy.read_text() == "second")


def test_cuda_visible_devices_chooses_the_gpu(rig, provide, linux_x86):
    provide("nvidia-smi", "echo '0, GPU-aa, 7.5, 570.1, Tesla T4'; echo '1, GPU-bb, 8.6, 570.1, NVIDIA A10'")
    declare(rig, t={"kind": "test", "run": "env > <outside>/seen", "targets": ["cuda"], "image": "base"})
    assert rig("run", "//lib:t", variables={"CUDA_VISIBLE_DEVICES": ""}).statuses == {"//lib:t@cuda": "skipped"}
    assert "A10" in rig("run", "//lib:t", variables={"CUDA_VISIBLE_DEVICES": "1"}).tasks["//lib:t@cuda"]["device"]
    assert seen(rig)["CUDA_VISIBLE_DEVICES"] == "GPU-bb" and seen(rig)["CROSSRIG_DEVICE"]


def test_android_serial_chooses_the_phone(rig, provide):
    provide("adb", r"printf 'List of devices attached\nFIRST\toffline\nSECOND\toffline\n'")
    declare(rig, t={"kind": "test", "run": "true", "targets": ["android"], "image": "base"})
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listening:
        listening.bind(f"{folder}/adb")
        listening.listen()
        rig.variables["ADB_SERVER_SOCKET"] = f"localfilesystem:{folder}/adb"
        command = ("run", "//lib:t", "--device", "phone")
        (absent,) = rig(*command, variables={"ANDROID_SERIAL": "THIRD"}).tasks.values()
        (offline,) = rig(*command, variables={"ANDROID_SERIAL": "SECOND"}, status=1).tasks.values()
    assert absent["status"] == "skipped" and "SECOND" in offline["reason"] and "FIRST" not in offline["reason"]


@pytest.mark.parametrize("name", ["ANDROID_NDK_HOME", "ANDROID_NDK_ROOT", "ANDROID_NDK", "ANDROID_HOME"])
def test_the_ndk_is_found(rig, need, shared_cache, name):
    need("cmake")
    ndk = (sdk := rig.outside / "sdk") / "ndk/27"
    rig.variables = {key: value for key, value in rig.variables.items() if not key.startswith("ANDROID_")}
    declare(rig, c={"uses": "cmake", "targets": ["android"], "image": "base", "cache": False})
    rig.write(
        {
            "lib/CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(c NONE)\n",
            f"{ndk}/source.properties": "Pkg.Revision = 27.1\n",
            f"{ndk}/build/cmake/android.toolchain.cmake": 'file(WRITE "<outside>/abi" "${ANDROID_ABI}")\n',
        }
    )
    rig("run", "//lib:c@android", "--no-skip", variables={name: str(sdk if name == "ANDROID_HOME" else ndk)})
    assert (rig.outside / "abi").read_text() == "arm64-v8a"


def test_a_dask_cluster_is_found_and_its_worker_told_where_to_run(rig, acme):
    def start(name, *arguments, **variables):
        local = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")
        command = [sys.executable, "-m", "dask", name, *arguments, *local, f"--scheduler-file={where}"]
        variables |= {"DASK_TEMPORARY_DIRECTORY": str(rig.outside), "CROSSRIG_CACHE_DIR": str(rig.outside / name)}
        variables |= {"CROSSRIG_LOCK_FILE": str(rig.outside / f"{name}.lock")}
        log = running.enter_context((rig.outside / f"{name}.log").open("wb"))
        process = subprocess.Popen(command, cwd=rig.outside, env=rig.variables | variables, stdout=log, stderr=log)
        running.callback(running.enter_context(process).kill)

    where = rig.outside / "scheduler.json"
    declare(rig, t={"run": "env > <outside>/seen", "inputs": [], "image": "acme"})
    with ExitStack() as running:
        start("scheduler", "--port=0")
        # Left to itself, this worker would choose the jail.
        start("worker", "--nthreads=1", "--no-nanny", ACME_JAIL="1", CROSSRIG_WORKER_EXECUTOR="host")
        rig.until(lambda: "Registered to" in (rig.outside / "worker.log").read_text())
        address = json.loads(where.read_text())["address"]
        rig("run", "//lib:t", "--executor", "dask", "--no-skip", variables={"DASK_SCHEDULER_ADDRESS": address})
    assert "IN_JAIL" not in seen(rig) and seen(rig)["CROSSRIG_ROOT"] != str(rig.root)
