"""`crossrig coverage` for C and C++, against gcovr by hand."""

import platform
import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest

REPORT = "crossrig-out/coverage-report"
LIBRARY = {
    "lib/CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(lib C)
        add_library(lib lib.c unused.c)
        install(TARGETS lib)
        install(FILES lib.h DESTINATION include)
    """,
    "lib/lib.h": "int sign(int);\nstatic inline int twice(int a) {\n  return 2 * a;\n}\n",
    "lib/lib.c": """
        int sign(int a) {
          if (a < 0)
            return -1;
          if (a == 9)
            return 9; // LCOV_EXCL_LINE
          return 1;
        }
    """,
    "lib/unused.c": "int unused(void) {\n  return 3;\n}\n",
}
APP = {
    "app/CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(app CXX)
        find_library(LIBRARY lib REQUIRED)
        find_path(HEADERS lib.h REQUIRED)
        add_executable(app app.cpp)
        target_include_directories(app PRIVATE ${HEADERS})
        target_link_libraries(app ${LIBRARY})
        enable_testing()
        add_test(NAME alone COMMAND app)
        add_test(NAME given COMMAND app x)
    """,
    "app/app.cpp": """
        extern "C" {
        #include "lib.h"
        }
        template <class T> T larger(T a, T b) {
          return a > b ? a : b;
        }
        int main(int n, char **) {
          if (n > 1)
            return twice(larger(0, -1));
          return sign(larger(1.0, 2.0)) - 1;
        }
    """,
}
BRANCHING = """
    int main(int n, char **v) {
      if (n == 2)
        return 1;
    #ifdef __aarch64__
      n = 3;
    #endif
      if (n == 3)
        return 0;
      return 0;
    }
"""
ONE_TEST = "tasks: {t: {kind: test, run: '$CC $CFLAGS a.c -o $TMPDIR/a && $TMPDIR/a', env: {CC: %s}}}"


def sh(script, folder):
    subprocess.run(script, shell=True, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def test_it_equals_gcovr_by_hand_over_packages_and_shards_and_in_another_checkout(
    rig, need, reported, lcov, branches, tool, executed
):
    need("cmake", "gcc", "g++", "gcov")
    tasks = {
        "lib/tasks.yaml": "tasks: {build: {uses: cmake, install: true}}",
        "app/tasks.yaml": "tasks: {build: {uses: cmake, deps: ['//lib:build'], shards: 2}}",
    }
    rig.write(LIBRARY | APP | tasks)
    hand, second = (shutil.copytree(rig.root, rig.outside / name) for name in ("hand", "a second checkout"))
    result = rig("coverage", "//app:build")

    sh("gcc --coverage -c lib/*.c && g++ --coverage -Ilib app/app.cpp lib.o && ./a.out && ./a.out x", hand)
    sh(f"{tool('gcovr')} --merge-lines --lcov=lcov.info --json-summary=summary.json", hand)
    expected = {name.removeprefix(f"{hand}/"): lines for name, lines in lcov(hand / "lcov.info").items()}
    assert reported() == expected
    assert (expected["lib/unused.c"], expected["lib/lib.h"]) == ({1: 0, 2: 0}, {2: 1, 3: 1})
    assert branches(rig.root / REPORT / "summary.json") == branches(hand / "summary.json")
    assert result.stdout.splitlines()[-1].split()[:3] == ["Total", "12/15", "80.0%"]
    cobertura = ET.parse(rig.root / REPORT / "cobertura.xml")
    assert {one.get("filename") for one in cobertura.iter("class")} == expected.keys()
    assert (cobertura.getroot().get("lines-covered"), cobertura.findtext("sources/source")) == ("12", ".")
    assert "unused" in next(rig.root.glob(f"{REPORT}/html/*unused.c*")).read_text()
    assert [*rig.root.rglob("*.gcda")] == []

    again = rig("coverage", "//app:build")
    assert (executed(again), again.stdout) == (set(), result.stdout)

    shutil.rmtree(rig.root)
    rig.root = second
    rig.write({"app/tasks.yaml": tasks["app/tasks.yaml"].replace("shards: 2", "shards: 1")})
    assert "//lib:build" not in executed(rig("coverage"))
    assert reported() == expected


def test_a_build_tree_of_another_version_adds_nothing(rig, need, reported):
    need("cmake", "cc", "gcov")
    test = "{kind: test, deps: ['//lib:build'], run: '$CC $CFLAGS t.c -llib -o $TMPDIR/t && $TMPDIR/t', env: {CC: cc}}"
    tasks = {"lib/tasks.yaml": "tasks: {build: {uses: cmake, install: true}}", "t/tasks.yaml": f"tasks: {{t: {test}}}"}
    rig.write(LIBRARY | tasks | {"t/t.c": "int sign(int); int main() { return sign(1) - 1; }"})
    rig("coverage")
    first = reported()
    assert first["lib/lib.c"] == {1: 1, 2: 1, 3: 0, 4: 1, 6: 1}
    smaller = LIBRARY["lib/CMakeLists.txt"].replace(" unused.c", "")
    rig.write({"lib/lib.c": "\n" * 20 + LIBRARY["lib/lib.c"], "lib/CMakeLists.txt": smaller})
    rig("coverage")
    assert reported().keys() == {"lib/lib.c", "t/t.c"}
    rig.write(LIBRARY)
    rig("coverage", "--force")
    assert reported() == first


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it cross-compiles from x86")
def test_targets_are_merged_and_what_is_not_measured_is_named(rig, need, reported, executed):
    need("cc", "aarch64-linux-gnu-gcc", "qemu-aarch64")
    tasks = """
        tasks:
          build:
            targets: [x86, arm64, riscv]
            run: $CC $CFLAGS a.c -o a-{target}
            outputs: ["a-{target}"]
          test: {kind: test, targets: [x86, arm64, riscv], deps: [":build"], run: "./a-{target}"}
          nothing: {kind: test, run: "true"}
          absent: {kind: test, run: "true", tools: [no-such-tool]}
    """
    rig.write({"tasks.yaml": tasks, "a.c": BRANCHING})
    result = rig("coverage")
    assert reported() == {"a.c": {1: 2, 2: 2, 3: 0, 5: 1, 7: 2, 8: 1, 9: 1}}
    assert "//:test@riscv is not run: code that Zig compiles is not measured." in result.stderr
    assert "//:absent was skipped, so the report lacks" in result.stderr
    assert "No coverage data came from //:nothing." in result.stderr
    assert [*rig.root.glob("*.gc??")] == []
    assert not executed(rig("coverage", "--no-skip", status=1))
    assert "Fewer than 86% of the lines" in rig("coverage", "--fail-under", "86", status=1).stderr
    rig("coverage", "--fail-under", "85")

    assert all("coverage-report" in label for label in executed(rig("coverage", ":test@arm64")))
    assert reported() == {"a.c": {1: 1, 2: 1, 3: 0, 5: 1, 7: 1, 8: 1, 9: 0}}


def test_clang_equals_llvm_cov_by_hand(rig, need, reported, lcov, branches, tool):
    need("clang-19", "llvm-cov-19")
    rig.write({"p/tasks.yaml": ONE_TEST % "clang-19", "p/a.c": BRANCHING})
    hand = shutil.copytree(rig.root, rig.outside / "hand")
    rig("coverage")
    sh("clang-19 --coverage p/a.c && ./a.out", hand)
    sh(f"{tool('gcovr')} --gcov-executable='llvm-cov-19 gcov' --lcov=lcov.info --json-summary=summary.json", hand)
    assert [reported()["p/a.c"]] == [*lcov(hand / "lcov.info").values()]
    assert branches(rig.root / REPORT / "summary.json") == branches(hand / "summary.json") == {"p/a.c": (2, 4)}


def test_only_the_attempt_that_passed_counts_and_a_failing_test_fails_the_command(rig, need, reported):
    need("cc", "gcov")
    tasks = """
        tasks:
          build: {run: $CC $CFLAGS a.c -o a, outputs: [a], inputs: ["**"], env: {CC: cc}}
          test: {kind: test, deps: [":build"], retries: 1, run: "if mkdir <outside>/tried; then ./a 1; else ./a; fi"}
          failing: {kind: test, deps: [":build"], run: ./a 1, manual: true}
    """
    rig.write({"tasks.yaml": tasks, "a.c": BRANCHING})
    assert "changed while" not in rig("coverage").stderr
    assert reported() == {"a.c": {1: 1, 2: 1, 3: 0, 7: 1, 8: 0, 9: 1}}
    rig("run", ":build")
    result = rig("coverage", ":test", ":failing", status=1)
    assert "Moved" not in result.stderr  # The data is still known as the build's own.
    assert (result.stdout, result.stderr.splitlines()[-1]) == ("", "No coverage report was made.")


def test_no_data_is_a_failure(rig, need):
    need("cc", "gcov")
    rig.write({"tasks.yaml": ONE_TEST.replace(" $CFLAGS", "") % "cc", "a.c": BRANCHING})
    result = rig("coverage", status=1)
    assert "There is no coverage data" in result.stderr
    assert "must compile and link with $CFLAGS" in result.stderr
    rig.write({"tasks.yaml": ONE_TEST % "cc"})
    assert "There is no coverage data" in rig("coverage", "--exclude", "*.c", status=1).stderr


def test_a_selection_with_nothing_to_measure_is_refused(rig):
    devices = "version: 1\ndevices: {board: {targets: [android], adb: no-such-board}}"
    tasks = "tasks: {b: {run: 'true'}, t: {kind: test, targets: [android], run: 'true'}}"
    rig.write({"registry.yaml": devices, "tasks.yaml": tasks})
    assert "None of the selected tasks is a test" in rig("coverage", ":b", status=2).stderr
    assert "counters are not fetched from another machine" in rig("coverage", "--device", "board", status=2).stderr
    assert "a percentage from 0 to 100" in rig("coverage", "--fail-under", "most", status=2).stderr


def test_notes_that_a_compiler_writes_meanwhile_are_no_inputs_but_a_tests_own_are(rig, executed):
    tasks = """
        tasks:
          build: {run: "true"}
          test: {kind: test, deps: [":build"], run: "touch meanwhile.gcno"}
    """
    rig.write({"tasks.yaml": tasks, "data.gcno": "1"})
    rig("coverage", status=1)  # Nothing is compiled, so there is no report.
    (rig.root / "meanwhile.gcno").unlink()
    assert "//:test" not in executed(rig("coverage", status=1))
    rig.write({"data.gcno": "2"})
    assert "//:test" in executed(rig("coverage", status=1))
