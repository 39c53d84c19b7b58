import textwrap

import pytest
import yaml


def test_undeclared_reads_are_named_and_the_printed_lines_declare_them(rig):
    tasks = {
        "listed": {"inputs": ["a.txt"], "run": "cat a.txt b.txt '!c[1].txt' many/* ../lib/x.txt ../lib/made.txt link"},
        "default": {"run": "cat a.txt ignored:1.txt; ./tool", "tools": ["./tool"]},
        "clean": {"inputs": [], "run": "ls -l . >/dev/null; mkdir -p out; echo > out/x; cat out/x", "outputs": ["out"]},
    }
    rig.write(
        {f"p/{name}": "" for name in ("a.txt", "b.txt", "!c[1].txt", "ignored:1.txt", *(f"many/{n}" for n in "123456"))}
    )
    rig.write({".gitignore": "ignored*\ntool\n", "lib/x.txt": "", "p/tool": "#!/bin/sh\n"})
    rig.write({"lib/tasks.yaml": "tasks: {make: {run: echo > made.txt, outputs: [made.txt]}}"})
    rig.write({"p/tasks.yaml": yaml.safe_dump({"tasks": tasks})})
    (rig.root / "p/link").symlink_to("a.txt")
    (rig.root / "p/tool").chmod(0o755)
    rig("run", "//lib:make")
    rig("run", "//p/...")

    result = rig("run", "//p/...", "--audit", status=1)
    assert "2 of 3 audited tasks read undeclared files." in result.stderr
    assert "  lib/made.txt, an output of //lib:make\n" in result.stdout
    blocks = [part.partition(":\n")[2].partition("\n\n")[0] for part in result.stdout.split("Add to the task at")[1:]]
    default, listed = (yaml.safe_load(textwrap.dedent(block)) for block in blocks)
    assert default == {"data": ["ignored?1.txt"]}
    assert listed == {"inputs": ["//lib/x.txt", "//p/!c[[]1].txt", "b.txt", "link", "many"], "deps": ["//lib:make"]}

    tasks["default"] |= default
    tasks["listed"] |= listed | {"inputs": ["a.txt", *listed["inputs"]]}
    rig.write({"p/tasks.yaml": yaml.safe_dump({"tasks": tasks})})
    assert "3 tasks audited: no undeclared file was read." in rig("run", "//p/...", "--audit").stdout


def test_a_file_counts_unless_the_task_has_replaced_its_content_and_no_cycle_is_advised(rig):
    run = "chmod +x a; touch b; echo >> c; echo > d; cp d e; cat a b c d e made"
    tasks = {
        "t": {"inputs": [], "run": run},
        "later": {"inputs": [], "run": "touch made", "outputs": ["made"], "deps": [":t"]},
        "skipped": {"run": "true", "tools": ["no-such-tool"]},
    }
    rig.write({"tasks.yaml": yaml.safe_dump({"tasks": tasks}), **dict.fromkeys([*"abcde", "made"], "1")})
    said = rig("run", ":t", "--audit", status=1).stdout
    assert "declare:\n  a\n  b\n  c\n  made, an output of //:later, which runs after it\n" in said
    assert "deps:" not in said
    assert "No task was audited." in rig("run", ":skipped", "--audit").stdout


def test_a_cmake_project_is_audited_from_nothing_and_keeps_its_usual_tree(rig, need):
    need("cmake", "cc", "ninja")
    lists = """
        cmake_minimum_required(VERSION 3.21)
        project(p NONE)
        enable_testing()
        add_custom_command(OUTPUT made COMMAND sh ${CMAKE_SOURCE_DIR}/make.sh)
        add_custom_target(all-of-it ALL DEPENDS made)
        add_test(NAME a COMMAND cat ${CMAKE_SOURCE_DIR}/../for-test.txt)
    """
    rig.write({"p/CMakeLists.txt": lists, "p/tasks.yaml": "tasks: {c: {uses: cmake, incremental: true}}"})
    rig.write({"p/make.sh": 'cp "${0%/*}/../for-build.txt" made', "for-build.txt": "", "for-test.txt": ""})
    rig("run", "//...")
    [tree] = rig.root.glob(".crossrig/build/p/*/build")
    before = (tree / "made").stat()
    for _ in range(2):
        said = rig("run", "//...", "--audit", status=1).stdout
        assert "//p:c read 1 file that it does not declare:\n  for-build.txt\n" in said
        assert "//p:c-test read 1 file that it does not declare:\n  for-test.txt\n" in said
    assert (tree / "made").stat().st_ctime_ns == before.st_ctime_ns


def test_a_failure_is_still_audited_and_a_task_that_cannot_be_says_why(rig, need):
    need("gdb")
    tasks = "tasks: {fails: {inputs: [], run: cat a.txt; exit 3}, debugs: {run: gdb -nx -batch -ex run true}}"
    rig.write({"tasks.yaml": tasks, "a.txt": ""})
    result = rig("run", "//...", "--audit", "-k", status=1)
    assert result.tasks["//:fails"]["exit_code"] == 3 and "//:fails read 1 file" in result.stdout
    assert "This task cannot be audited: a program uses ptrace itself" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "error"), [(["//:a", "--sandbox"], "cannot be given"), (["//:group"], "None of")]
)
def test_an_audit_that_could_find_nothing_is_refused(rig, arguments, error):
    rig.write({"tasks.yaml": "tasks: {a: {run: 'true'}, group: {deps: [':a']}}"})
    assert error in rig("run", *arguments, "--audit", status=2).stderr
