"""Another machine, through the real ssh and an sshd on loopback."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest

import services

LISTS = """
    cmake_minimum_required(VERSION 3.21)
    project(p C)
    enable_testing()
    add_library(value SHARED value.c)
    add_executable(main main.c)
    target_link_libraries(main value)
    add_test(NAME reads COMMAND main "${CMAKE_SOURCE_DIR}/a file")
    add_test(NAME by_path COMMAND $<TARGET_FILE:main> "${CMAKE_SOURCE_DIR}/a file")
    add_test(old_form main "${CMAKE_SOURCE_DIR}/a file")
    add_test(NAME script COMMAND sh -c "echo y | $<TARGET_FILE:main> /dev/stdin | grep ours")
    set_tests_properties(reads PROPERTIES ENVIRONMENT "WORD=it's so")
"""
MAIN = """
    #include <stdio.h>
    #include <stdlib.h>
    int value(void);
    int main(int count, char **words) {
      printf("%s %s %s %s\\n", words[1], getenv("WORD"), getenv("OWN"), getenv("SSH_CONNECTION") ? "there" : "here");
      return fgetc(fopen(words[1], "r")) != value();
    }
"""


def test_a_model_runs_there_beside_this_machine_each_with_its_own_results(rig, declare, box, results):
    declare(
        devices={"box": {"targets": ["x86"], "cores": (core := min(os.sched_getaffinity(0))), **box}},
        compile_configs={"default": {}, "ort": {"toolchain": "onnxruntime"}},
    )
    rig("run", "//...", "--kind", "benchmark", "--target", "x86", "--no-skip")
    assert list(results("local")["benchmarks"]) == ["convnet-b1+default@x86", "convnet-b1+ort@x86"]
    (there,) = results("box")["benchmarks"].values()
    assert (there["name"], there["verified"]) == ("convnet-b1+default,baseline,box@x86", True)
    assert f"--task_topology_cpu_ids={core}" in rig.read(
        ".crossrig/logs/models/convnet-b1+default,baseline,box@x86.log"
    )
    assert (Path(box["folder"]) / "iree-tools/iree-benchmark-module").exists()


def test_ctest_programs_travel_with_their_libraries_files_and_variables(rig, declare, box, need):
    need("cmake")
    declare(models={}, devices={"box": {"targets": ["x86"], **box}})
    task = "tasks: {c: {uses: cmake, targets: [x86], env: {OWN: ours}, test_args: [--verbose]}}"
    rig.write({"p/CMakeLists.txt": LISTS, "p/main.c": MAIN, "p/value.c": "int value(void) { return 'y'; }"})
    rig.write({"p/tasks.yaml": task, "p/a file": "y"})
    rig("run", "//p:c-test", "--no-skip")
    here, there = (rig.read(f".crossrig/logs/p/c-test{variant}@x86.log") for variant in ("", "+box"))
    assert f"{rig.root}/p/a file it's so ours here" in here
    assert "it's here/p-c-test@x86/p/a file it's so ours there" in there
    assert (there.count("ours there"), there.count("ours here"), there.count("runs on this machine")) == (4, 0, 1)
    rig.write({"p/a file": "n"})
    assert rig("run", "//p:c-test", "--device", "box", status=1).having("failed") == {"//p:c-test+box@x86"}


def test_exec_and_under_reach_it_with_a_dependencys_libraries(rig, declare, box, need):
    need("cmake")
    declare(models={}, devices={"box": {"targets": ["x86"], **box}})
    start = "cmake_minimum_required(VERSION 3.21)\nproject(p C)\n"
    rig.write(
        {
            "lib/CMakeLists.txt": f"{start}add_library(value SHARED value.c)\ninstall(TARGETS value)",
            "lib/value.c": "int value(void) { return 'y'; }",
            "lib/tasks.yaml": "tasks: {c: {uses: cmake, targets: [x86], install: true}}",
            "p/CMakeLists.txt": f"{start}set(CMAKE_SKIP_RPATH ON)\nfind_library(V value)\nadd_executable(main main.c)\n"
            "target_link_libraries(main ${V})\nenable_testing()\nadd_test(NAME t COMMAND main /dev/null)",
            "p/main.c": MAIN,
            "p/tasks.yaml": "tasks: {c: {uses: cmake, targets: [x86], deps: ['//lib:c']}}",
        }
    )
    done = rig("exec", "//p:c", "--device", "box", "--", "main", "/dev/null", status=1)
    assert done.stdout == "/dev/null (null) (null) there\n"
    under = ("--under", "sh -c 'echo ${SSH_CONNECTION:+wrapped there}'")
    assert "1: wrapped there" in rig("run", "//p:c-test", "--device", "box", *under).stdout
    assert "box is neither" in rig("exec", "//p:c", "--device", "box", "--debug", status=1).stderr


def test_an_interrupt_ends_the_command_over_there(rig, declare, box, alive):
    declare(models={}, devices={"box": {"targets": ["x86"], **box}})
    run = "sleep 600 & echo $! > <outside>/child; touch <outside>/started; wait"
    rig.write({"tasks.yaml": json.dumps({"tasks": {"t": {"run": run, "kind": "test", "targets": ["x86"]}}})})
    running = rig.start("run", ":t", "--device", "box")
    rig.until((rig.outside / "started").exists)
    running.process.send_signal(signal.SIGINT)
    assert running.wait().status == 130
    rig.until(lambda: not alive(rig.outside / "child"))


def test_secrets_stay_here_and_a_login_scripts_greeting_spoils_nothing(rig, declare, box, provide, results):
    provide("ssh", f'echo Welcome; exec {shutil.which("ssh")} "$@"')
    declare(models={}, devices={"box": {"targets": ["x86"], **box}})
    run = """echo '{"benchmarks": [{"name": "'$MY_WORD-$MY_TOKEN'", "real_time": 5}]}'"""
    task = {"uses": "benchmark", "format": "google-benchmark", "run": run, "targets": ["x86"]}
    rig.write({"tasks.yaml": json.dumps({"tasks": {"t": task | {"pass_env": ["MY_*"], "secret_env": ["MY_TOKEN"]}}})})
    rig("run", ":t", "--device", "box", variables={"MY_WORD": "word", "MY_TOKEN": "hidden"})
    assert list(results("box")["benchmarks"]) == ["t@x86/word-"]


def test_a_machine_that_refuses_or_is_of_another_architecture_fails_with_the_cause(rig, declare, box):
    gone = box | {"ssh": f"ssh://127.0.0.1:{services.free_port()}"}
    declare(models={}, devices={"gone": {"targets": ["x86"], **gone}, "board": {"targets": ["riscv"], **box}})
    rig.write({"tasks.yaml": "tasks: {t: {run: 'true', kind: test, targets: [x86, riscv]}}"})
    tasks = rig("run", ":t", "--device=gone", "--device=board", "--device=local", status=1).tasks
    assert "Connection refused" in tasks["//:t+gone@x86"]["reason"]
    assert tasks["//:t+board@riscv"]["reason"] == "board is x86_64, but riscv needs riscv64."
    assert tasks["//:t@x86"]["status"] in ("ran", "cached")


def test_the_users_own_iree_tools_travel_and_are_keyed(rig, declare, box, provide):
    rig("run", "//models:iree-tools-x86_64", status=2)
    declare(devices={"box": {"targets": ["x86"], **box}})
    rig("run", "//models:iree-tools-x86_64")
    shutil.copytree(rig.root / "build/tools/iree-x86_64", rig.outside / "tools")
    declare(devices={"box": {"targets": ["x86"], "iree_tools": str(rig.outside / "tools"), **box}})
    command = ("run", "//models:convnet-b1-verify", "--device", "box")
    assert "//models:iree-tools-x86_64" not in rig(*command, "--no-skip").tasks
    provide("iree-run-module", "echo my own build; exit 1", rig.outside / "tools")
    assert "my own build" in rig(*command, status=1).stdout


def test_the_sides_of_ab_each_run_their_own_program_there(rig, declare, box):
    def program(time):
        sample = json.dumps({"benchmarks": [{"name": "a", "real_time": time}]})
        rig.write({"p/speed.sh": f"#!/bin/sh\necho '{sample}'"})

    declare(models={}, devices={"box": {"targets": ["x86"], **box}})
    tasks = """
        tasks:
          build: {run: install -D speed.sh out/speed, outputs: [out], targets: [x86]}
          speed: {uses: benchmark, run: [out/speed], format: google-benchmark, targets: [x86], deps: [':build']}
    """
    rig.write({"p/tasks.yaml": tasks})
    program(100)
    rig.commit()
    program(200)
    printed = rig("ab", "--base", "HEAD", "//p:speed", "--device", "box", "--method=duet", "--json", status=1).stdout
    (found,) = json.loads(printed)["benchmarks"]
    assert found["reason"] == "measured in turns, as its device cannot be shared"
    assert (found["device"], found["interval"]) == ("box", pytest.approx([1, 1]))
