"""`uses: benchmark` in a package that has a Python project."""

import json
import subprocess
from importlib.metadata import version

import pytest
from uv import find_uv_bin

PROJECT = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'
NEEDS_TOOL = f'{PROJECT}dependencies = ["crtool"]\n'
OUTSIDE = 'test -z "$VIRTUAL_ENV"'


def declare(rig, **tasks):
    rig.write(
        {"tasks.yaml": json.dumps({"tasks": {name: {"uses": "benchmark"} | task for name, task in tasks.items()}})}
    )


def results(rig):
    return {
        one["name"]: one for one in json.loads(rig.read("build/results/benchmark-results-local.json"))["benchmarks"]
    }


def test_pytest_benchmark_comes_from_the_lock_even_in_a_group_of_its_own(rig):
    group = f'[dependency-groups]\nbench = ["pytest-benchmark=={version("pytest-benchmark")}"]\n'
    test = "import sys\ndef test_it(benchmark): assert '.crossrig' in sys.prefix; benchmark(sum, [1])"
    rig.write({"pyproject.toml": PROJECT + group, "test_it.py": test})
    subprocess.run([find_uv_bin(), "lock", "--quiet"], cwd=rig.root, env=rig.variables, check=True)
    run = 'pytest --benchmark-max-time=0.01 --benchmark-json="$CROSSRIG_BENCHMARK_JSON"'
    declare(rig, a={"run": run, "format": "pytest-benchmark", "runs": 1})
    rig("run", ":a")
    assert results(rig)["a/test_it.py::test_it"]["status"] == "ran"


def test_a_timed_command_and_its_check_run_in_the_venv_and_making_that_is_not_measured(rig, wheel):
    rig.write({"pyproject.toml": NEEDS_TOOL, "requirements.txt": wheel("crtool", 1)})
    declare(
        rig,
        tool={"run": "crtool", "verify": "python -c 'import crtool'", "runs": 1},
        inside={"run": 'test -n "$VIRTUAL_ENV"', "runs": 1},
        refused={"run": OUTSIDE, "venv": False, "runs": 1},
        by_path={"run": ["/bin/sh", "-c", OUTSIDE], "runs": 1},
    )
    rig("run", "//...")
    found = results(rig)
    assert found["tool"]["verified"]
    assert found["inside"]["peak_memory_bytes"] < 1.3 * found["refused"]["peak_memory_bytes"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"pyproject.toml": NEEDS_TOOL}, "has no lock file"),
        ({"pyproject.toml": NEEDS_TOOL, "requirements.txt": "crtool>=1\n"}, "is not pinned"),
        ({"requirements.txt": "crtool==1\n"}, "has no pyproject.toml"),
    ],
)
def test_a_project_that_can_have_no_venv_is_an_error_only_if_one_is_asked_for(rig, files, cause):
    rig.write(files)
    declare(rig, a={"run": OUTSIDE, "runs": 1})
    rig("run", ":a")
    declare(rig, a={"run": OUTSIDE, "venv": True})
    assert cause in rig("list", status=2).stderr


def test_a_pytest_benchmark_that_is_not_locked_is_still_found_outside(rig, wheel):
    report = {"benchmarks": [{"fullname": "t", "stats": {"median": 1}}]}
    rig.write({"pyproject.toml": NEEDS_TOOL, "requirements.txt": wheel("crtool", 1), "r.json": json.dumps(report)})
    declare(rig, a={"run": f"{OUTSIDE} && cat r.json", "format": "pytest-benchmark", "runs": 1})
    rig("run", ":a")


@pytest.mark.parametrize(("keys", "cause"), [({"image": "base"}, "names an image"), ({"venv": False}, "venv: false")])
def test_a_venvs_key_is_refused_where_there_is_none(rig, keys, cause):
    rig.write({"pyproject.toml": PROJECT})
    declare(rig, a={"run": "true", "python": "3.11"} | keys)
    assert cause in rig("list", status=2).stderr
