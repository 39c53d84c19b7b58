import json
import os
import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest

from checkout import ROOT
from crossrig import machine

NATIVE = "x86" if machine.architecture() == "x86_64" else "arm64"
LISTS = """
    cmake_minimum_required(VERSION 3.21)
    project(p C)
    enable_testing()
    option(LOUD "" OFF)
    file(GLOB sources lib/*.c)
    add_library(value SHARED ${sources})
    add_executable(main main.c)
    target_link_libraries(main value)
    target_compile_definitions(main PRIVATE LOUD=$<BOOL:${LOUD}>)
    install(TARGETS value)
    foreach(name cpu vulkan gpu)
      add_test(NAME ${name} COMMAND main)
    endforeach()
    set_tests_properties(cpu PROPERTIES LABELS driver=cpu)
    set_tests_properties(vulkan PROPERTIES LABELS "driver=vulkan;quick")
    set_tests_properties(gpu PROPERTIES LABELS "requires-gpu-sm80;quick")
"""
MAIN = '#include <stdio.h>\nint value(void);\nint main(void) { printf("%d %d", value(), LOUD); return value() == 9; }'


@pytest.fixture(autouse=True)
def project(rig, need):
    need("cmake", "cc", "ninja", "make")
    rig.write({"p/CMakeLists.txt": LISTS, "p/main.c": MAIN})
    set_value(rig, 1)
    declare(rig)


def declare(rig, keys=""):
    rig.write({"p/tasks.yaml": f"tasks: {{c: {{uses: cmake, {keys}}}}}"})


def set_value(rig, value):
    rig.write({"p/lib/value.c": f"int value(void) {{ return {value}; }}"})


def printed(rig, folder="crossrig-out/c"):
    return subprocess.run([rig.root / "p" / folder / "main"], capture_output=True, text=True).stdout


def cases_run(rig):
    return sorted(case.get("name") for case in ET.parse(rig.root / "build/results/junit.xml").iter("testcase"))


def test_an_edit_compiles_only_its_file_and_a_failing_test_fails(rig):
    assert rig("run", "//...").tasks["//p:c-test"]["tests"] == {"passed": 3, "failed": 0, "skipped": 0}
    assert set(rig("run", "//...").statuses.values()) == {"cached"}
    set_value(rig, 9)
    result = rig("run", "//...", status=1)
    log = rig.read(result.tasks["//p:c"]["log"])
    assert ("value.c.o" in log, "main.c.o" in log, "Configuring" in log) == (True, False, False)
    assert result.tasks["//p:c-test"]["tests"]["failed"] == 3


@pytest.mark.parametrize("baked", [False, True])
def test_tests_run_in_a_fresh_clone_whose_build_is_a_hit_and_use_that_clones_files(rig, baked):
    if baked:
        reads = "int value(void) { extern int access(const char *, int); return access(DATA, 0) ? 9 : 1; }"
        define = 'target_compile_definitions(value PRIVATE DATA="${CMAKE_SOURCE_DIR}/main.c")'
        rig.write({"p/lib/value.c": reads, "p/CMakeLists.txt": f"{LISTS}    {define}\n"})
    shutil.copytree(rig.root, rig.outside / "clone")
    rig("run", "//p:c")
    shutil.rmtree(rig.root)
    result = rig("run", "//p:c-test", folder=rig.outside / "clone")
    assert result.statuses == {"//p:c": "cached", "//p:c-test": "ran"}
    assert ("Building C object" in (rig.outside / "clone" / result.tasks["//p:c-test"]["log"]).read_text()) == baked


def test_tests_run_the_restored_build_and_not_a_later_one_in_the_tree(rig):
    rig("run", "//p:c")
    set_value(rig, 9)
    rig("run", "//p:c")
    set_value(rig, 1)
    assert rig("run", "//p:c-test").statuses == {"//p:c": "cached", "//p:c-test": "ran"}


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_kept_tree_builds_what_a_new_one_would(rig, generator):
    environment = f"env: {{CMAKE_GENERATOR: {generator}}}"

    def build():
        rig("run", "//p:c")
        return printed(rig)

    declare(rig, f"{environment}, define: {{LOUD: ON}}")
    assert build() == "1 1"
    declare(rig, environment)
    assert build() == "1 0", "a setting that is gone"
    rig.write({"p/CMakeLists.txt": LISTS.replace("OFF", "ON") + "    add_executable(extra main.c lib/value.c)\n"})
    rig.write({"p/main.c": "#ifndef LOUD\n#define LOUD 0\n#endif\n" + MAIN})
    assert build() == "1 1", "a new default"
    rig.write({"p/CMakeLists.txt": LISTS})
    assert (build(), (rig.root / "p/crossrig-out/c/extra").exists()) == ("1 0", False), "a target that is gone"
    set_value(rig, 2)
    os.utime(rig.root / "p/lib/value.c", (1e9, 1e9))
    assert build() == "2 0", "an edit with an old date"
    rig.write(
        {
            "p/lib/value.c": "int other(void); int value(void) { return other(); }",
            "p/lib/new.c": "int other(void) { return 3; }",
        }
    )
    assert build() == "3 0", "a new file for a glob"
    rig("run", "//p:c", variables={"CFLAGS": "-Dreturn=return-"})
    assert printed(rig) == "3 0", "a new variable: two negations"
    set_value(rig, 4)
    rig("run", "//p:c", variables={"CFLAGS": "-Dreturn=return-"})
    assert (printed(rig), build()) == ("-4 0", "4 0")


@pytest.mark.parametrize(
    ("keys", "options", "expected"),
    [
        ("", "{}", ["cpu"]),
        ("", "{exclude_labels: [], include_labels: ['driver=*']}", ["cpu", "vulkan"]),
        ("include_labels: [quick]", "{exclude_labels: [requires-gpu*]}", ["vulkan"]),
    ],
)
def test_a_target_selects_tests_by_label(rig, keys, options, expected):
    declare(rig, f"targets: [{NATIVE}], {keys}")
    rig.write({"registry.yaml": f"version: 1\ntarget_options: {{{NATIVE}: {options}}}"})
    rig("run", "//...", "--kind", "test")
    assert cases_run(rig) == expected


@pytest.mark.parametrize("shards", [1, 2])
def test_selecting_no_tests_is_an_error(rig, shards):
    declare(rig, f"include_labels: [driver=cp], shards: {shards}")
    result = rig("run", "//p:c-test", "-k", status=1)
    assert len(result.having("failed")) == shards
    assert "No tests were found" in result.stdout


def test_shards_share_out_the_tests_and_arguments_reach_ctest(rig):
    declare(rig, "kind: test, shards: 4")
    assert len(rig("run", "//p:c").having("ran")) == 5
    assert cases_run(rig) == ["cpu", "gpu", "vulkan"]
    rig("run", "//p:c", "--", "-R", "^.pu$")
    assert cases_run(rig) == ["cpu", "gpu"]


def test_a_preset_a_matrix_and_installing(rig):
    presets = [{"name": name, "binaryDir": "elsewhere", "cacheVariables": {"LOUD": name}} for name in ("ON", "OFF")]
    rig.write({"p/CMakePresets.json": json.dumps({"version": 3, "configurePresets": presets})})
    declare(rig, "matrix: {preset: [ON, OFF]}, install: true, test: false")
    assert rig("run", "//...").having("ran") == {"//p:c+ON", "//p:c+OFF"}
    assert (printed(rig, "crossrig-out/c-ON"), printed(rig, "crossrig-out/c-OFF")) == ("1 1", "1 0")
    assert list(rig.root.glob("p/crossrig-out/c-ON/install/lib*/libvalue.*"))
    assert not (rig.root / "p/elsewhere").exists()


def test_the_targets_toolchain_file_and_emulator_are_used(rig, need):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    options = "{toolchain_file: arm.cmake, emulator: [qemu-aarch64, -L, /usr/aarch64-linux-gnu]}"
    toolchain = "set(CMAKE_SYSTEM_NAME Linux)\nset(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)\n"
    rig.write({"registry.yaml": f"version: 1\ntarget_options: {{arm64: {options}}}", "arm.cmake": toolchain})
    declare(rig, "targets: [arm64]")
    assert rig("run", "//...", "--no-skip").tasks["//p:c-test@arm64"]["tests"]["passed"] == 1
    assert (rig.root / "p/crossrig-out/c-arm64/main").read_bytes()[18] == 183
    rig.write({"arm.cmake": toolchain + "set(CMAKE_C_FLAGS_INIT -Dmain=absent)\n"})
    rig("run", "//...", status=1)


def test_a_missing_cmake_is_named_with_how_to_get_it(rig):
    reason = rig("run", "//p:c", variables={"PATH": str(rig.outside)}).tasks["//p:c"]["reason"]
    assert reason.startswith('needs "cmake", which is not on PATH. Install CMake')


def test_the_examples_build_test_and_measure_and_a_broken_kernel_fails_both_suites(rig):
    shutil.copytree(ROOT / "examples", rig.root / "examples", ignore=shutil.ignore_patterns("out"))
    assert len(rig("run", "//examples/...", "--target", NATIVE).having("ran")) == 4
    source = "examples/kernels/src/kernels.c"
    rig.write({source: "/* A comment. */\n" + rig.read(source)})
    assert f"//examples/pykernels:test@{NATIVE}" in rig("run", "//examples/...", "--target", NATIVE).having("cached")
    rig.write({source: rig.read(source).replace("+= left", "-= left")})
    assert len(rig("run", "//examples/...", "--target", NATIVE, "-k", status=1).having("failed")) == 2


def more(rig, lines):
    rig.write({"p/CMakeLists.txt": LISTS + "".join(f"    {line}\n" for line in lines)})


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("data/x.txt", ["file(COPY data DESTINATION .)", "add_test(NAME t COMMAND grep good data/x.txt)"]),
        ("version.h", ["file(STRINGS version.h V)", "add_test(NAME t COMMAND test ${V} = good)"]),
        (
            "data/x.c",
            [
                "add_custom_command(TARGET main POST_BUILD COMMAND cp -r ${CMAKE_SOURCE_DIR}/data .)",
                "add_test(NAME t COMMAND grep good data/x.c)",
            ],
        ),
    ],
)
def test_what_cmake_reads_or_copies_without_tracking_is_not_stale(rig, name, lines):
    more(rig, lines)
    for content, status in (("good", 0), ("bad", 1)):
        rig.write({f"p/{name}": content})
        rig("run", "//...", status=status)


def test_tests_in_folders_of_any_name_run_and_a_users_out_folder_is_left_alone(rig):
    more(rig, ["add_subdirectory(Testing)", "add_subdirectory(install)"])
    rig.write({f"p/{name}/CMakeLists.txt": f"add_test(NAME {name} COMMAND true)" for name in ("Testing", "install")})
    rig.write({"p/out/notes": "mine"})
    assert rig("run", "//...").tasks["//p:c-test"]["tests"]["passed"] == 5
    assert rig.read("p/out/notes") == "mine"


def test_a_test_that_builds_has_a_whole_tree(rig):
    build = "${CMAKE_COMMAND} --build ${CMAKE_BINARY_DIR} --target bad"
    lines = ["add_library(bad EXCLUDE_FROM_ALL lib/value.c)", f"add_test(NAME n COMMAND {build})"]
    more(rig, [*lines, "set_tests_properties(n PROPERTIES WILL_FAIL ON)"])
    assert rig("run", "//...", status=1).tasks["//p:c-test"]["tests"]["failed"] == 1


def test_programs_that_are_built_among_the_sources_are_built_again_for_the_tests(rig):
    more(rig, ["set_target_properties(main PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/bin)"])
    rig.write({".gitignore": "bin"})
    rig("run", "//p:c")
    shutil.rmtree(rig.root / "p/bin")
    assert rig("run", "//p:c-test").statuses == {"//p:c": "cached", "//p:c-test": "ran"}


def test_a_sibling_folder_must_be_declared(rig):
    more(rig, ["add_subdirectory(../base base)"])
    rig.write({"base/CMakeLists.txt": "set(A 1)"})
    for _ in range(2):
        assert 'data: ["//base"]' in rig("run", "//p:c", status=1).stdout
    declare(rig, 'data: ["//base"]')
    rig("run", "//p:c")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.parametrize("source", ['"../the base/b.c"', "own.c"])
def test_so_must_a_source_or_a_header_there(rig, generator, source):
    lists = rig.read("p/CMakeLists.txt")
    more(rig, [f"add_library(b {source})"])
    rig.write({"the base/b.c": "int b;", "p/own.c": '#include "../the base/b.c"'})
    for keys, status in (("", 1), ("", 1), ('data: ["//the base"]', 0)):
        declare(rig, f"env: {{CMAKE_GENERATOR: {generator}}}, {keys}")
        assert ("read the base/b.c" in rig("run", "//p:c", status=status).stdout) == status
    rig.write({"p/CMakeLists.txt": lists})
    declare(rig, f"env: {{CMAKE_GENERATOR: {generator}}}")
    rig("run", "//p:c")


def test_a_multi_config_generator_builds_tests_and_installs_the_build_type(rig):
    declare(rig, "env: {CMAKE_GENERATOR: Ninja Multi-Config}, build_type: Debug, install: true")
    assert rig("run", "//...").tasks["//p:c-test"]["tests"]["passed"] == 3
