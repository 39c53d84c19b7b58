"""A target is a toolchain: plain commands and CMake get its compilers, and a way to run what they build."""

import json
import platform
import subprocess
from pathlib import Path

import pytest

from crossrig_tasks.program_api.elf import elf_architecture

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="these cross-compile from x86")

HELLO = '#include <stdio.h>\nint main(int n, char **v) { printf("hello %s\\n", n > 1 ? v[1] : ""); return n > 2; }\n'
PLAIN = """
    tasks:
      build:
        targets: [x86, arm64, android]
        run: mkdir -p out/{target} && $CC hello.c -o out/{target}/hello && crossrig-launch out/{target}/hello built
        outputs: ["out/{target}"]
      program: {kind: test, targets: [x86, arm64], deps: [":build"], run: "out/{target}/hello direct"}
      script: {kind: test, targets: [arm64, android], deps: [":build"], run: "sh check.sh {target}"}
"""


@pytest.fixture
def cross(rig, need):
    need("cc", "aarch64-linux-gnu-gcc", "qemu-aarch64")
    rig.variables["ANDROID_NDK_HOME"] = ""
    return rig


def without(rig, name):
    """A PATH that has every program but those whose names start so."""
    folder = rig.outside / "bin"
    folder.mkdir()
    for path in reversed(rig.variables["PATH"].split(":")):
        for program in Path(path).glob("*"):
            if not program.name.startswith(name):
                (folder / program.name).unlink(missing_ok=True)
                (folder / program.name).symlink_to(program)
    return {"PATH": str(folder)}


def test_a_plain_command_compiles_for_its_target_and_its_tests_run_there(cross):
    cross.write({"tasks.yaml": PLAIN, "hello.c": HELLO, "check.sh": 'test "$(out/$1/hello a)" = "hello a"'})
    result = cross("run", "//...", "--logs", "all")
    assert result.having("skipped") == {"//:script@android"}  # There is no phone.
    assert {"//:program@arm64", "//:script@arm64", "//:script+qemu-aarch64@android"} < result.having("ran")
    assert result.stdout.count("hello built") == 3
    built = {name: elf_architecture(cross.root / f"out/{name}/hello") for name in ("x86", "arm64", "android")}
    assert built == {"x86": "x86_64", "arm64": "aarch64", "android": "aarch64"}
    subprocess.run(["qemu-aarch64", cross.root / "out/android/hello"], check=True)  # With no glibc, as on a phone.
    assert not cross("run", "//...").having("ran")
    cross.write({"check.sh": "out/$1/hello too many"})
    cross("run", ":script@arm64", status=1)


def test_a_test_that_starts_nothing_of_its_target_is_not_a_pass_for_it(cross):
    cross.write({"tasks.yaml": "tasks: {t: {kind: test, targets: [arm64], run: 'uname -m'}}"})
    result = cross("run", ":t")
    assert result.having("skipped") == {"//:t@arm64"}
    assert "started no program that was built for its target" in result.stdout


def test_a_compiler_that_is_set_by_hand_stays_and_a_wrong_architecture_is_reported(cross):
    task = "{targets: [arm64], env: {CC: cc}, run: '$CC hello.c -o hello', outputs: [hello]}"
    cross.write({"tasks.yaml": f"tasks: {{t: {task}}}", "hello.c": HELLO})
    for status in ("ran", "cached"):
        result = cross("run", ":t")
        assert result.statuses == {"//:t@arm64": status}
        assert "hello is built for x86_64, but arm64 is aarch64" in result.stdout


def test_a_missing_cross_compiler_skips_only_the_tasks_that_call_it(cross):
    cross.write(
        {
            "tasks.yaml": """
                tasks:
                  plain: {targets: [arm64], run: $CC hello.c -o /dev/null}
                  cmake: {targets: [arm64], uses: cmake}
                  other: {targets: [arm64], run: "true"}
            """,
            "hello.c": HELLO,
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(p C)",
        }
    )
    result = cross("run", "//...", variables=without(cross, "aarch64-linux-gnu-"))
    assert result.statuses == {"//:plain@arm64": "skipped", "//:cmake@arm64": "skipped", "//:other@arm64": "ran"}
    assert result.stdout.count("sudo apt install g++-aarch64-linux-gnu") >= 2
    assert cross("run", ":plain", ":cmake").having("ran") == {"//:plain@arm64", "//:cmake@arm64"}


def test_the_workspace_can_name_a_targets_compilers(rig, need):
    need("clang-19", "cmake")
    rig.write(
        {
            "registry.yaml": """
                version: 1
                target_options: {x86: {cc: clang-19 -DGIVEN, environment_script: sdk.sh}}
            """,
            "sdk.sh": "export SDK=one",
            "tasks.yaml": """
                tasks:
                  plain: {targets: [x86], inputs: [a.c], run: '"$CC" -c a.c -o /dev/null && echo "sdk $SDK"'}
                  cmake: {targets: [x86], uses: cmake}
            """,
            "a.c": "#if !defined __clang__ || !defined GIVEN\n#error\n#endif\n",
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.21)\nproject(p C)\nadd_library(a a.c)",
        }
    )
    assert "sdk one" in rig("run", "//...", "--logs", "all").stdout
    rig.write({"sdk.sh": "export SDK=two"})
    assert "sdk two" in rig("run", ":plain").stdout


def test_an_emulator_can_be_a_device_of_a_cpu_target(cross):
    devices = "devices: {qemu-a53: {targets: [arm64], emulator: [qemu-aarch64, -cpu, cortex-a53]}}"
    cross.write({"registry.yaml": f"version: 1\n{devices}", "tasks.yaml": PLAIN, "hello.c": HELLO})
    assert "hello direct" in cross("run", ":program@arm64", "--device", "qemu-a53").stdout


def library(name, body, uses=None):
    found = f"find_package({uses} REQUIRED)\ntarget_link_libraries({name} PRIVATE {uses})" if uses else ""
    deps = f'["//{uses}:build"]' if uses else "[]"
    return {
        f"{name}/tasks.yaml": f"tasks: {{build: {{uses: cmake, targets: [x86, arm64], install: true, deps: {deps}}}}}",
        f"{name}/{name}.c": body,
        f"{name}/{name}.h": f"int {name}(void);",
        f"{name}/{name}.pc.in": f"prefix=@CMAKE_INSTALL_PREFIX@\nName: {name}\nDescription: d\nVersion: 1\n"
        f"Cflags: -I${{prefix}}/include\nLibs: -L@CMAKE_INSTALL_PREFIX@/lib -l{name}\n",
        f"{name}/CMakeLists.txt": f"""
cmake_minimum_required(VERSION 3.21)
project({name} C)
add_library({name} SHARED {name}.c)
{found}
configure_file({name}.pc.in {name}.pc @ONLY)
install(TARGETS {name} EXPORT e INCLUDES DESTINATION include)
install(EXPORT e FILE {name}Config.cmake DESTINATION lib/cmake/{name})
install(FILES {name}.h DESTINATION ${{CMAKE_INSTALL_PREFIX}}/include)
install(FILES ${{CMAKE_BINARY_DIR}}/{name}.pc DESTINATION lib/pkgconfig)
""",
    }


def test_deps_are_enough_for_find_package_pkg_config_and_the_loader(cross, need):
    need("cmake", "pkg-config")
    cross.write(
        library("base", "int base(void) { return 20; }")
        | library("middle", "#include <base.h>\nint middle(void) { return base() + 1; }", "base")
        | {
            "app/main.c": "#include <middle.h>\nint main(void) { return middle() != 21; }",
            "app/CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.21)
                project(app C)
                find_package(middle REQUIRED)
                add_executable(app main.c)
                target_link_libraries(app middle)
                enable_testing()
                add_test(NAME app COMMAND app)
            """,
            "app/tasks.yaml": """
                tasks:
                  build: {uses: cmake, targets: [x86, arm64], deps: ["//middle:build"]}
                  plain:
                    kind: test
                    targets: [x86, arm64]
                    deps: ["//middle:build"]
                    run: $CC main.c $(pkg-config --cflags --libs middle) $LDFLAGS -o $TMPDIR/a && $TMPDIR/a
            """,
        }
    )
    assert len(cross("run", "//...").having("ran")) == 10
    cross.write({"base/base.c": "int base(void) { return 0; }"})
    failed = cross("run", "//...", "--keep-going", status=1).having("failed")
    assert failed == {f"//app:{name}@{target}" for name in ("build-test", "plain") for target in ("x86", "arm64")}


def test_a_plain_build_passes_on_the_libraries_that_it_links_even_through_a_group(rig, need):
    need("cmake", "cc")
    rig.write(
        library("base", "int base(void) { return 0; }")
        | {
            "main.c": "#include <base.h>\nint main(void) { return base(); }",
            "tasks.yaml": """
                tasks:
                  libraries: {deps: ["//base:build@x86"]}
                  build: {deps: [":libraries"], inputs: [main.c], run: cc main.c -lbase -o app, outputs: [app]}
                  test: {kind: test, deps: [":build"], inputs: [], run: ./app}
            """,
        }
    )
    rig("run", ":test")
    rig.write({"base/base.c": "int base(void) { return 3; }"})  # The program itself stays the same.
    assert rig("run", ":test", status=1).tasks["//:test"]["exit_code"] == 3


def test_what_is_installed_for_this_machine_gives_a_cross_build_only_its_tools(rig, need):
    need("cmake")
    rig.write(
        {
            "tool/CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.21)
                project(t NONE)
                install(PROGRAMS gen TYPE BIN)
            """,
            "tool/gen": '#!/bin/sh\necho "prefixes: [$CMAKE_PREFIX_PATH]"',
            "tool/tasks.yaml": "tasks: {build: {uses: cmake, targets: [x86], install: true}}",
            "tasks.yaml": "tasks: {t: {targets: [arm64], deps: ['//tool:build@x86'], run: gen}}",
        }
    )
    assert "prefixes: []" in rig("run", ":t").stdout


def test_an_environment_script_alone_is_sourced_and_does_not_get_the_command_as_its_arguments(rig):
    rig.write(
        {
            "registry.yaml": "version: 1\ntarget_options: {host: {environment_script: sdk.sh}}",
            "sdk.sh": 'export SDK="given $#"\nset -- true',
            "tasks.yaml": "tasks: {t: {run: echo sdk $SDK}}",
        }
    )
    assert "sdk given 0" in rig("run", ":t").stdout


def test_one_tasks_library_folder_for_qemu_does_not_reach_another(cross):
    tasks = """
        tasks:
          first: {targets: [arm64], env: {QEMU_LD_PREFIX: /nowhere}, run: "true"}
          second: {targets: [arm64], deps: [":first"], run: $CC hello.c -o $TMPDIR/a && crossrig-launch $TMPDIR/a b}
    """
    cross.write({"tasks.yaml": tasks, "hello.c": HELLO})
    assert "hello b" in cross("run", ":second").stdout


@pytest.mark.parametrize("command", ["/bin/sh -c 'out/arm64/hello there'", "sh <<END\nout/arm64/hello there\nEND\n"])
def test_an_emulated_tests_script_may_name_its_shell_by_path_or_end_in_a_here_document(cross, command):
    cross.write({"tasks.yaml": PLAIN.replace('"sh check.sh {target}"', json.dumps(command)), "hello.c": HELLO})
    assert "| hello there" in cross("run", ":script@arm64").stdout


def test_a_sysroot_alone_reaches_the_usual_cross_compiler(cross):
    cross.write(
        {
            "registry.yaml": "version: 1\ntarget_options: {arm64: {sysroot: <outside>}}",
            "tasks.yaml": "tasks: {t: {targets: [arm64], run: $CC -print-sysroot}}",
        }
    )
    assert f"| {cross.outside}\n" in cross("run", ":t").stdout
