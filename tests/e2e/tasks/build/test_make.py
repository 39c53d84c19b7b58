"""`uses: make`, against the real make, autotools, compilers and qemu."""

import json
import os
import platform
import shutil
import subprocess
import sys

import pytest

from crossrig_tasks.program_api.elf import elf_architecture

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="these cross-compile from x86")

RUN_WITH_LOGS = ("run", "--logs", "all")
# It declares no header, and its program does not depend on its library.
PLAIN = {
    "tasks.yaml": "tasks: {build: {uses: make}}",
    "Makefile": b"""
CC = gcc -DFROM_CC
CFLAGS = -O2 -Wall -Iinclude
all: libsum.so
\t$(MAKE) tool
libsum.so: sum.o
\t$(CC) -shared -o $@ $^
tool: tool.o
\t$(CC) -o $@ $^ -L. -lsum
test: all
\t! test -e left-by-test
\ttouch left-by-test
\tLD_LIBRARY_PATH=. ./tool | grep -f expected
""",
    "include/number.h": "#define NUMBER 1\n",
    "sum.c": '#include "number.h"\nint sum(void) { return NUMBER + FROM_CC; }\n',
    "tool.c": """
        #include <stdio.h>
        #include <stdlib.h>
        int sum(void);
        int main(void) {
          char *volatile block = malloc(1);
          volatile char beyond = block[1];
          printf("sum %d\\n", sum() + 0 * beyond);
          free(block);
        }
    """,
    "expected": "sum 2\n",
    "test/data": "",
}


@pytest.fixture
def plain(rig, need):
    need("make", "cc")
    rig.write(PLAIN)
    return rig


def test_a_makefile_gets_each_targets_compiler_and_leaves_the_checkout_clean(plain, need):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    plain.write({"tasks.yaml": "tasks: {build: {uses: make, targets: [x86, arm64]}}"})
    plain.commit()
    log = plain(*RUN_WITH_LOGS, "//...").stdout
    assert (log.count("1 passed"), log.count("Compiled 2,"), log.count("built first")) == (2, 2, 0)
    assert elf_architecture(plain.root / "crossrig-out/build-arm64/tool") == "aarch64"
    assert not plain.git("status", "--porcelain").strip()
    assert plain("exec", ":build@arm64", "--", "tool").stdout == "sum 2\n"
    assert not plain("run", "//...").having("ran")


def test_an_edit_compiles_only_what_read_it_though_the_makefile_does_not_know(plain):
    plain("run", ":build-test")
    plain.write({"include/number.h": "#define NUMBER 4\n"})
    os.utime(plain.root / "include/number.h", (1e9, 1e9))
    log = plain(*RUN_WITH_LOGS, ":build-test", status=1).stdout
    assert "Compiled 1, and reused 1" in log
    assert "1 failed" in log
    plain.write({"number.h": "#define NUMBER 1\n"})  # It hides the other.
    assert "Compiled 1, and reused 1" in plain(*RUN_WITH_LOGS, ":build-test").stdout
    assert "Compiled 2, and reused 0" in plain(*RUN_WITH_LOGS, ":build", "--force").stdout


def test_a_test_works_in_a_tree_that_is_used_changed_or_gone(plain):
    plain("run", ":build-test")
    assert "built first" not in plain(*RUN_WITH_LOGS, ":build-test", "--force").stdout
    (plain.root / ".crossrig/build/build.host/build/tool").write_text("#!/bin/sh\n")
    assert "Compiled 0, and reused 2" in plain(*RUN_WITH_LOGS, ":build-test", "--force").stdout
    shutil.rmtree(plain.root / ".crossrig/build")
    assert plain("run", ":build-test", "--force").statuses == {"//:build": "cached", "//:build-test": "ran"}


def test_what_a_build_by_hand_has_left_is_made_again(plain):
    subprocess.run(["make"], cwd=plain.root, check=True, capture_output=True)
    plain.write({"include/number.h": "#define NUMBER 4\n"})
    assert plain("exec", ":build", "--", "tool").stdout == "sum 5\n"


def test_a_mode_reaches_a_makefile_that_sets_its_own_flags(plain, need):
    need("gdb")
    assert "heap-buffer-overflow" in plain("run", ":build-test", "--mode", "asan", status=1).stdout
    command = [sys.executable, "-m", "crossrig", "run", ":build", "--mode", "debug", "--test", "test", "--debug"]
    typed = "break tool.c:7\nrun\ninfo source\ncontinue\nquit\n"
    done = subprocess.run(command, cwd=plain.root, env=plain.variables, input=typed, capture_output=True, text=True)
    assert f"Located in {plain.root}/tool.c" in done.stdout, done.stdout + done.stderr


def test_a_warning_lasts_until_it_is_mended_and_commands_name_the_users_files(plain):
    plain.write({"sum.c": PLAIN["sum.c"] + "static int idle;\n"})
    plain("run", ":build")
    plain.write({"tool.c": "int main(void) {}\n"})
    assert "sum.c:3:12: " in plain("run", ":build").stdout
    plain.write({"sum.c": PLAIN["sum.c"]})
    assert "sum.c:3" not in plain("run", ":build").stdout
    command, _ = json.loads(plain.read("crossrig-out/build/compile_commands.json"))
    assert command["file"] == f"{plain.root}/sum.c"
    words = [*command["arguments"], "-fsyntax-only", "-H"]
    done = subprocess.run(words, cwd=command["directory"], capture_output=True, text=True, check=True)
    assert os.path.join(command["directory"], done.stderr.split()[1]) == f"{plain.root}/include/number.h"


def test_configure_runs_again_only_if_it_has_read_the_edited_file(plain):
    plain.write({"configure": 'echo "#define NUMBER $(cat version)" >include/number.h', "version": "6"})
    assert plain("exec", ":build", "--", "tool").stdout == "sum 7\n"
    plain.write({"sum.c": PLAIN["sum.c"].replace("+", "-")})
    assert "$ ./configure" not in plain(*RUN_WITH_LOGS, ":build").stdout
    assert plain("exec", ":build", "--", "tool").stdout == "sum 5\n"
    plain.write({"version": "9"})
    assert plain("exec", ":build", "--", "tool").stdout == "sum 8\n"
    assert plain.read("include/number.h") == PLAIN["include/number.h"]


def test_a_cross_build_runs_its_generator_and_links_an_installed_dependency(rig, need):
    need("make", "aarch64-linux-gnu-gcc", "qemu-aarch64")
    rig.write(
        {
            "lib/tasks.yaml": "tasks: {build: {uses: make, targets: [arm64], install: true}}",
            "lib/Makefile": b"PREFIX = /nowhere\nliba.so: a.c\n\t$(CC) -shared $^ -o $@\n"
            b"install:\n\tinstall -Dt $(PREFIX)/lib liba.so\n\tinstall -Dt $(PREFIX)/include a.h\n",
            "lib/a.c": "int a(void) { return 3; }",
            "lib/a.h": "int a(void);",
            "app/tasks.yaml": "tasks: {build: {uses: make, targets: [arm64], deps: ['//lib:build']}}",
            "app/Makefile": b"CPPFLAGS =\nLDFLAGS =\nLDLIBS = -la\nout: gen\n\t./gen >out\ncheck:\n\t./gen | grep 3\n",
            "app/gen.c": '#include <a.h>\n#include <stdio.h>\nint main(void) { printf("%d", a()); }',
        }
    )
    assert "1 passed" in rig("run", "//app:build-test").stdout
    assert rig.read("app/crossrig-out/build-arm64/out") == "3"


def test_an_install_that_would_leave_the_workspace_is_not_run(rig, need):
    need("make")
    makefile = f"TOP = {rig.outside}\nall:\ninstall:\n\ttouch $(TOP)/installed\n".encode()
    rig.write({"tasks.yaml": "tasks: {build: {uses: make, install: true}}", "Makefile": makefile})
    assert "neither DESTDIR nor PREFIX" in rig("run", ":build", status=1).stdout
    rig.write({"tasks.yaml": "tasks: {build: {uses: make, install: true, variables: {TOP: $(PREFIX)}}}"})
    rig("run", ":build")
    assert (rig.root / "crossrig-out/build/install/installed").exists()
    assert not (rig.outside / "installed").exists()


def test_a_goal_with_no_rule_is_not_a_pass(rig, need):
    need("make")
    rig.write({"tasks.yaml": "tasks: {b: {uses: make, test: true}}", "Makefile": "all:\n.PHONY: check", "test/a": ""})
    assert 'has no goal "check" or "test"' in rig("run", ":b-test", status=1).stdout
    rig.write({"tasks.yaml": "tasks: {b: {uses: make, source: test}}"})
    assert "has no Makefile, configure or configure.ac in test" in rig("list", status=2).stderr


def test_automakes_tests_are_counted_chosen_and_sharded(rig, need):
    need("autoreconf", "automake", "aarch64-linux-gnu-gcc", "qemu-aarch64")
    rig.write(
        {
            "tasks.yaml": "tasks: {build: {uses: make, targets: [arm64], shards: 2}}",
            "configure.ac": "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign no-dependencies])\nAC_PROG_CC\n"
            "AC_CONFIG_FILES([Makefile tests/Makefile])\nAC_OUTPUT\n",
            "Makefile.am": "SUBDIRS = tests\n",
            "tests/Makefile.am": "check_PROGRAMS = good bad absent\nTESTS = $(check_PROGRAMS)\n",
            "tests/good.c": "int main(void) { return 0; }",
            "tests/bad.c": '#include <stdio.h>\nint main(void) { return puts("the reason"); }',
            "tests/absent.c": "int main(void) { return 77; }",
        }
    )
    result = rig("run", "//...", "--keep-going", status=1)
    assert all(text in result.stdout for text in ("1 passed, 1 skipped", "1 failed", "the reason"))
    log = rig(*RUN_WITH_LOGS, ":build", "--test", "good", "--under", "echo wrapping").stdout
    assert log.count("wrapping qemu-aarch64") == 1
    assert "1 passed" in log
    assert 'Did you mean "tests/good"' in rig("run", ":build", "--test", "tests/god", status=1).stdout
    assert not (rig.root / "configure").exists()
