"""Live ranges from the real clang and llc."""

import json

import pytest

from crossrig_tasks.training.live_ranges.programs.records import read_ranges

COLLECT = "//live-ranges:collect"
ACROSS_A_CALL = "void g(void); double f(double x, long n) { g(); return x * n; }"


@pytest.fixture
def project(rig, need):
    need("clang-19", "llc-19")

    def write(tools=(), **keys):
        content = {"version": 1, "targets": ["x86"], "live_ranges": {"projects": {"own": keys}, **dict(tools)}}
        rig.write({"registry.yaml": json.dumps(content, indent=2)})

    return write


@pytest.fixture
def ranges(rig, project):
    def collect(source):
        rig.write({"a.c": source})
        project(files=["a.c"])
        rig("run", COLLECT)
        return read_ranges(rig.root / "build/live-ranges/ranges/own/a.json")

    return collect


def test_a_double_that_lives_across_a_call_is_spilled_and_an_integer_is_not(ranges):
    # The calling convention keeps six general registers, and no vector one.
    crossing = {one.tokens[1].opcode: one for one in ranges(ACROSS_A_CALL) if one.tokens[0].calls}
    assert {opcode: one.spilled for opcode, one in crossing.items()} == {"MULSDrr": True, "CVTSI642SDrr": False}
    copy, use = crossing["CVTSI642SDrr"].tokens
    assert (copy.opcode, copy.hint, copy.writes, copy.reads, copy.calls) == ("COPY", True, True, False, 1)
    assert (use.hint, use.writes, use.reads, use.span) == (False, False, True, 0)


def test_of_ten_integers_across_a_call_all_but_six_are_spilled(ranges):
    loads, stores = (" ".join(text.format(at) for at in range(10)) for text in ("long v{0} = p;", "p = v{0};"))
    found = ranges(f"extern volatile long p; void g(void); void f(void) {{ {loads} g(); {stores} }}")
    crossing = [one for one in found if any(token.calls for token in one.tokens)]
    assert len(crossing) in (10, 11)  # The address of `p` may be kept too.
    assert sum(one.spilled for one in crossing) >= 4
    assert sum(not one.spilled for one in crossing) <= 7
    assert all(max(token.pressure for token in one.tokens) == len(crossing) for one in crossing)


def test_tokens_in_loops_have_their_depth_and_frequency(ranges):
    found = ranges("void g(int); void f(int n) { for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) g(j); }")
    frequency = dict.fromkeys(range(3), 0)
    for token in (token for one in found for token in one.tokens):
        frequency[token.depth] = max(frequency[token.depth], token.frequency)
    assert frequency[0] == 1 < frequency[1] < frequency[2]


def test_compile_commands_give_a_task_for_each_file_and_an_edit_reruns_only_its_own(rig, project):
    body = '#include "size.h"\nint f(int x) { return x * SIZE + sizeof NAME; }'
    rig.write({"src/a.c": body, "lib/a.c": body, "my include/size.h": "#define SIZE 3\n", "src/b.cc": "no C"})
    folder, flags = str(rig.root / "out"), ['-DNAME="a b"', "-I", "../my include", "-fonly-gcc-has-this", "-g"]
    commands = [
        {"directory": folder, "file": "../src/a.c", "arguments": ["gcc", *flags, "-c", "../src/a.c"]},
        {"directory": folder, "file": f"{rig.root}/lib/a.c", "command": f"cc '{flags[0]}' '-I{rig.root}/my include'"},
        {"directory": folder, "file": "../src/b.cc", "command": "c++ -c ../src/b.cc"},
    ]
    rig.write({"out/compile_commands.json": json.dumps(commands).encode("utf-8-sig")})
    project(compile_commands="out/compile_commands.json")
    first = rig("run", COLLECT)
    assert len(first.having("ran")) == 2
    assert "warning" not in first.stdout
    rig.write({"src/a.c": body + "\n"})
    assert rig("run", COLLECT).having("ran") == {f"{COLLECT}+own,a"}
    rig.write({"my include/size.h": "#define SIZE 5\n"})
    assert len(rig("run", COLLECT).having("ran")) == 2


@pytest.mark.parametrize(
    ("content", "expected"),
    [(None, "does not exist"), ("[{", "is not a list of compile commands"), ("[]", "the corpus is empty")],
)
def test_bad_compile_commands_fail_only_the_collecting(rig, project, content, expected):
    rig.write({"tasks.yaml": "tasks: {t: {run: 'true'}}", **({"commands.json": content} if content else {})})
    project(compile_commands="commands.json")
    rig("run", ":t")
    assert expected in rig("run", COLLECT, status=1).stdout


def test_a_header_that_would_not_be_keyed_is_refused_until_it_is_declared(rig, project):
    rig.write({"a.c": '#include "far/away.tbl"\n', "far/away.tbl": ACROSS_A_CALL})
    project(files=["a.c"])
    assert "a.c includes far/away.tbl, where an edit would go unseen" in rig("run", COLLECT, status=1).stdout
    project(files=["a.c"], headers=["far/*.tbl"])
    assert "1 spilled" in rig("run", COLLECT).stdout


def test_a_file_that_does_not_compile_is_named_with_the_compilers_words(rig, project):
    rig.write({"a.c": "int f(void) { return nothing; }"})
    project(files=["a.c"])
    printed = rig("run", COLLECT, status=1).stdout
    assert "undeclared identifier 'nothing'" in printed
    assert "a.c does not compile" in printed


def test_a_missing_or_unsupported_clang_is_named(rig, project):
    rig.write({"a.c": ACROSS_A_CALL, "../outside/clang": '#!/bin/sh\nclang-19 "$@" | sed "s/version 19/version 14/"'})
    project({"clang": "clang-none"}, files=["a.c"])
    assert '"clang-none", which is not on PATH. To get it' in rig("run", COLLECT, "--no-skip", status=1).stdout
    (rig.outside / "clang").chmod(0o755)
    project({"clang": str(rig.outside / "clang")}, files=["a.c"])
    assert (
        "is LLVM 14 for x86_64, and live ranges can be read only from LLVM 19" in rig("run", COLLECT, status=1).stdout
    )


def test_a_download_with_another_checksum_is_refused(rig, project):
    project(pypi="zopfli==0.4.3", sha256="0" * 64, files=["a.c"])
    assert "Could not download zopfli==0.4.3: it has the wrong checksum" in rig("run", COLLECT, status=1).stdout
