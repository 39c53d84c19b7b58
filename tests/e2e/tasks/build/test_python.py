"""Venvs from the user's own projects and locks."""

import json
import os
import subprocess

import pytest
from uv import find_uv_bin

from pythons import two_pythons

TEMPLATE = """
    version: 1
    templates:
      python:
        packages: ["libs/*/pyproject.toml"]
        tasks:
          test: {uses: pytest, %s}
"""


def project(rig, name, dependencies=(), more="", body="VALUE = 1", check="VALUE == 1"):
    rig.write(
        {
            f"libs/{name}/pyproject.toml": f"""
                [build-system]
                requires = ["uv_build"]
                build-backend = "uv_build"
                [project]
                name = "{name}"
                version = "1"
                requires-python = ">=3.11"
                dependencies = {json.dumps(dependencies)}
                {more}
            """,
            f"libs/{name}/src/{name}/__init__.py": body,
            f"libs/{name}/tests/test_it.py": f"from {name} import *\ndef test_it(): assert {check}",
        }
    )


def lock(rig):
    subprocess.run([find_uv_bin(), "lock", "--quiet"], cwd=rig.root, env=rig.variables, check=True)


def suites(result, status):
    return sorted(label.removeprefix("//libs/") for label in result.having(status) if ":test" in label)


@pytest.fixture
def workspace(rig, wheel):
    """`top` needs `mid`, which needs `low`, which needs a package from outside."""
    wheel("crtool", 1)
    for name in ("UV_OFFLINE", "UV_CACHE_DIR"):
        del rig.variables[name]
    sources = "".join(f"{name} = {{workspace = true}}\n" for name in ("low", "mid"))
    rig.write(
        {
            "registry.yaml": TEMPLATE % "",
            "pyproject.toml": f'[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.uv.sources]\n{sources}'
            f'crtool = {{path = "vendor/crtool-1-py3-none-any.whl"}}\n',
            "vendor/crtool-1-py3-none-any.whl": (rig.outside / "crtool-1-py3-none-any.whl").read_bytes(),
        }
    )
    project(rig, "low", ["crtool"], body="import crtool\nVALUE = 1")
    project(rig, "mid", ["Low>=1"], body="from low import VALUE")
    project(rig, "top", ["mid"], body="from mid import VALUE")
    project(rig, "apart")
    lock(rig)


def test_breaking_a_library_reruns_its_dependents_tests_and_no_others(rig, workspace):
    assert suites(rig("run", "//..."), "ran") == ["apart:test", "low:test", "mid:test", "top:test"]
    assert set(rig("run", "//...").statuses.values()) == {"cached"}
    rig.write({"libs/low/tests/test_more.py": "def test_more(): pass"})
    assert suites(rig("run", "//..."), "ran") == ["low:test"]
    rig.write({"libs/low/src/low/__init__.py": "VALUE = 2"})
    result = rig("run", "//...", "-k", status=1)
    assert (suites(result, "failed"), suites(result, "cached")) == (
        ["low:test", "mid:test", "top:test"],
        ["apart:test"],
    )


def test_a_sibling_that_is_not_declared_cannot_be_imported(rig, workspace):
    project(rig, "apart", body="from low import VALUE")
    assert "No module named 'low'" in rig("run", "//libs/apart:test", status=1).stdout


def test_a_stale_lock_is_an_error_and_the_lock_is_keyed(rig, workspace):
    rig("run", "//libs/apart:test")
    project(rig, "mid", ["low", "crtool"])
    result = rig("run", "//libs/apart:test", status=1)
    assert "uv.lock is stale" in result.stdout
    assert result.statuses["//libs/apart:test"] == "blocked"
    lock(rig)
    assert rig("run", "//libs/apart:test").statuses["//libs/apart:test"] == "ran"


def test_one_template_tests_on_two_pythons_and_an_absent_one_is_named(rig, lacking):
    versions, rig.variables["PATH"] = two_pythons()
    if len(versions) < 2:
        lacking("needs two versions of Python")
    rig.write({"registry.yaml": TEMPLATE % f"env: {{WANTED: '{{python}}'}}, matrix: {{python: {[*versions, '3.99']}}}"})
    project(rig, "low")
    project(rig, "top", ["low"], body="import low, os, sys", check="sys.version.startswith(os.environ['WANTED'])")
    result = rig("run", "//libs/top:test")
    assert suites(result, "ran") == [f"top:test+{version}" for version in versions]
    assert "uv python install 3.99" in result.tasks["//libs/top:test+3.99"]["reason"]


def test_a_c_extension_is_built_and_rebuilt_with_files_from_elsewhere(rig, need):
    need("cc")
    extension = """
        #include <Python.h>
        #include "../../include/answer.h"
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_c"};
        PyMODINIT_FUNC PyInit__c(void) {
          PyObject *made = PyModule_Create(&module);
          PyModule_AddIntConstant(made, "ANSWER", ANSWER);
          return made;
        }
    """
    rig.write(
        {
            "registry.yaml": TEMPLATE % "",
            "libs/fast/pyproject.toml": """
                [build-system]
                requires = ["setuptools>=75"]
                build-backend = "setuptools.build_meta"
                [project]
                name = "fast"
                version = "1"
                [tool.setuptools]
                packages = ["fast"]
                ext-modules = [{name = "fast._c", sources = ["c.c"]}]
                [tool.crossrig.wheel]
                inputs = ["//include"]
            """,
            "libs/fast/c.c": extension,
            "libs/fast/fast/__init__.py": "",
            "libs/fast/tests/__init__.py": "",
            "libs/fast/tests/test_it.py": "from fast._c import ANSWER\ndef test_it(): assert ANSWER == 42",
            "include/answer.h": "#define ANSWER 42",
        }
    )
    rig.commit()
    rig("run", "//...")
    assert [line for line in rig.git("status", "--porcelain").splitlines() if "__pycache__" not in line] == []
    rig.write({"include/answer.h": "#define ANSWER 43"})
    assert "assert 43 == 42" in rig("run", "//...", status=1).stdout


def test_any_command_runs_in_a_venv_from_a_requirements_lock(rig, wheel):
    project(rig, "app", ["crtool>=2"])
    rig.write({"libs/app/tasks.yaml": "tasks: {t: {uses: python, run: 'crtool && echo'}}"})
    assert "has no lock file" in rig("run", "//...", status=2).stderr
    rig.write({"requirements.txt": "crtool>=1\n"})
    assert 'requirements.txt:1: "crtool>=1" is not pinned' in rig("run", "//...", status=2).stderr
    rig.write({"requirements.txt": wheel("crtool", 1)})
    wheel("crtool", 2)
    assert "requirements.txt is stale" in rig("run", "//...", status=1).stdout
    rig.write({"requirements.txt": wheel("crtool", 2)})
    assert "| crtool is 2\n  | a  b\n" in rig("run", "//...", "--", "a  b").stdout


@pytest.mark.parametrize(
    ("keys", "more", "expected"),
    [
        ("extras: [tset]", "optional-dependencies = {test = []}", 'Did you mean "test"?'),
        ("", "broken = [", "libs/app/pyproject.toml: "),
        ("lock: absent.txt", "", "has no libs/app/absent.txt"),
        ("image: base, python: '3.11'", "", "names an image"),
        ("run: pytest", "", 'cannot have "run"'),
    ],
)
def test_a_fault_in_the_project_is_named(rig, keys, more, expected):
    rig.write({"registry.yaml": TEMPLATE % keys})
    project(rig, "app", more=more)
    assert expected in rig("list", status=2).stderr


def test_the_dev_group_of_a_uv_workspaces_top_is_installed(rig, workspace):
    rig.write({"pyproject.toml": rig.read("pyproject.toml") + '[dependency-groups]\ndev = ["crtool"]\n'})
    project(rig, "apart", check="__import__('crtool')")
    lock(rig)
    rig("run", "//libs/apart:test")


def test_unrelated_locks_above_are_not_adopted_and_a_lock_may_name_a_sibling(rig, wheel):
    loop = 'for name in low crtool; do\n  python -c "import $name"\ndone'
    project(rig, "low")
    project(rig, "app", ["low", "crtool"])
    rig.write(
        {
            "requirements.txt": "sphinx\n",
            "uv.lock": "version = 1\n",
            "libs/app/requirements.txt": f"-e ../low\n{wheel('crtool', 1)}",
        }
    )
    for name, run in (("app", loop), ("low", "true")):
        rig.write({f"libs/{name}/tasks.yaml": json.dumps({"tasks": {"t": {"uses": "python", "run": run}}})})
    assert len(rig("run", "//...:t").having("ran")) == 4


def test_a_project_described_by_setup_cfg_is_installed(rig):
    rig.write(
        {
            "registry.yaml": TEMPLATE % "",
            "libs/old/pyproject.toml": '[build-system]\nrequires = ["setuptools"]\n',
            "libs/old/setup.cfg": "[metadata]\nname = old\nversion = 1\n",
            "libs/old/src/old/__init__.py": "",
            "libs/old/tests/test_it.py": "def test_it(): import old",
        }
    )
    rig("run", "//...")


def test_a_readme_above_the_project_is_an_input_of_its_wheel(rig):
    """Poetry allows that. Flit and Hatch refuse it, with or without crossrig."""
    rig.write({"registry.yaml": TEMPLATE % "", "libs/README.md": "first"})
    check = "'first' in metadata('app').get_payload()"
    project(rig, "app", more='readme = "../README.md"', body="from importlib.metadata import metadata", check=check)
    poetry = rig.read("libs/app/pyproject.toml").replace('["uv_build"]', '["poetry-core"]')
    rig.write({"libs/app/pyproject.toml": poetry.replace('"uv_build"', '"poetry.core.masonry.api"')})
    rig("run", "//...")
    rig.write({"libs/README.md": "second"})
    assert "assert 'first' in 'second" in rig("run", "//...", status=1).stdout


def test_a_build_that_lacks_a_file_names_the_key_that_supplies_it(rig):
    rig.write(
        {
            "registry.yaml": TEMPLATE % "",
            "VERSION": "1",
            "libs/old/pyproject.toml": '[build-system]\nrequires = ["setuptools"]\n',
            "libs/old/setup.py": "import setuptools\nsetuptools.setup(version=open('../../VERSION').read())",
            "libs/old/test_it.py": "def test_it(): pass",
        }
    )
    said = rig("run", "//...", status=1).stdout
    assert "libs/old/pyproject.toml:\n  | [tool.crossrig.wheel]\n  | inputs = [" in said


def test_a_setup_script_with_an_extension_and_tests_inside_its_package_is_installed(rig, need):
    need("cc")
    rig.write(
        {
            "tasks.yaml": "tasks: {t: {uses: pytest, lock: requirements.lock}}",
            "requirements.lock": "",
            "setup.py": """
                from setuptools import Extension, setup
                setup(name="old", version="1", packages=["old"], ext_modules=[Extension("old._c", ["c.c"])])
            """,
            "c.c": """
                #include <Python.h>
                static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_c"};
                PyMODINIT_FUNC PyInit__c(void) { return PyModule_Create(&module); }
            """,
            "old/__init__.py": "",
            "old/test_it.py": "def test_it(): import old._c",
        }
    )
    assert rig("run", "//...").tasks["//:t"]["tests"]["passed"] == 1


def test_any_command_sees_an_edit_that_bytecode_would_hide(rig):
    rig.write({"pyproject.toml": "", "tasks.yaml": "tasks: {t: {uses: python, run: [python, -c, import helper]}}"})
    for value in (1, 2):
        rig.write({"helper.py": f"print('it is', {value})"})
        os.utime(rig.root / "helper.py", (1e9, 1e9))
        assert f"it is {value}" in rig("run", "//:t").stdout


def test_ignored_files_that_hatch_packs_are_inputs_of_the_wheel(rig):
    rig.write(
        {
            "tasks.yaml": "tasks: {t: {uses: pytest}}",
            "pyproject.toml": """
                build-system = {requires = ["hatchling"], build-backend = "hatchling.build"}
                project = {name = "app", version = "1"}
                tool.hatch.build.artifacts = ["*.mo", "/absent"]
            """,
            ".gitignore": "*.mo",
            "src/app/__init__.py": "",
            "src/app/fr.mo": "",
            "test_it.py": "import app, os\ndef test_it(): assert 'fr.mo' in os.listdir(app.__path__[0])",
        }
    )
    assert "matches no file" not in rig("run", "//...").stdout
    rig.write({".venv/other.mo": ""})
    assert set(rig("run", "//...").statuses.values()) == {"cached"}
