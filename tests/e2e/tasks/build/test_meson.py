"""`uses: meson`, against the real Meson, compilers and qemu."""

import os
import platform
import shutil

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="these cross-compile from x86")

RUN_WITH_LOGS = ("run", "--logs", "all")
BUILD = """
project('p', 'c')
tool = executable('tool', 'tool.c', 'other.c')
test('first', tool, args: '1')
test('by script', find_program('sh'), args: ['-c', '"$0" 1', tool])
test('on a gpu', tool, args: '0', suite: 'requires-gpu-nvidia')
"""
PROJECT = {
    "tasks.yaml": "tasks: {build: {uses: meson, exclude_labels: [requires-*]}}",
    "meson.build": BUILD,
    "number.h": "#define NUMBER 1\n",
    "other.c": '#warning "mend me"\n',
    "tool.c": """
        #include <stdio.h>
        #include <stdlib.h>
        #include "number.h"
        int main(int count, char **words) {
          char *volatile block = malloc(1);
          volatile char beyond = block[1];
          free(block);
          printf("number %d", NUMBER);
          return atoi(words[1]) != NUMBER;
        }
    """,
}


@pytest.fixture
def project(rig, need):
    need("meson", "ninja", "cc")
    rig.write(PROJECT)
    return rig


def test_a_project_is_built_once_and_tested_on_another_architecture(project, need):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    project.write({"tasks.yaml": "tasks: {build: {uses: meson, targets: [arm64]}}"})
    log = project(*RUN_WITH_LOGS, ":build-test@arm64").stdout
    assert ("2 passed" in log, log.count("Compiling C object")) == (True, 2)
    log = project(*RUN_WITH_LOGS, ":build@arm64", "--test", "by script", "--under", "echo wrapping").stdout
    assert "wrapping qemu-aarch64" in log
    assert "1 passed" in log
    assert 'Did you mean "first"?' in project("run", ":build@arm64", "--test", "frist", status=1).stdout
    assert project("exec", ":build@arm64", "--", "tool", "1").stdout == "number 1"


def test_an_edit_with_an_old_date_is_compiled_alone_and_other_warnings_stay(project):
    project("run", ":build")
    project.write({"number.h": "#define NUMBER 2\n"})
    os.utime(project.root / "number.h", (1e9, 1e9))
    log = project(*RUN_WITH_LOGS, ":build-test", status=1).stdout
    assert [text for text in ("Compiled 1, and reused 0", "other.c:1:2: ", "2 failed") if text not in log] == []
    project.write({"number.h": PROJECT["number.h"]})  # The build is cached, and the tree holds another.
    assert "2 passed" in project("run", ":build-test").stdout


def test_a_custom_command_runs_again_only_after_an_edit_of_what_it_has_read(project):
    command = "['cat', meson.current_source_dir() / 'number.h']"
    more = f"custom_target(output: 'copy', command: {command}, capture: true, build_by_default: true)"
    project.write({"meson.build": BUILD + more})
    project("run", ":build")
    project.write({"number.h": "#define NUMBER 2\n"})
    log = project(*RUN_WITH_LOGS, ":build").stdout
    assert ("Compiled 1, and reused 1" in log, "meson setup" in log) == (True, False)
    assert project.read("crossrig-out/build/copy") == "#define NUMBER 2\n"
    project.write({"other.c": ""})
    log = project(*RUN_WITH_LOGS, ":build").stdout
    assert ("Compiled 1, and reused 0" in log, "Generating" in log) == (True, False)


def test_shards_share_the_tests_in_a_mode_and_need_no_tree(project):
    project.write({"tasks.yaml": "tasks: {build: {uses: meson, shards: 2, define: {c_args: -DX}}}"})
    project("run", ":build", "--mode", "asan")
    shutil.rmtree(project.root / ".crossrig/build")
    result = project("run", "//...", "--mode", "asan", "--keep-going", "--logs", "all", status=1)
    assert ("  2 failed" in result.stdout, "  1 failed" in result.stdout) == (True, True)
    assert "heap-buffer-overflow" in result.stdout
    assert result.stdout.count("built first") == 1


def test_an_installed_library_is_found_when_cross_compiling(rig, need):
    need("meson", "ninja", "pkg-config", "aarch64-linux-gnu-gcc", "qemu-aarch64")
    rig.write(
        {
            "lib/tasks.yaml": "tasks: {build: {uses: meson, targets: [arm64], install: true}}",
            "lib/meson.build": "project('a', 'c', version: '1')\ninstall_headers('a.h')\n"
            "import('pkgconfig').generate(library('a', 'a.c', install: true))",
            "lib/a.c": "int a(void) { return 0; }",
            "lib/a.h": "int a(void);",
            "app/tasks.yaml": "tasks: {build: {uses: meson, targets: [arm64], deps: ['//lib:build']}}",
            "app/meson.build": "project('t', 'c')\nt = executable('t', 't.c', dependencies: dependency('a'))\n"
            "test('good', t)\ntest('unexpected', t, should_fail: true)",
            "app/t.c": "#include <a.h>\nint main(void) { return a(); }",
        }
    )
    assert "1 passed, 1 failed" in rig("run", "//app:build-test", status=1).stdout
    rig.write({"app/t.c": '#include "../lib/a.c"\nint main(void) {}'})
    assert 'data: ["//lib"]' in rig("run", "//app:build", status=1).stdout
