"""`uses: lit`, against the real lit and FileCheck."""

import json
import shutil
import subprocess
import sys

import pytest

import services

CONFIG = """
    import lit.formats
    config.name = "{}"
    config.test_format = lit.formats.ShTest()
    config.suffixes = [".test"]
"""
SUITE = {
    "test/lit.cfg.py": CONFIG.format("outer") + "    import sys; sys.path.append(__file__[:-10]); import beside",
    "test/beside.py": "",
    "test/word.txt": "hello",
    "test/reads.test": "RUN: not ls %t\nRUN: cat word.txt > %t\nRUN: FileCheck %s < %t\nCHECK: hello\n",
    "test/absent.test": "REQUIRES: gpu\nRUN: false\n",
    "test/inner/lit.cfg": CONFIG.format("inner"),
    "test/inner/writes.test": "RUN: echo > %t\nRUN: touch here %S/there\n",
}
PROJECT = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(p C)
        add_executable(greet greet.c)
        configure_file(test/lit.site.cfg.py.in test/lit.site.cfg.py @ONLY)
    """,
    "greet.c": """
        #include <stdio.h>
        int main(int count, char **words) {
          int answer = 42;
          printf("hello %s %d\\n", words[1], answer);
        }
    """,
    "test/lit.site.cfg.py.in": """
        config.test_source_root = "@CMAKE_SOURCE_DIR@/test"
        config.test_exec_root = "@CMAKE_BINARY_DIR@/test"
        config.substitutions.append(("%greet", "@CMAKE_BINARY_DIR@/greet"))
        lit_config.load_config(config, "@CMAKE_SOURCE_DIR@/test/lit.cfg.py")
    """,
    "test/lit.cfg.py": CONFIG.format("greet"),
    "test/by-name.test": "RUN: greet you | FileCheck %s\nCHECK: hello you\n",
    "test/by-path.test": "RUN: %greet me > %t\nRUN: FileCheck %s < %t\nCHECK: hello me\n",
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def rig(rig, need, cache):
    """The tests share lit's venv."""
    need("FileCheck-19")
    rig.variables["CROSSRIG_CACHE_DIR"] = str(cache)
    return rig


def building(targets):
    build = {"uses": "cmake", "build_type": "Debug", "targets": targets}
    return {"tasks.yaml": json.dumps({"tasks": {"b": build, "t": {"uses": "lit", "deps": [":b"], "targets": targets}}})}


def test_a_suite_runs_without_writing_among_its_sources(rig):
    rig.write(SUITE | {"tasks.yaml": "tasks: {t: {uses: lit}}", ".gitignore": "/build\n"})
    rig.commit()
    for _ in range(2):
        assert "2 passed, 1 skipped" in rig("run", ":t", "--force").stdout
    assert rig.git("status", "--porcelain") == ""
    rig.write({"test/word.txt": "goodbye"})
    said = rig("run", ":t", status=1).stdout
    assert "1 failed" in said
    assert f"{rig.root}/test/reads.test:4:8: error: CHECK: expected string not found" in said


def test_shards_divide_the_tests_and_one_test_runs_alone(rig):
    rig.write(SUITE | {"tasks.yaml": "tasks: {t: {uses: lit, shards: 4}}"})
    found = [task["tests"] for task in rig("run", ":t").tasks.values()]
    assert sorted(sum(one.values()) for one in found) == [0, 1, 1, 1]
    (task,) = rig("run", ":t", "--test", "writes.test").tasks.values()
    assert sum(task["tests"].values()) == task["tests"]["passed"] == 1
    assert 'Did you mean "reads.test"' in rig("run", ":t", "--test", "reads", status=1).stdout


def test_a_generated_configuration_works_across_targets_and_in_another_checkout(rig, need):
    need("cmake", "cc", "aarch64-linux-gnu-gcc", "qemu-aarch64")
    rig.write(PROJECT | building(["x86", "arm64"]))
    assert rig("run", ":t").stdout.count("2 passed") >= 2
    rig.root = rig.root.rename(rig.root.with_name("moved"))
    shutil.rmtree(rig.root / ".crossrig")
    result = rig("run", ":t@x86", "--test", "by-path.test", "--under", "sh -c 'echo wraps $0 >&2; exec $0 $1'")
    assert result.statuses == {"//:b@x86": "cached", "//:t@x86": "ran"}
    assert f"wraps {rig.root}/" in result.stdout

    need("gdb")
    command = [sys.executable, "-m", "crossrig", "run", ":t@x86", "--test", "by-name.test", "--debug"]
    typed = "break greet.c:4\nrun\nprint answer\ncontinue\nquit\n"
    done = subprocess.run(command, cwd=rig.root, env=rig.variables, input=typed, capture_output=True, text=True)
    assert "$1 = 42" in done.stdout, done.stdout + done.stderr


def test_built_programs_run_on_another_machine(rig, need):
    need("cmake", "cc", "sshd", "ssh")
    with services.sshd(rig.outside) as keys:
        devices = json.dumps({"version": 1, "devices": {"board": {"targets": ["x86"], **keys}}})
        rig.write(PROJECT | building(["x86"]) | {"registry.yaml": devices})
        assert "2 passed" in rig("run", ":t", "--device", "board").stdout
    assert list((rig.outside / "it's here").rglob("greet"))


def test_a_missing_suite_or_build_is_explained(rig):
    rig.write({"tasks.yaml": "tasks: {t: {uses: lit}}"})
    assert 'Name the folder with "suite"' in rig("run", ":t", status=2).stderr
    rig.write({"test/lit.site.cfg.py.in": ""})
    assert 'Add the CMake task that does to "deps"' in rig("run", ":t", status=1).stdout
