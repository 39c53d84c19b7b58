"""`incremental: true`: only the test files that a change can reach run again."""

import shutil
import xml.etree.ElementTree as ET

import pytest

from crossrig.testing import Rig
from pytest_model import Model
from pythons import two_pythons

PASSES = "def test_it(): pass\n"


def declare(rig, files, keys=""):
    rig.write({"tasks.yaml": f"tasks: {{t: {{uses: pytest, incremental: true, {keys}}}}}", **files})


def rerun(rig, files=None, *arguments, status=0):
    """The files whose tests were not cached."""
    rig.write(files or {})
    rig("run", ":t", *arguments, status=status)
    cases = ET.parse(rig.root / "build/results/junit.xml").iter("testcase")
    ran = (case for case in cases if case.find(".//property[@name='crossrig.cached'][@value='true']") is None)
    return {case.get("classname").rpartition("test_")[2] for case in ran}


def test_random_edits_give_the_results_of_plain_pytest(tmp_path):
    model = Model(tmp_path, seed=2)
    for _ in range(8):
        model.step(*model.random_edits())
    assert 0 < model.cached < model.total


@pytest.mark.parametrize("newest", [False, True], ids=["co_warmup", "sys.monitoring"])
def test_an_installed_package_that_imports_all_of_itself_counts_by_its_functions(rig, newest, lacking):
    versions, rig.variables["PATH"] = two_pythons()
    if len(versions) < 2:
        lacking("needs two versions of Python")
    library = "import functools\ndef unrun():\n    return %s\n@functools.cache\ndef slow():\n    return %d\n"
    files = {
        "pyproject.toml": '[project]\nname = "p"\nversion = "1"\n'
        '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n',
        "src/p/__init__.py": "from p import library\n",
        "src/p/library.py": library % (1, 1),
        "tests/test_first.py": "import p\ndef test_it(): assert p.library.slow()\n",
        "tests/test_second.py": "import p\ndef test_it(): assert p.library.slow() == 1\n",
        "tests/test_compiles.py": "import p\ndef test_it(): assert p.library.unrun.__code__.co_code\n",
        "tests/test_other.py": "import p\n" + PASSES,
    }
    declare(rig, files, f"python: '{versions[newest]}', cpus: 2")
    assert len(rerun(rig)) == 4
    assert rerun(rig, {"src/p/library.py": library % ("(\n2)", 1)}) == {"compiles"}
    assert rerun(rig, {"src/p/library.py": library % ("(\n2)", 2)}, status=1) == {"first", "second"}


def test_records_travel_and_a_new_file_reruns_only_itself(rig, tmp_path_factory):
    remote = f"--remote-cache=file://{rig.outside}/remote"
    declare(rig, {"test_a.py": "def test_it(): open('data').close()\n", "test_b.py": PASSES, "data": "1"})
    assert rerun(rig, {}, remote) == {"a", "b"}
    other = Rig(tmp_path_factory.mktemp("other"))
    shutil.copytree(rig.root, other.root, ignore=shutil.ignore_patterns(".crossrig", "build"), dirs_exist_ok=True)
    assert rerun(other, {"data": "2", "test_c.py": PASSES}, remote) == {"a", "c"}
    assert "test_a.py: data has changed" in other("explain", ":t").stdout


def test_a_failed_file_runs_again_in_a_sandbox_too(rig):
    declare(rig, {"test_a.py": PASSES, "test_b.py": "import os\ndef test_it(): os.abort()\n"})
    assert rerun(rig, {}, "--sandbox", status=1) >= {"a"}
    said = rig("run", ":t", "--sandbox", status=1).stdout
    assert "1 of 2 test files are cached" in said and "Failed: test_b.py." in said


def test_a_suite_whose_files_need_each_other_runs_whole(rig):
    files = {"test_a.py": "import sys\nsys.ready = 1\n" + PASSES, "test_b.py": "import sys\ndef test_it(): sys.ready\n"}
    declare(rig, files)
    assert "test_b.py passes only together with other files" in rig("run", ":t").stdout
    assert rerun(rig, {"notes": ""}) == {"a", "b"}


def test_shards_agree_even_if_one_has_to_run_whole(rig):
    suite = "import pytest\n@pytest.mark.parametrize('n', range(3))\ndef test_it(n): pass\n"
    declare(rig, {"test_a.py": suite, "test_b.py": suite}, "shards: 2")
    names = []
    for shard, arguments in (("1-of-2", []), ("2-of-2", ["--", "--last-failed"])):
        said = rig("run", f":t+{shard}", "--logs=all", *arguments).stdout
        assert ("--last-failed is for a whole session" in said) == bool(arguments)
        cases = ET.parse(rig.root / "build/results/junit.xml").iter("testcase")
        names += [(case.get("classname").rpartition("test_")[2], case.get("name")) for case in cases]
    assert len(names) == len(set(names)) == 6


def test_data_files_share_a_session_and_an_empty_suite_fails(rig):
    declare(rig, {"test_a.txt": ">>> 1\n1\n", "test_b.txt": ">>> 2\n2\n"})
    assert "0 of 1 test files are cached" in rig("run", ":t", "--logs=all").stdout
    assert "ran no tests" in rig("run", ":t", "--", "-k", "nothing", status=1).tasks["//:t"]["reason"]


def test_sessions_share_their_start_unless_it_leaves_something_behind(rig):
    """Each test shows the process that loaded conftest.py."""
    start = "import os, random, subprocess, tempfile, threading\nrandom.seed(1)\nos.environ['BY'] = str(os.getpid())\n"
    suite = "import os, random\ndef test_it(record_property):\n    record_property('by', os.environ['BY'])\n"
    suite += "    assert random.random() == random.Random(1).random()\n"
    declare(rig, {"test_a.py": suite, "test_b.py": suite})
    for more, processes in [
        ("", 1),
        ("threading.Thread(target=threading.Event().wait, daemon=True).start()", 2),
        ("stream = open(__file__)", 2),
        ("tempfile.mkdtemp()", 2),
    ]:
        assert rerun(rig, {"conftest.py": start + more}) == {"a", "b"}
        found = ET.parse(rig.root / "build/results/junit.xml").iterfind(".//property[@name='by']")
        assert len({one.get("value") for one in found}) == processes, more


def test_a_nested_conftest_counts_with_what_it_looks_for_even_beneath_the_temporary_folder(rig):
    declare(rig, {"tests/unit/test_a.py": PASSES}, f"env: {{TMPDIR: '{rig.root.parent}'}}")
    assert rerun(rig) == {"a"}
    assert rerun(rig, {"tests/unit/conftest.py": "import os\nos.path.exists('tests/unit/flag')"}) == {"a"}
    assert rerun(rig, {"tests/unit/flag": ""}) == {"a"}
    assert rerun(rig, {"tests/unit/other": ""}) == set()
