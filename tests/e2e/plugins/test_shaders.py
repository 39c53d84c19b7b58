"""A user's own shaders, built by the real glslc and run on SwiftShader."""

import json
import shutil
from pathlib import Path

import pytest

SHADER = """
    #version 450
    layout(binding = 0) buffer Data { uint value; };
    void main() { value *= 2; }
"""
PROJECT = """
    cmake_minimum_required(VERSION 3.24)
    project(shaders C)
    {find}
    add_custom_target(shader ALL COMMAND {glslc} ${{CMAKE_SOURCE_DIR}}/twice.comp -o twice.spv BYPRODUCTS twice.spv)
"""
FIND_PROGRAM = PROJECT.format(find="find_program(COMPILER glslc REQUIRED)", glslc="${COMPILER}")
PLAIN = {"run": "$GLSLC twice.comp -o {target}.spv", "outputs": ["{target}.spv"]}


@pytest.fixture
def tasks(rig, declare, need):
    need("glslc", "cc")
    declare(models={})
    rig.variables["ANDROID_NDK_HOME"] = ""
    rig.write({"twice.comp": SHADER})
    return lambda **tasks: rig.write({"tasks.yaml": json.dumps({"tasks": tasks})})


def spirv_version(path):
    content = path.read_bytes()
    assert content[:4] == b"\x03\x02\x23\x07"
    return f"{content[6]}.{content[5]}"


def test_each_target_compiles_for_its_own_vulkan_unless_the_command_chooses(rig, tasks):
    chosen = {"run": "$GLSLC --target-env=vulkan1.2 twice.comp && glslc twice.comp -o bare.spv", "targets": ["mali"]}
    tasks(s=PLAIN | {"targets": ["swiftshader", "x86-turing", "mali"]}, chosen=chosen)
    rig("run", "//:all")
    found = {path.stem: spirv_version(path) for path in rig.root.glob("*.spv")}
    assert found == {"swiftshader": "1.6", "x86-turing": "1.6", "mali": "1.3", "a": "1.5", "bare": "1.0"}


def test_a_shader_that_a_task_built_runs_on_swiftshader(rig, tasks, swiftshader, need):
    need("/usr/include/vulkan/vulkan.h", "cmake")
    shutil.copy(Path(__file__).with_name("run_shader.c"), rig.root)
    lists = PROJECT.format(find="find_package(Vulkan REQUIRED COMPONENTS glslc)", glslc="$ENV{GLSLC}")
    lists += """
    add_custom_target(found ALL COMMAND Vulkan::glslc --version)
    add_executable(run_shader run_shader.c)
    target_link_libraries(run_shader Vulkan::Vulkan)
    enable_testing()
    add_test(NAME twice COMMAND run_shader twice.spv)
    set_tests_properties(twice PROPERTIES PASS_REGULAR_EXPRESSION "^42 on SwiftShader")
    """
    rig.write({"CMakeLists.txt": lists})
    tasks(s={"uses": "cmake", "targets": ["swiftshader"]})
    assert rig("run", ":s-test").statuses == {"//:s@swiftshader": "ran", "//:s-test@swiftshader": "ran"}


def test_cmake_finds_glslc_while_it_cross_compiles(rig, tasks, need):
    need("cmake", "aarch64-linux-gnu-gcc")
    rig.write({"CMakeLists.txt": FIND_PROGRAM})
    tasks(s={"uses": "cmake", "targets": ["mali"], "outputs": ["out"]})
    rig("run", ":s")
    assert spirv_version(rig.root / "out/twice.spv") == "1.0"


def test_a_new_glslc_behind_the_same_program_builds_again(rig, tasks, provide):
    provide("glslc", f'[ "$1" = --version ] && exec cat {rig.outside}/release; exec {shutil.which("glslc")} "$@"')
    tasks(s=PLAIN | {"targets": ["swiftshader"]})
    for release, expected in (("1", "ran"), ("1", "cached"), ("2", "ran")):
        (rig.outside / "release").write_text(release)
        assert rig("run", ":s").statuses == {"//:s@swiftshader": expected}


def test_without_glslc_only_the_tasks_that_need_it_are_skipped(rig, tasks, hide, need):
    need("cmake")
    hide("glslc")
    rig.write({"CMakeLists.txt": FIND_PROGRAM})
    target = {"targets": ["swiftshader"]}
    tasks(
        variable=target | PLAIN,
        name=target | {"run": "glslc twice.comp"},
        # Otherwise CMake would search the system's folders.
        cmake=target | {"uses": "cmake", "define": {"CMAKE_FIND_USE_CMAKE_SYSTEM_PATH": "OFF"}},
        optional=target | {"run": "if command -v glslc; then glslc twice.comp; fi"},
    )
    result = rig("run", "//:all")
    assert result.having("ran") == {"//:optional@swiftshader"}
    assert all("sudo apt install glslc" in result.tasks[label]["reason"] for label in result.having("skipped"))
