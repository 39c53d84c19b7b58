"""`uses: clang-tidy`."""

import shutil

import pytest

NAMING = """
    Checks: "-*,readability-identifier-naming"
    HeaderFilterRegex: app/
    CheckOptions: {readability-identifier-naming.FunctionCase: %s}
"""
HEADER = "int BadName(void); // NOLINT\n"


@pytest.fixture(autouse=True)
def workspace(rig, need):
    need("cmake", "cc", "clang-tidy-19", "clang-format-19")
    rig.write({
        ".clang-tidy": NAMING % "lower_case",
        "gen/tasks.yaml": "tasks: {header: {run: echo '#define ONE 1' > one.h, inputs: [], outputs: [one.h]}}",
        "app/.clang-tidy": "InheritParentConfig: true",
        "app/tasks.yaml": """
            tasks:
              build: {uses: cmake, deps: ["//gen:header"]}
              tidy: {uses: clang-tidy, program: clang-tidy-19, inputs: ["*.c"], deps: [":build"]}
              format: {uses: clang-format, program: clang-format-19}
        """,
        "app/CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.21)
            project(app C)
            file(CONFIGURE OUTPUT include/two.h CONTENT "#define TWO 2")
            file(CONFIGURE OUTPUT made.c CONTENT "void Generated(void) {}")
            add_executable(app main.c a.c ${CMAKE_BINARY_DIR}/made.c)
            target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR}/include ../gen)
            target_compile_options(app PRIVATE -Werror $<$<C_COMPILER_ID:GNU>:-Wlogical-op>)
        """,
        "app/a.h": HEADER,
        "app/a.c": '#include "a.h"\n#include "one.h"\n#include "two.h"\nint BadName(void) { return ONE + TWO; }\n',
        "app/main.c": '#include "a.h"\nint main(void) { return BadName(); }\n',
        "app/not_built.c": '#include "absent.h"\n',
    })  # fmt: skip


def test_it_finds_generated_headers_after_a_cache_hit_in_another_checkout(rig):
    pristine = shutil.copytree(rig.root, rig.outside / "second")
    rig("run", "//app:build")
    shutil.rmtree(rig.root)
    rig.root = pristine
    result = rig("run", "//app:tidy")
    assert result.having("ran") == {"//app:tidy"}
    assert result.tasks["//app:tidy"]["tests"] == {"passed": 2, "failed": 0, "skipped": 0}
    rig("run", "//app:tidy", "--sandbox")


def test_a_comment_in_a_header_and_an_inherited_config_are_keyed_and_fix_renames_everywhere(rig):
    rig("run", "//app:tidy")
    rig.write({".clang-tidy": NAMING % "lower_case" + "    ExtraArgs: [-DTWO=3]"})
    assert "'TWO' macro redefined" in rig("run", "//app:tidy", status=1).stdout
    rig.write({".clang-tidy": NAMING % "lower_case", "app/a.h": HEADER.replace("NOLINT", "checked")})
    assert "app/a.h:1:5: error: invalid case style" in rig("run", "//app:tidy", status=1).stdout
    rig("run", "//app:tidy", "--", "--warnings-as-errors=")
    rig.write({"app/main.c": rig.read("app/main.c").replace(" ", "  ")})
    rig("run", "//app:tidy", "//app:format", "--fix")
    assert rig.read("app/main.c") == '#include "a.h"\nint main(void) { return bad_name(); }\n'
    assert rig.read("app/a.h") == "int bad_name(void); // checked\n"


def test_a_config_file_that_clang_tidy_passes_over_as_broken_is_a_failure(rig):
    rig.write({"app/.clang-tidy": "NoSuchKey: 1"})
    assert "unknown key 'NoSuchKey'" in rig("run", "//app:tidy", status=1).stdout


def test_without_a_build_it_says_what_it_needs(rig):
    rig.write({"app/tasks.yaml": "tasks: {tidy: {uses: clang-tidy, program: clang-tidy-19, deps: ['//gen:header']}}"})
    assert "It needs a CMake or meson build" in rig("run", "//app:tidy", status=1).stdout
    rig.write({"app/tasks.yaml": "tasks: {tidy: {uses: clang-tidy}}"})
    assert 'app/tasks.yaml:1: task "tidy" needs compile commands' in rig("list", status=2).stderr
