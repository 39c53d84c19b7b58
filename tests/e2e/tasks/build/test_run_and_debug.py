"""`crossrig exec`, `--test`, `--under`, `--debug` and `--mode`, against the real tools."""

import subprocess
import sys

import pytest

PROJECT = {
    "tasks.yaml": "tasks: {build: {uses: cmake, targets: [x86, arm64], build_type: Debug}}",
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(p C)
        add_executable(tool tool.c)
        enable_testing()
        add_test(NAME first COMMAND tool one)
        add_test(NAME by+script COMMAND sh -c "$<TARGET_FILE:tool> two")
        add_test(NAME overflows COMMAND tool overflow)
    """,
    "tool.c": """
        #include <stdio.h>
        #include <stdlib.h>
        int main(int count, char **words) {
          char *volatile block = malloc(6), line[20] = "";
          int answer = 42;
          if (words[1][1] == 'v') answer = block[8];
          if (words[1][0] == '-') fgets(line, sizeof line, stdin);
          printf("given %s %s", words[1], line);
          free(block);
          return count > 2 ? 7 : 0 * answer;
        }
    """,
}


@pytest.fixture
def project(rig, need):
    need("cmake", "cc")
    rig.write(PROJECT)
    return rig


def typing(rig, text, *arguments):
    command = [sys.executable, "-m", "crossrig", *arguments]
    return subprocess.run(
        command, cwd=rig.root, env=rig.variables, input=text, capture_output=True, text=True, timeout=300
    )


@pytest.mark.parametrize("target", ["x86", "arm64"])
def test_exec_gives_a_program_its_arguments_and_streams_and_returns_its_status(project, target):
    done = typing(project, "typed", "exec", f":build@{target}", "--", "tool", "-$x y", "more")
    assert (done.returncode, done.stdout) == (7, "given -$x y typed"), done.stderr
    assert 'Did you mean "tool"?' in project("exec", f":build@{target}", "--", "tol", status=1).stderr


def test_one_test_runs_alone_and_never_counts_as_all(project):
    assert "1 passed" in project("run", ":build@x86", "--test", "by+script").stdout
    assert "3 passed" in project("run", ":build-test@x86").stdout
    assert 'Did you mean "first"?' in project("run", ":build@x86", "--test", "frist", status=1).stdout


def test_a_googletest_case_can_be_chosen_though_ctest_does_not_list_it(rig, need):
    need("cmake", "c++", "/usr/include/gtest/gtest.h")
    rig.write(
        {
            "tasks.yaml": "tasks: {build: {uses: cmake}}",
            "t.cc": "#include <gtest/gtest.h>\nTEST(Sum, Holds) {}\nTEST(Sum, Fails) { FAIL(); }",
            "cmake/Tests.cmake": "enable_testing()",
            "CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.21)
                project(p CXX)
                include(cmake/Tests.cmake)
                add_executable(t t.cc)
                target_link_libraries(t gtest_main gtest pthread)
                add_test(NAME all COMMAND t)
            """,
        }
    )
    rig("run", ":build", "--test", "Sum.Holds")
    rig("run", ":build", "--test", "Sum.Fails", status=1)
    assert '"Sum.Holds"' in rig("run", ":build", "--test", "Holds", status=1).stdout


def test_a_pytest_test_can_be_chosen_and_wrapped(rig):
    tests = "import os\ndef test_holds(): assert os.environ['WRAPPED']\ndef test_fails(): assert False\n"
    rig.write({"tasks.yaml": "tasks: {t: {uses: pytest}}", "test_a.py": tests})
    assert "1 passed" in rig("run", ":t", "--test", "test_holds", "--under", "env WRAPPED=1").stdout
    assert 'Did you mean "test_holds"' in rig("run", ":t", "--test", "test_hold", status=1).stdout


def test_under_wraps_the_programs_of_tests_even_inside_scripts(project, need):
    need("valgrind")
    under = ("--under", "valgrind -q --error-exitcode=9")
    assert "Invalid read" in project("run", ":build@x86", "--test", "overflows", *under, status=1).stdout
    for _ in range(2):  # It is never cached.
        assert "wrapping /" in project("run", ":build@x86", "--test", "by+script", "--under", "echo wrapping").stdout
    assert 'names "valgrnd"' in project("run", ":build@x86", "--under", "valgrnd", status=1).stdout


def test_under_wraps_a_plain_test(project):
    task = "plain: {kind: test, targets: [x86], deps: [':build'], run: 'crossrig-out/build-x86/tool one'}"
    project.write({"tasks.yaml": PROJECT["tasks.yaml"][:-1] + f", {task}}}"})
    assert "wrapping crossrig-out/build-x86/tool one" in project("run", ":plain", "--under", "echo wrapping").stdout


@pytest.mark.parametrize(
    ("target", "debugger", "start"), [("x86", "gdb", "run"), ("arm64", "gdb-multiarch", "continue")]
)
@pytest.mark.parametrize("command", ["run {} --test by+script --debug", "exec {} --debug -- tool two"])
def test_debug_reaches_a_breakpoint_on_a_source_line(project, need, target, debugger, start, command):
    need(debugger)
    commands = f"break tool.c:8\n{start}\nprint answer\ncontinue\nquit\n"
    done = typing(project, commands, *command.format(f":build@{target}").split())
    assert '8\t  printf("given %s %s", words[1], line);' in done.stdout, done.stdout + done.stderr
    assert "$1 = 42" in done.stdout
    assert done.returncode == 0


def test_a_mode_rebuilds_in_its_own_tree_and_leaves_the_usual_results_cached(project):
    project("run", ":build-test@x86")
    assert "heap-buffer-overflow" in project("run", ":build-test@x86", "--mode", "asan", status=1).stdout
    assert not project("run", ":build-test@x86").having("ran")
    trees = {path.name for path in (project.root / ".crossrig/build").iterdir()}
    assert {"build.x86", "build.x86.asan"} <= trees
    assert 'Did you mean "asan"?' in project("run", ":build@x86", "--mode", "assan", status=2).stderr


def test_a_workspaces_own_mode_and_default_reach_plain_commands(rig):
    modes = "modes: {fast: {build_type: Release, flags: [-ffast-math], env: {KIND: quick}}}\ndefault_mode: fast"
    task = "{env: {CFLAGS: -Wall}, run: 'echo $KIND/$CFLAGS/$LDFLAGS'}"
    rig.write({"registry.yaml": f"version: 1\n{modes}", "tasks.yaml": f"tasks: {{t: {task}}}"})
    assert "quick/-Wall -O3 -DNDEBUG -ffast-math/-ffast-math" in rig("run", ":t").stdout
    assert "/-Wall -O0 -g/\n" in rig("run", ":t", "--mode", "debug").stdout
    assert not rig("run", ":t", "--mode", "fast").having("ran")


def test_a_benchmark_in_another_mode_has_its_own_name(rig):
    rig.write({"tasks.yaml": "tasks: {b: {uses: benchmark, run: 'true', verify: 'true'}}"})
    assert [line.split()[0] for line in rig("list", "--mode", "asan").stdout.splitlines()] == [
        "//:b+asan",
        "//:b-verify+asan",
    ]


def test_a_variable_that_a_build_ignores_gets_a_notice(rig):
    rig.write({"tasks.yaml": "tasks: {t: {run: 'true', targets: [x86]}, u: {run: 'true', pass_env: [CXXFLAGS]}}"})
    flags = {"CXXFLAGS": "-fsanitize=undefined"}
    for _ in range(2):
        assert "CXXFLAGS is set, but not passed to //:t@x86" in rig("run", ":t", variables=flags).stdout
    assert "CXXFLAGS" not in rig("run", ":u", variables=flags).stdout


def test_a_chosen_test_runs_for_each_matrix_instance_and_in_one_shard(rig):
    task = "{kind: test, shards: 2, matrix: {x: [a, b], y: [a, b]}, run: 'test $TESTBRIDGE_TEST_ONLY = one'}"
    rig.write({"tasks.yaml": f"tasks: {{t: {task}}}"})
    ran = rig("run", ":t", "--test", "one").having("ran")
    assert ran == {f"//:t+{x},{y},1-of-2" for x in "ab" for y in "ab"}


def test_a_task_that_lacks_the_chosen_test_or_cannot_choose_neither_passes_nor_fails_for_it(rig):
    rig.write(
        {
            "tasks.yaml": """
                tasks:
                  one: {kind: test, run: sh runner.sh one}
                  two: {kind: test, run: sh runner.sh two}
                  whole: {uses: nox, session: s}
            """,
            "noxfile.py": "",
            "runner.sh": """
                [ "$1" = "$TESTBRIDGE_TEST_ONLY" ] && cases="<testcase name='$1'/>"
                echo "<testsuite>$cases</testsuite>" >"$XML_OUTPUT_FILE"
            """,
        }
    )
    assert rig("run", "//...", "--test", "two").statuses == {"//:one": "skipped", "//:two": "ran"}
    assert 'No test "three" has run' in rig("run", "//...", "--test", "three", status=1).stderr
    assert "does not take --test" in rig("run", ":whole", "--test", "one", status=2).stderr
