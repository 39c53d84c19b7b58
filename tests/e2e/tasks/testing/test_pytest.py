"""pytest for a package that has no Python project of its own."""

import os
import pty
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest

SUITE = "".join(f"def test_{name}(): pass\n" for name in ("parse", "print", "plan"))


def declare(rig, keys="", suite=SUITE):
    rig.write({"p/tasks.yaml": f"tasks: {{t: {{uses: pytest, {keys}}}}}", "p/test_it.py": suite})


def cases_run(rig):
    return sorted(case.get("name") for case in ET.parse(rig.root / "build/results/junit.xml").iter("testcase"))


def test_workers_follow_each_tasks_cpu_share(rig):
    suite = (
        "import os\ndef test_it(): assert os.environ.get('PYTEST_XDIST_WORKER_COUNT', '1') == os.environ['EXPECTED']"
    )
    tasks = (f"  t{cpus}: {{uses: pytest, cpus: {cpus}, env: {{EXPECTED: {cpus}}}}}\n" for cpus in (1, 2))
    rig.write(
        {"tasks.yaml": "tasks:\n" + "".join(tasks), "test_it.py": suite, "pytest.ini": "[pytest]\naddopts = -n auto"}
    )
    assert rig("run", "//...", "-j", "3").having("ran") == {"//:t1", "//:t2"}
    assert rig("run", "//...").having("cached") == {"//:t1", "//:t2"}


@pytest.mark.parametrize("cpus", [1, 2])
def test_an_empty_shard_passes_and_an_empty_suite_fails(rig, cpus):
    declare(rig, f"shards: 4, cpus: {cpus}")
    assert sorted(task["tests"]["passed"] for task in rig("run", "//p:t", "-j", "2").tasks.values()) == [0, 1, 1, 1]
    assert cases_run(rig) == ["test_parse", "test_plan", "test_print"]
    declare(rig, f"shards: 2, cpus: {cpus}", suite="")
    assert len(rig("run", "//p:t", "-k", "-j", "2", status=1).having("failed")) == 2


def test_arguments_filter_and_collecting_nothing_is_an_error(rig):
    declare(rig)
    rig("run", ":t", "--", "-k", "parse", folder="p")
    assert cases_run(rig) == ["test_parse"]
    assert rig("run", "//p:t").tasks["//p:t"]["tests"]["passed"] == 3
    assert "ran no tests" in rig("run", "//p:t", "--", "-k", "nothing", status=1).tasks["//p:t"]["reason"]


def test_configuration_above_the_package_and_tests_in_subpackages_are_inputs(rig):
    declare(rig)
    rig.write({"p/sub/tasks.yaml": ""})
    for name in ("p/sub/test_more.py", "conftest.py"):
        rig("run", "//p:t")
        rig.write({name: "# new"})
        assert rig("run", "//p:t").statuses == {"//p:t": "ran"}


def test_pdb_works_when_interactive(rig):
    declare(rig, "cpus: 2", suite="def test_it():\n    answer = 6 * 7\n    assert False")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "crossrig", "run", "//p:t", "--interactive", "--", "--pdb"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with (
        open(ours, "r+b", buffering=0) as screen,
        subprocess.Popen(command, cwd=rig.root, env=rig.variables, **streams) as run,
    ):
        os.close(theirs)
        for expected, typed in ((b"(Pdb)", b"p answer + 100\n"), (b"142", b"q\n"), (b"1 task in", b"")):
            seen = b""
            while expected not in seen:
                seen += screen.read(4096)
            screen.write(typed)
    assert run.returncode == 1


def test_an_edit_that_bytecode_would_hide_is_seen(rig):
    declare(rig, suite="import helper\ndef test_it(): assert helper.X == 1")
    for value, status in ((1, 0), (2, 1)):
        rig.write({"p/helper.py": f"X = {value}"})
        os.utime(rig.root / "p/helper.py", (1e9, 1e9))
        rig("run", "//p:t", status=status)


def test_a_secret_in_a_tests_id_is_kept_nowhere(rig):
    suite = "import os, pytest\n@pytest.mark.parametrize('x', [os.environ['TOKEN']])\ndef test_it(x): assert not x"
    declare(rig, "secret_env: [TOKEN]", suite)
    rig("run", "//p:t", variables={"TOKEN": "hunter2"}, status=1)
    assert [path for path in rig.root.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("keys", "in_one_process"), [("cpus: 2", False), ("cpus: 2, env: {PYTHONHASHSEED: random}", True)]
)
def test_tests_may_be_parametrised_over_a_set(rig, keys, in_one_process):
    declare(rig, keys, "import pytest\n@pytest.mark.parametrize('x', set('abcdefghijklmnop'))\ndef test_it(x): pass")
    result = rig("run", "//p:t", "-j", "2")
    assert result.tasks["//p:t"]["tests"]["passed"] == 16
    assert ("in one process" in result.stdout) == in_one_process


def test_shards_agree_on_tests_that_are_numbered_in_a_sets_order(rig):
    suite = """
        import pytest
        @pytest.mark.parametrize("x", {(letter,) for letter in "abcdefghijklmnop"})
        def test_it(x):
            with open("../seen", "a") as seen: seen.write(x[0])
    """
    declare(rig, "shards: 2", suite)
    rig("run", "//p:t")
    assert "".join(sorted(rig.read("seen"))) == "abcdefghijklmnop"


def test_a_project_may_turn_xdist_off(rig):
    declare(rig, "cpus: 2")
    rig.write({"p/pytest.ini": "[pytest]\naddopts = -p no:xdist"})
    assert rig("run", "//p:t", "-j", "2").tasks["//p:t"]["tests"]["passed"] == 3
