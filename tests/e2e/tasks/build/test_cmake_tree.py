"""Building, testing, the editor, the debugger and the user's own commands share one build tree."""

import json
import re
import shutil
import subprocess
import sys

import pytest

LISTS = """
cmake_minimum_required(VERSION 3.21)
project(p C)
enable_testing()
add_compile_options(-Wall)
configure_file(made.h.in made.h)
add_library(value STATIC value.c)
add_executable(main main.c)
add_executable(other other.c)
target_include_directories(main PRIVATE ${CMAKE_BINARY_DIR} include)
target_link_libraries(main value)
add_test(NAME main COMMAND main)
"""
MAIN = """
#include <stdio.h>
#include "made.h"
#include "value.h"
int main(void) {
  printf("%d", value() + MADE); /* here */
}
"""
TREE, OUTPUTS = ".crossrig/build/p/c.host/build", "p/crossrig-out/c"


@pytest.fixture(autouse=True)
def project(rig, need):
    need("cmake", "cc", "ninja", "make")
    rig.write({"p/CMakeLists.txt": LISTS, "p/main.c": MAIN, "p/other.c": "int main(void) {}"})
    rig.write({"p/made.h.in": "#define MADE 0\n", "p/include/value.h": "int value(void);\n"})
    set_value(rig, 1)
    declare(rig)


def declare(rig, keys=""):
    rig.write({"p/tasks.yaml": f"tasks: {{c: {{uses: cmake, build_type: Debug, {keys}}}}}"})


def set_value(rig, value):
    (rig.root / "p/value.c").write_text(f"int value(void) {{ return {value}; }}")


def run(rig, *arguments, **more):
    return rig("run", "--logs", "all", *arguments, **more).stdout


def compiled(printed):
    return sorted(re.findall(r"Building C object \S+/(\w+)\.c\.o", printed))


def by_hand(rig, *command, folder=TREE):
    done = subprocess.run(command, cwd=rig.root / folder, env=rig.variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def built(rig):
    return by_hand(rig, "./main", folder=OUTPUTS)


def test_nothing_is_compiled_twice_and_only_what_has_changed_is_copied_until_a_build_is_forced(rig):
    rig.write({"p/CMakeLists.txt": LISTS + 'target_compile_definitions(main PRIVATE TREE="${CMAKE_BINARY_DIR}")'})
    rig.write({"p/main.c": MAIN + "const char *tree = TREE;"})
    printed = run(rig, "//...")
    assert compiled(printed) == ["main", "other", "value"]
    assert f"The build tree is {TREE}\n" in printed and f"--test-dir {rig.root / TREE} " in printed
    untouched = (rig.root / OUTPUTS / "other").stat().st_ctime_ns
    set_value(rig, 2)
    printed = run(rig, "//...")
    assert (compiled(printed), "Configuring" in printed, built(rig)) == (["value"], False, "2")
    assert (rig.root / OUTPUTS / "other").stat().st_ctime_ns == untouched
    shutil.rmtree(rig.root / OUTPUTS)
    assert "cmake --build" not in run(rig, "//p:c-test", "--force"), "the restored outputs are still the tree's"
    assert compiled(run(rig, "//p:c", "--force")) == ["main", "other", "value"]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_warnings_and_objects_outlast_other_edits_and_other_targets(rig, generator):
    declare(rig, f"env: {{CMAKE_GENERATOR: {generator}}}")
    warning = re.compile(r"//p:c: p/other.c:1:\d+: unused variable")
    rig.write({"p/other.c": "int main(void) { int idle; }"})
    assert warning.search(run(rig, "//p:c"))
    set_value(rig, 2)
    for expected in (["value"], None):
        result = rig("run", "//p:c", "--logs", "all" if expected else "failed")
        assert warning.search(result.stdout) and compiled(result.stdout) == (expected or [])
    assert compiled(run(rig, "//p:c", "--", "--target", "value")) == []
    assert not (rig.root / OUTPUTS / "main").exists()
    set_value(rig, 3)
    printed = run(rig, "//p:c")
    assert (compiled(printed), built(rig), bool(warning.search(printed))) == (["value"], "3", True)
    rig.write({"p/other.c": "int main(void) {}"})
    assert "unused" not in run(rig, "//p:c")


def test_a_tree_that_the_user_has_built_in_or_deleted_gives_a_right_result(rig):
    rig.write({"p/CMakeLists.txt": LISTS + 'set_tests_properties(main PROPERTIES FAIL_REGULAR_EXPRESSION "9|-")'})
    run(rig, "//p:c")
    set_value(rig, 9)
    by_hand(rig, "ninja")
    assert (by_hand(rig, "./main"), built(rig)) == ("9", "1")
    set_value(rig, 1)
    assert rig("run", "//p:c-test").statuses == {"//p:c": "cached", "//p:c-test": "ran"}

    set_value(rig, 2)
    by_hand(rig, "sh", "-c", "ninja && ctest")
    printed = run(rig, "//...")
    assert (built(rig), "Configuring" in printed, "trash" in printed) == ("2", False, False)

    by_hand(rig, "sh", "-c", "cmake -DCMAKE_C_FLAGS=-Dreturn=return- . && ninja && touch mine")
    rig.write({"p/other.c": "int main(void) { return 0; }"})
    run(rig, "//...")
    assert (built(rig), (rig.root / OUTPUTS / "mine").exists()) == ("2", False)

    shutil.rmtree(rig.root / TREE)
    assert compiled(run(rig, "//p:c-test", "--force")) == []
    set_value(rig, 3)
    run(rig, "//...")
    assert built(rig) == "3"


def test_what_tests_write_reaches_neither_the_outputs_nor_the_next_tests(rig):
    script = "grep -q 0 made.h && mkdir left && cp -p made.h old && sed s/0/5/ old > made.h && touch -r old made.h"
    rig.write({"p/CMakeLists.txt": f'{LISTS}add_test(NAME writes COMMAND sh -c "{script}")'})
    run(rig, "//...")
    run(rig, "//p:c-test", "--force")
    rig.write({"p/main.c": MAIN + "\n"})
    printed = run(rig, "//...")
    assert (built(rig), compiled(printed), "Configuring" in printed) == ("1", ["main"], False)
    assert not {"left", "old", "Testing"} & {path.name for path in (rig.root / OUTPUTS).iterdir()}


def test_an_edit_of_a_library_does_not_compile_its_dependent_again(rig):
    rig.write({"p/CMakeLists.txt": LISTS + "install(TARGETS value)\ninstall(FILES include/value.h TYPE INCLUDE)"})
    declare(rig, "install: true, test: false")
    lists = """
        cmake_minimum_required(VERSION 3.21)
        project(q C)
        find_library(library value)
        find_path(headers value.h)
        add_executable(user user.c)
        target_include_directories(user PRIVATE ${headers})
        target_link_libraries(user ${library})
    """
    rig.write({"q/CMakeLists.txt": lists, "q/tasks.yaml": "tasks: {c: {uses: cmake, deps: ['//p:c']}}"})
    rig.write({"q/user.c": '#include <stdio.h>\n#include <value.h>\nint main(void) { printf("%d", value()); }'})
    run(rig, "//q:c")
    set_value(rig, 2)
    assert (compiled(run(rig, "//q:c")), by_hand(rig, "./user", folder="q/crossrig-out/c")) == (["value"], "2")


def test_a_build_does_not_see_its_last_outputs_and_may_write_among_them(rig):
    lines = """
file(GLOB_RECURSE headers *.h)
list(LENGTH headers count)
target_compile_definitions(value PRIVATE COUNT=${count})
"""
    rig.write({"p/CMakeLists.txt": LISTS + lines})
    set_value(rig, "COUNT")
    run(rig, "//p:c")
    rig.write({"p/notes": ""})
    run(rig, "//p:c")
    assert built(rig) == "1"
    lines += f"set_property(TARGET main PROPERTY RUNTIME_OUTPUT_DIRECTORY {rig.root / OUTPUTS}/bin)"
    rig.write({"p/CMakeLists.txt": LISTS + lines})
    assert run(rig, "//...").count("cmake --build") == 1
    assert (by_hand(rig, "bin/main", folder=OUTPUTS), (rig.root / OUTPUTS / "main").exists()) == ("1", False)


def test_shards_that_run_at_one_time_do_not_write_in_one_folder(rig):
    meets = "mkdir mine && touch <outside>/$0 && until [ -e <outside>/$1 ]; do sleep 0.05; done"
    tests = (f'add_test(NAME {a} COMMAND sh -c "{meets}" {a} {b})\n' for a, b in ("ab", "ba"))
    rig.write({"p/CMakeLists.txt": LISTS + "".join(tests)})
    declare(rig, "shards: 2, cpus: 1, timeout: 2m")
    printed = run(rig, "//...", "--jobs", "2")
    assert compiled(printed) == ["main", "other", "value"]
    assert printed.count(f"--test-dir {rig.root / TREE} ") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs gdb and ELF")
def test_after_a_hit_in_another_checkout_tests_clangd_and_gdb_use_that_checkout(rig, need):
    clangd = shutil.which("clangd") or "clangd-19"
    need(clangd, "gdb")
    together = (
        "target_precompile_headers(main PRIVATE include/value.h)\nset_property(TARGET main PROPERTY UNITY_BUILD ON)"
    )
    rig.write({"p/CMakeLists.txt": LISTS + together, "p/main.c": MAIN.replace('#include "value.h"', "")})
    rig.commit()
    shutil.copytree(rig.root, clone := rig.outside / "a clone")
    run(rig, "//p:c")
    shutil.rmtree(rig.root)
    rig.root = clone
    result = rig("run", "//p:c-test")
    assert result.statuses == {"//p:c": "cached", "//p:c-test": "ran"} and not (clone / TREE).exists()
    assert by_hand(rig, "git", "status", "--porcelain", folder="") == ""

    checked = by_hand(rig, clangd, "--check=p/main.c", "--tweaks=none", folder="")
    assert (
        f"Loaded compilation database from {clone}/build/compile_commands.json" in checked and ", 0 errors" in checked
    )
    stop = ["-ex", "break main.c:5", "-ex", "run"]
    assert "/* here */" in by_hand(
        rig, "gdb", "-nx", "-batch", "-x", "build/gdbinit", *stop, f"{OUTPUTS}/main", folder=""
    )


def test_the_editor_has_the_commands_of_a_build_that_fails_and_of_only_the_configuration_that_is_built(rig):
    declare(rig, "env: {CMAKE_GENERATOR: Ninja Multi-Config}")
    rig.write({"p/other.c": "wrong("})
    rig("run", "//p:c", status=1)
    commands = json.loads(rig.read(f"{OUTPUTS}/compile_commands.json"))
    assert ["/Debug/" in one["command"] for one in commands] == [True] * 3
    assert len(json.loads(rig.read("build/compile_commands.json"))) == 3
    rig.write({"p/other.c": "int main(void) {}"})
    assert "Configuring" not in run(rig, "//...")


def test_one_test_that_the_labels_leave_out_is_skipped_and_an_input_may_go_while_cmake_runs(rig):
    lines = "set_tests_properties(main PROPERTIES LABELS slow)\nadd_test(NAME quick COMMAND main)\n"
    rig.write({"p/CMakeLists.txt": f"{LISTS}{lines}file(REMOVE ${{CMAKE_SOURCE_DIR}}/gone.h)", "p/gone.h": ""})
    declare(rig, "exclude_labels: [slow]")
    assert rig("run", "//p:c", "--test", "main", status=1).statuses["//p:c-test"] == "skipped"
    assert run(rig, "//p:c", "--test", "quick").count("$ ctest") == 1
