"""`portable: true`: machines with different CPUs share a build, unless it has depended on the CPU."""

import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest

from crossrig.testing import Running

TARGET = "x86" if platform.machine() == "x86_64" else "arm64"
MAIN = "int main(void) { return 0; }\n"
LISTS = "cmake_minimum_required(VERSION 3.21)\nproject(p C)\n{}\nadd_executable(main main.c)\n"


@pytest.fixture
def run(rig, need):
    """Run with a remote cache, on a machine whose /proc/cpuinfo names this CPU."""
    need("cc", "unshare")

    def on(machine, cpu, *arguments, command="run"):
        information, summary = machine.outside / "cpuinfo", machine.outside / "summary.json"
        information.write_text(
            re.sub(r"(?m)^(model name|CPU part).*", rf"\1: {cpu}", Path("/proc/cpuinfo").read_text())
        )
        script = 'mount --bind "$0" /proc/cpuinfo && exec "$@"'
        words = ["unshare", "-rm", "sh", "-c", script, information, sys.executable, "-m", "crossrig", command]
        words += [f"--summary={summary}"] * (command == "run") + ["--executor=host", *arguments]
        variables = machine.variables | {"CROSSRIG_REMOTE_CACHE": f"file://{rig.outside}/remote"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        result = Running(subprocess.Popen(words, cwd=machine.root, env=variables, **pipes), summary).wait()
        assert result.status == 0, result.stdout + result.stderr
        return result

    return on


def test_different_cpus_share_a_build_and_not_its_test(rig, run, elsewhere, need):
    need("cmake")
    unused = 'option(FAST "use -march=native" OFF)\nif(FAST)\nadd_compile_options(-march=native)\nendif()'
    plain = f"run: $CC ../p/main.c -o out, inputs: [//p/main.c], outputs: [out], targets: [{TARGET}]"
    rig.write(
        {
            "p/tasks.yaml": f"tasks: {{b: {{uses: cmake, targets: [{TARGET}], portable: true}}}}",
            "p/CMakeLists.txt": LISTS.format(unused) + "enable_testing()\nadd_test(main main)\n",
            "p/main.c": MAIN,
            "plain/tasks.yaml": f"tasks: {{b: {{{plain}, portable: true}}}}",
            "unmarked/tasks.yaml": f"tasks: {{b: {{{plain}}}}}",
        }
    )
    other = elsewhere()
    assert "not portable" not in run(rig, "Server", "//...").stdout
    assert run(other, "Laptop", "//...").statuses == {
        f"//p:b@{TARGET}": "cached",
        f"//p:b-test@{TARGET}": "ran",
        f"//plain:b@{TARGET}": "cached",
        f"//unmarked:b@{TARGET}": "ran",
    }


@pytest.mark.parametrize("targets", [TARGET, "host"])
def test_a_native_build_is_shared_only_with_its_own_kind_of_cpu(rig, run, elsewhere, targets):
    rig.write(
        {
            "tasks.yaml": f"""
                tasks:
                  b: {{run: sh build.sh, targets: [{targets}], portable: true}}
                  after: {{run: "true", inputs: [], deps: [":b"], targets: [{targets}], portable: true}}
            """,
            "build.sh": "cc -march=native -fsyntax-only main.c\n",
            "main.c": MAIN,
        }
    )
    twin, other = elsewhere(), elsewhere()
    assert "only for this kind of CPU: -march=native is in build.sh." in run(rig, "Server", "//...").stdout
    assert len(run(twin, "Server", "//...").having("cached")) == 2
    assert len(run(other, "Laptop", "//...").having("ran")) == 2
    assert "the CPU has changed" in run(other, "Desktop", ":b", command="explain").stdout


def test_an_edit_does_not_hide_what_configuring_did_and_another_cpu_gets_a_new_tree(rig, run, need):
    need("cmake")
    check = "try_run(ran built ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/check.c)"
    task = "tasks: {b: {uses: cmake, portable: true}}"
    rig.write({"tasks.yaml": task, "CMakeLists.txt": LISTS.format(check), "main.c": MAIN, "check.c": MAIN})
    for cpu, text, configures in (("Server", "", True), ("Server", "int edited;", False), ("Laptop", "", True)):
        rig.write({"main.c": MAIN + text})
        printed = run(rig, cpu, ":b", "--logs=all").stdout
        assert "of CPU: configuring it uses try_run(), at CMakeLists.txt:3." in printed
        assert ("Configuring done" in printed) == configures


def test_a_sign_in_the_log_counts_for_as_long_as_the_tree_is_kept_but_a_removed_flag_does_not(rig, need):
    need("cc", "cmake")
    lists = LISTS.format("add_compile_options(-march=native)")
    rig.write({"tasks.yaml": "tasks: {b: {uses: cmake, portable: true}}", "CMakeLists.txt": lists, "main.c": MAIN})
    assert "is not portable" in rig("run", ":b").stdout
    rig.write({"CMakeLists.txt": LISTS.format("")})
    assert "is not portable" not in rig("run", ":b").stdout
    rig.write({"CMakeLists.txt": LISTS.format('message("crossrig not portable: it asks")'), "main.c": "error"})
    rig("run", ":b", status=1)
    rig.write({"main.c": MAIN})
    printed = rig("run", ":b").stdout
    assert "Configuring done" not in printed and "of CPU: it asks, in an earlier build" in printed


PROJECTS = {
    "probe": (
        "uses: cmake",
        {"CMakeLists.txt": LISTS.format("set(cpu native)\nexecute_process(COMMAND cc -march=${cpu} --version)")},
        "configuring it uses -march=native",
    ),
    "preset": (
        "uses: cmake, preset: p",
        {
            "CMakeLists.txt": LISTS.format(""),
            "CMakePresets.json": '{"version": 3, "configurePresets": '
            '[{"name": "p", "cacheVariables": {"CMAKE_C_FLAGS_DEBUG": "-mtune=native", "CMAKE_BUILD_TYPE": "Debug"}}]}',
        },
        "-mtune=native",
    ),
    "make": (
        "uses: make",
        {"Makefile": "A = native\nmain:\n\t@$(CC) -march=$(A) main.c -o main\n"},
        "compile commands",
    ),
    "autoconf": (
        "uses: make",
        {
            "configure.ac": "AC_INIT([p], [1])\nAC_PROG_CC\nAC_MSG_CHECKING([for AVX])\n"
            "AC_RUN_IFELSE([AC_LANG_PROGRAM()], [], [], [:])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
            "Makefile.in": "main: main.c\n",
        },
        "runs a program to check for AVX",
    ),
    "meson": (
        "uses: meson",
        {"meson.build": "project('p', 'c')\nmeson.get_compiler('c').run(files('main.c')[0])\n"},
        "compiler.run()",
    ),
    "sizes": ("uses: meson", {"meson.build": "project('p', 'c')\nmeson.get_compiler('c').sizeof('int')\n"}, None),
    "variable": ("run: 'true', env: {RUSTFLAGS: -C target-cpu=native}", {}, "target-cpu=native is in $RUSTFLAGS"),
    "log": ("run: 'echo cc -mcpu=$(echo native)'", {}, "-mcpu=native is in its log"),
    "own": ("run: \"echo 'crossrig not portable: it asks CPUID'\"", {}, "it asks CPUID."),
    "unkeyed": ("run: 'true', unkeyed_env: [TUNING]", {}, "-xhost is in $TUNING"),
    "quoted": ("run: sh b.sh", {"b.sh": 'F=-march="native"'}, "-march=native is in quoted/b.sh"),
    "cgo": ("run: 'true'", {"a.go": "// #cgo CFLAGS: -march=native"}, "cgo/a.go"),
    "generated": ("run: 'true', deps: [//:flags]", {}, "-march=native is in flags"),
    "wrapper": ("uses: cmake, tools: [tuned-cc]", {"CMakeLists.txt": LISTS.format("")}, "/tuned-cc"),
    "asks": ("run: 'true'", {"Makefile": "F = $(shell grep -o avx2 /proc/cpuinfo)"}, "cpuinfo is in asks/Makefile"),
    "cmake_asks": ("uses: cmake", {"CMakeLists.txt": LISTS.format("execute_process(COMMAND lscpu)")}, "uses lscpu"),
    "meson_asks": (
        "uses: meson",
        {"meson.build": "project('p')\nrun_command('grep', 'avx', '/proc/cpuinfo', check: false)\n"},
        "uses /proc/cpuinfo",
    ),
    "counts": ("run: grep -c ^processor /proc/cpuinfo", {"later.c": 'char *read = "/proc/cpuinfo";'}, None),
    "comment": ("run: 'true'", {"build.sh": "# no -march=native\n", "README.md": "Try -march=native."}, None),
}


def test_each_kind_of_build_shows_its_use_of_the_cpu(rig, need):
    need("cc", "cmake", "make", "meson", "autoreconf")
    for name, (keys, files, _) in PROJECTS.items():
        files = {"tasks.yaml": f"tasks: {{b: {{{keys}, portable: true}}}}", "main.c": MAIN, **files}
        rig.write({f"{name}/{path}": text for path, text in files.items()})
    rig.write({"tasks.yaml": "tasks: {flags: {run: printf -- -march=%s native > flags, inputs: [], outputs: [flags]}}"})
    rig.write({"../outside/tuned-cc": '#!/bin/sh\nexec cc -march=native "$@"\n'})
    (rig.outside / "tuned-cc").chmod(0o755)
    rig.variables |= {"TUNING": "-xhost", "PATH": f"{rig.variables['PATH']}:{rig.outside}"}
    notes = dict(re.findall(r"//(\w+):b is not portable, (.*)", rig("run", "//...").stdout))
    expected = {name: reason for name, (_, _, reason) in PROJECTS.items() if reason}
    assert notes.keys() == expected.keys()
    assert all(reason in notes[name] for name, reason in expected.items()), notes


def test_cargos_own_configuration_counts(rig, need):
    need("cargo")
    rig.write(
        {
            "tasks.yaml": "tasks: {b: {uses: cargo, test: false, portable: true}}",
            "Cargo.toml": '[package]\nname = "p"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "",
            "../.cargo/config.toml": '[build]\nrustflags = ["-C", "target-cpu=native"]\n',
        }
    )
    assert "target-cpu=native is in Cargo's configuration" in rig("run", ":b").stdout


def test_a_failed_build_for_a_target_stops_the_run(rig):
    first = f"a: {{run: 'false', targets: [{TARGET}]}}"
    rig.write({"tasks.yaml": f"tasks: {{{first}, b: {{run: 'false', targets: [{TARGET}]}}}}"})
    assert sorted(rig("run", "//...", "-j", "1", status=1).statuses.values()) == ["cancelled", "failed"]
