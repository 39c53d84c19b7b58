"""`uses: clang-format`, and through it what all checks share."""

import shutil

import pytest

PROGRAM = "clang-format-19"
GOOD, BAD = "int f() {\n  int a = 1;\n  return a;\n}\n", "int  f() {\n  int a=1;\n  return a;\n}\n"
WIDE = "IndentWidth: 8\n"


@pytest.fixture(autouse=True)
def tool(need):
    need(PROGRAM)


def declare(rig, keys="", files=(("libs/a/src/a.c", GOOD),)):
    rig.write({"libs/a/tasks.yaml": f"tasks: {{format: {{uses: clang-format, program: {PROGRAM}, {keys}}}}}"})
    rig.write(dict(files))


def run(rig, *more, status=0):
    result = rig("run", "//libs/a:format", *more, status=status)
    return result.tasks["//libs/a:format"] | {"stdout": result.stdout}


def test_it_counts_files_and_fixes_only_its_own(rig):
    others = ["libs/b.c", "libs/a/ignored.c", "libs/a/vendor/v.c", "libs/a/notes.txt", f"{rig.outside}/linked.c"]
    own = {"libs/a/good.c": GOOD, "libs/a/-odd name: 1.h": BAD, "libs/a/sub/bad.cpp": BAD}
    declare(rig, "deps: [//libs:all, //libs/a/sub:gen]", own | dict.fromkeys(others, BAD))
    rig.write({".gitignore": "ignored.c", ".clang-format-ignore": "libs/a/vendor/*"})
    rig.write({"libs/tasks.yaml": "tasks: {all: {inputs: [b.c]}}"})
    rig.write({"libs/a/sub/tasks.yaml": "tasks: {gen: {run: cp ../../b.c m.c, inputs: [//libs/b.c], outputs: [m.c]}}"})
    (rig.root / "libs/a/link.c").symlink_to(rig.outside / "linked.c")
    failed = run(rig, status=1)
    assert failed["tests"] == {"passed": 1, "failed": 2, "skipped": 0}
    assert "libs/a/sub/bad.cpp:1:4: error: code should be clang-formatted (the first of 3 places)" in failed["stdout"]
    assert "--fix has changed libs/a/-odd name: 1.h, libs/a/sub/bad.cpp." in run(rig, "--fix")["stdout"]
    assert {rig.read(path) for path in own} == {GOOD}
    assert {rig.read(path) for path in (*others, "libs/a/sub/m.c")} == {BAD}
    assert [run(rig, "--sandbox")["status"] for _ in range(2)] == ["ran", "cached"]


@pytest.mark.parametrize(
    ("keys", "config"),
    [
        ("", ".clang-format"),
        ("", "libs/_clang-format"),
        ("", "../.clang-format"),
        ("inputs: ['**/*.c']", "libs/a/src/.clang-format"),
    ],
)
def test_a_config_file_that_appears_later_makes_it_run_again(rig, keys, config):
    declare(rig, keys)
    run(rig)
    rig.write({config: WIDE})
    assert run(rig, status=1)["tests"]["failed"] == 1


def test_a_config_file_that_an_argument_names_is_keyed(rig):
    declare(rig, "args: ['--style=file:../style.yaml']", {"libs/a/a.c": GOOD, "libs/style.yaml": "IndentWidth: 2"})
    run(rig)
    rig.write({"libs/style.yaml": WIDE})
    assert run(rig, status=1)["tests"]["failed"] == 1


def test_a_config_file_that_git_ignores_is_not_used_unkeyed(rig):
    declare(rig)
    rig.write({".gitignore": ".clang-format", "libs/a/src/.clang-format": "IndentWidth: 2"})
    advice = 'data: ["//libs/a/src/.clang-format"]'
    assert advice in run(rig, status=1)["stdout"]
    declare(rig, advice)
    run(rig)


def test_a_broken_config_file_is_not_hidden_by_another_files_findings(rig):
    declare(rig, files={"libs/a/a.c": BAD, "libs/a/z/z.c": GOOD, "libs/a/z/.clang-format": "NoSuchKey: 1"})
    assert "unknown key 'NoSuchKey'" in run(rig, status=1)["stdout"]


def test_no_file_to_check_is_a_failure_that_names_a_mistyped_pattern(rig):
    declare(rig, "inputs: ['scr/*.c']")
    printed = run(rig, status=1)["stdout"]
    assert "clang-format has no file to check" in printed and '"scr/*.c" matches no file' in printed


def test_shards_share_out_the_files_and_one_fixes_them_all(rig):
    declare(rig, "shards: 2, extensions: [proto, .c]", {f"libs/a/{name}": BAD for name in ("a.c", "b.c", "c.proto")})
    tasks = rig("run", "//...", "--keep-going", status=1).tasks.values()
    assert sorted(task["tests"]["failed"] for task in tasks) == [1, 2]
    assert [task["tests"]["passed"] for task in rig("run", "//...", "--fix").tasks.values()] == [3]


def test_a_name_that_is_not_utf_8_is_checked_too(rig):
    declare(rig, files={"libs/a/odd \udcff.c": BAD})
    assert r"libs/a/odd \xff.c:1:4: error" in run(rig, status=1)["stdout"]


def wrap(rig, script):
    """Put a script in the tool's place. In it, $real is the tool."""
    tool = rig.outside / PROGRAM
    rig.write({str(tool): f"#!/bin/sh\nreal={shutil.which(PROGRAM)}\n{script}"})
    tool.chmod(0o755)
    rig.variables["PATH"] = f"{rig.outside}:{rig.variables['PATH']}"
    return tool


def test_checks_that_fix_take_turns(rig):
    declare(rig, "matrix: {copy: [one, two]}")
    wrap(rig, '[ "$1" = --version ] && exit\nmkdir $0.busy || exit\nsleep 0.3; $real "$@"; rmdir $0.busy')
    assert len(rig("run", "//...", "--fix", "-j2").having("ran")) == 2


def test_the_tools_version_is_keyed_and_a_missing_tool_is_a_skip(rig):
    declare(rig)
    tool = wrap(rig, '[ "$1" = --version ] && exec cat $0.version\nexec $real "$@"')
    for version in "12":
        rig.write({f"{tool}.version": version})
        assert run(rig)["status"] == "ran"
    rig.write({"libs/a/tasks.yaml": "tasks: {format: {uses: clang-format, program: clang-format-1}}"})
    skipped = run(rig)
    assert skipped["status"] == "skipped" and "sudo apt install clang-format-1" in skipped["stdout"]
