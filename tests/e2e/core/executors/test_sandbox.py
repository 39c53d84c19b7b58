import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from crossrig.testing import Rig


@pytest.fixture(autouse=True)
def bubblewrap(need):
    need("bwrap")


def test_an_undeclared_read_fails_though_an_earlier_run_passed_and_is_cached(rig):
    rig.write({"p/tasks.yaml": "tasks: {t: {run: cat a ../hidden > o, outputs: [o]}}", "p/a": "1", "hidden": "2"})
    rig("run", "//p:t")
    printed = rig("run", "//p:t", "--sandbox", status=1).stdout
    assert "hidden: No such file" in printed
    assert "crossrig run //p:t --sandbox" in printed
    rig.write({"p/tasks.yaml": "tasks: {t: {run: cat a ../hidden > o, inputs: [a, //hidden], outputs: [o]}}"})
    states = [rig("run", "//p:t", *options).statuses["//p:t"] for options in (["--sandbox"], ["--sandbox"], [])]
    assert (states, rig.read("p/o")) == (["ran", "cached", "cached"], "12")


def test_a_task_sees_exactly_its_inputs_and_what_its_dependencies_give_and_only_outputs_come_back(rig):
    listing = "find $CROSSRIG_ROOT ! -type d | sort > $TMPDIR/l; mkdir -p out/empty; cp $TMPDIR/l out/list"
    tasks = f"""
        tasks:
          far: {{run: touch far.o, inputs: [], outputs: [far.o]}}
          given: {{run: touch given.o, inputs: [], outputs: [given.o]}}
          near: {{run: touch near.o, inputs: [], outputs: [near.o], deps: [":far"], export: [":given"]}}
          lib: {{inputs: [lib.py]}}
          t:
            run: "{listing}; cat link linked/b > out/read; ./tool; echo spoilt > lib.py; touch litter"
            inputs: [link, linked]
            tools: [./tool]
            outputs: [out]
            deps: [":near", ":lib"]
    """
    rig.write(
        {
            "tasks.yaml": tasks,
            "lib.py": "mine",
            "real/a": "a",
            "real/folder/b": "b",
            "real/other": "",
            "tool": "#!/bin/sh",
        }
    )
    (rig.root / "tool").chmod(0o755)
    (rig.root / "link").symlink_to(rig.root / "real/a")
    (rig.root / "linked").symlink_to("real/folder")
    rig("run", ":t", "--sandbox")
    seen = [line.removeprefix(f"{rig.root}/") for line in rig.read("out/list").splitlines()]
    assert seen == ["given.o", "lib.py", "link", "linked", "near.o", "real/a", "real/folder/b", "tool"]
    assert (rig.read("out/read"), rig.read("lib.py"), (rig.root / "litter").exists()) == ("ab", "mine", False)
    assert (rig.root / "out/empty").is_dir()


def test_tests_scratch_and_benchmarks_work_in_it(rig):
    test = "echo x >> $CROSSRIG_SCRATCH/n; cat $CROSSRIG_SCRATCH/n; "
    test += """echo '<testsuite><testcase/></testsuite>' > $XML_OUTPUT_FILE"""
    sample = """echo '{"benchmarks": [{"name": "BM", "real_time": 1}]}'"""
    tasks = {
        "t": {"kind": "test", "run": test, "scratch": True},
        "b": {"uses": "benchmark", "format": "google-benchmark", "run": sample},
    }
    rig.write({"tasks.yaml": json.dumps({"tasks": tasks})})
    rig("run", "//...", "--sandbox")
    task = rig("run", ":t", "--sandbox", "--force").tasks["//:t"]
    assert (task["tests"]["passed"], rig.read(task["log"])) == (1, "x\nx\n")


def test_there_is_no_network_unless_the_task_asks(rig):
    with socket.create_server(("127.0.0.1", 0)) as server:
        run = [sys.executable, "-c", f"import socket; socket.create_connection({server.getsockname()})"]
        rig.write({"tasks.yaml": json.dumps({"tasks": {"t": {"run": run}, "asks": {"run": run, "network": True}}})})
        assert rig("run", "//...", "--sandbox", "-k", status=1).statuses == {"//:t": "failed", "//:asks": "ran"}


def test_an_interrupt_leaves_no_process(rig, alive):
    run = "trap '' TERM; echo $$ > <outside>/new; mv <outside>/new <outside>/child; exec sleep 600"
    rig.write({"tasks.yaml": f'tasks: {{t: {{run: "{run}"}}}}'})
    running = rig.start("run", ":t", "--sandbox")
    rig.until((rig.outside / "child").exists)
    running.process.terminate()
    assert (running.wait().status, alive(rig.outside / "child")) == (130, False)


def test_without_bubblewrap_it_is_refused_before_anything_is_removed(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: ':', outputs: [o]}}", "o": "kept"})
    assert (
        "apt install bubblewrap" in rig("run", ":t", "--sandbox", variables={"PATH": str(rig.outside)}, status=2).stderr
    )
    assert rig.read("o") == "kept"


def test_it_needs_no_privileges(rig):
    """Under root, the runner gives them up once it has imported what only root may be able to read."""
    runner = """if True:
        import os, sys
        from crossrig.cli.main import main
        from crossrig.processes import watchdog
        import shutil
        main(["run", ":first", "--sandbox"])
        if not os.getuid():
            watchdog.__file__, sys.executable = shutil.copy(watchdog.__file__, ".."), "/usr/bin/python3"
            os.system("chown -R 4321 ..")
            os.setgroups([]), os.setgid(4321), os.setuid(4321)
        sys.exit(main(["run", ":t", "--sandbox"]))
    """
    task = "{run: 'ls; id -u; mkdir o; touch o/f; chmod 555 o', inputs: [a], outputs: [o]}"
    with tempfile.TemporaryDirectory() as reachable:
        own = Rig(Path(reachable))
        own.write({"tasks.yaml": f"tasks: {{first: {{run: ':'}}, t: {task}}}", "a": "", "b": ""})
        done = subprocess.run(
            [sys.executable, "-c", runner], cwd=own.root, env=own.variables, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stdout
    assert f"  | a\n  | {os.getuid() or 4321}\n" in done.stdout, done.stderr
