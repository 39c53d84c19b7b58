"""`toolchains`: IREE from another release, a folder, or a task of the workspace."""

import json
import subprocess

import pytest

from crossrig import machine

NATIVE = "x86" if machine.architecture() == "x86_64" else "arm64"
BENCHMARK = ("run", "//...", "--kind", "benchmark")
MODULE = f"//models:double-b1-module+own@{NATIVE}"
CONFIGS = {"default": {}, "own": {"toolchain": "mine"}}


@pytest.fixture
def compiler(rig, hub):
    (found,) = rig.cache.glob("venvs/*/lib/*/site-packages/iree/compiler/_mlir_libs/iree-compile")
    return found


def test_a_task_builds_the_compiler_so_an_edit_of_it_is_seen(rig, declare, compiler, measured):
    declare(toolchains={"mine": {"task": "//compiler:build"}}, compile_configs=CONFIGS)
    build = {"run": "mkdir -p out/bin && install driver.sh out/bin/iree-compile", "outputs": ["out"]}
    driver = f'#!/bin/sh\nexec "{compiler}" "$@"'
    rig.write({"compiler/tasks.yaml": json.dumps({"tasks": {"build": build}}), "compiler/driver.sh": driver})
    base = rig.commit()
    rig(*BENCHMARK)
    assert measured()["double-b1+own"]["tools"]["iree-base-compiler"] == "mine"

    rig.write({"compiler/driver.sh": f"{driver} --iree-no-such-flag"})
    result = rig(*BENCHMARK, "--affected", base, status=1)
    assert (result.having("failed"), list(measured())) == ({MODULE}, ["double-b1+own"])

    rig.write({"compiler/tasks.yaml": json.dumps({"tasks": {"build": build | {"run": "mkdir out; touch out/x"}}})})
    assert "//compiler:build has no executable file named iree-compile" in rig("run", MODULE, status=1).stdout


def test_a_folders_compiler_is_keyed_with_the_libraries_that_it_loads(rig, declare, compiler, need):
    need("cc")
    declare(toolchains={"mine": {"folder": str(rig.outside / "tools")}}, compile_configs=CONFIGS)
    assert "iree-compile" in rig("run", MODULE, "--no-skip", status=1).tasks[MODULE]["reason"]

    main = f'''#include <unistd.h>
        int fine(void);
        int main(int n, char **v) {{ return fine() ? execv(v[0] = "{compiler}", v) : 7; }}'''
    rig.write({"../outside/main.c": main})

    def build(value):
        script = f"""mkdir -p tools lib
            echo 'int fine(void) {{ return {value}; }}' | cc -shared -xc - -o lib/libfine.so
            test -e tools/iree-compile || cc main.c -Llib -lfine '-Wl,-rpath,$ORIGIN/../lib' -otools/iree-compile"""
        subprocess.run(script, shell=True, cwd=rig.outside, check=True)

    build(1)
    assert [rig("run", MODULE).statuses[MODULE] for _ in range(2)] == ["ran", "cached"]
    build(0)
    assert "iree-compile exited with status 7" in rig("run", MODULE, status=1).stdout


def test_another_release_compiles_and_runs_with_its_own_tools(rig, declare, measured):
    declare(toolchains={"mine": {"release": "3.13.0"}}, compile_configs={"own": CONFIGS["own"]})
    rig(*BENCHMARK)
    entry = measured()["double-b1+own"]
    assert (entry["verified"], entry["tools"]) == (
        True,
        {"iree-base-compiler": "3.13.0", "iree-base-runtime": "3.13.0"},
    )
    printed = subprocess.check_output([rig.root / "build/tools/toolchain-mine/iree-compile", "--version"], text=True)
    assert "3.13.0" in printed


def test_ab_gives_each_side_its_own_toolchain(rig, declare, compiler):
    def compare(*sides):
        """How many pairs were timed, or why none was. The verdict is up to this machine's noise."""
        printed = rig.start("ab", *sides, "//models:double-b1", "--json", "--pairs", "10").wait()
        found = json.loads(printed.stdout)["benchmarks"]
        return {one["name"].partition("@")[0]: one["pairs"] or one["reason"] for one in found}

    declare(toolchains={"mine": {"task": "//compiler:build"}}, compile_configs={"own": CONFIGS["own"]})
    build = {"run": "mkdir -p out/bin && install driver.sh out/bin/iree-compile", "outputs": ["out"]}
    driver = f'#!/bin/sh\nexec "{compiler}" "$@"'
    rig.write({"compiler/tasks.yaml": json.dumps({"tasks": {"build": build}})})
    rig.write({"compiler/driver.sh": f"{driver} --iree-no-such-flag"})
    assert compare("--toolchains", "iree", "mine") == {
        "double-b1+own.mine": f"on mine: //models:double-b1-module+own.mine@{NATIVE} failed"
    }
    rig.commit()
    rig.write({"compiler/driver.sh": driver})
    assert compare("--base", "HEAD") == {"double-b1+own": f"on base: {MODULE} failed"}
    assert compare("--toolchains", "iree", "mine") == {"double-b1+own.mine": 10}
    assert "own.mine" not in rig("list").stdout
