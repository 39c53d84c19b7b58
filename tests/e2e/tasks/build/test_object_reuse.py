"""The compiler's wrapper of make and Meson builds gives what the real compiler would, whatever has changed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from crossrig_tasks.build.clean_build.programs import compiler
from crossrig_tasks.build.clean_build.programs.compiler_log import read_steps


@pytest.fixture
def compile_(tmp_path, monkeypatch, need):
    """Writes files, removes those that are None, and compiles a.c. Returns the object, and whether it was reused."""
    need("cc")
    for name in ("store", "first", "second"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CROSSRIG_ROOT", str(tmp_path))

    def run(files, *options):
        for name, text in (files | {"a.o": None, "a.d": None, "a.gcno": None}).items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).unlink(missing_ok=True) if text is None else Path(name).write_text(text)
        words = ["cc", "-Ifirst", "-isystem", "second", *options, "-c", "a.c"]
        subprocess.run([sys.executable, "-IS", compiler.__file__, "store", *words], check=True)
        return Path("a.o").read_bytes(), read_steps(tmp_path / "store")[-1].reused

    return run


OLD, NEW = 'char word[] = "before";\n', 'char word[] = "afters";\n'
PROBING = f"#if __has_include(%s)\n{NEW}#else\n{OLD}#endif\n"
CHANGES = {
    "a header with a space": ({"a.c": '#include "b c.h"', "b c.h": OLD}, {"b c.h": NEW}),
    "a system header": ({"a.c": "#include <b.h>", "second/b.h": OLD}, {"second/b.h": NEW}),
    "a hiding header": ({"a.c": "#include <in/b.h>", "second/in/b.h": OLD}, {"first/in/b.h": NEW}),
    "a header above": ({"a.c": '#include "in/c.h"', "in/c.h": '#include "../b.h"', "b.h": OLD}, {"b.h": NEW}),
    "a header gone": ({"a.c": '#include "b.h"', "b.h": OLD, "first/b.h": NEW}, {"b.h": None}),
    "a probed header": ({"a.c": PROBING % "<b.h>"}, {"first/b.h": ""}),
    "a computed probe": ({"a.c": '#define B "b.h"\n' + PROBING % "B"}, {"b.h": ""}),
    "an embedded file": ({"a.c": r'__asm__(".incbin \"b\"");', "b": "before"}, {"b": "afters"}),
}


@pytest.mark.parametrize(("files", "change"), CHANGES.values(), ids=CHANGES)
def test_a_change_is_noticed(compile_, files, change):
    assert b"before" in compile_(files, "-MMD")[0]
    assert b"afters" in compile_(change, "-MMD")[0]


def test_options_count_also_in_a_response_file(compile_):
    assert b"before" in compile_({"a.c": "char word[] = W;"}, '-DW="before"')[0]
    assert b"afters" in compile_({}, '-DW="afters"')[0]
    for word in ("before", "afters"):
        assert word.encode() in compile_({"options": f"""'-DW="{word}"'"""}, "@options")[0]


def test_a_precompiled_header_ends_all_reuse(compile_):
    for text, word in ((OLD, b"before"), (NEW, b"afters")):
        Path("b.h").write_text(text)
        subprocess.run([sys.executable, compiler.__file__, "store", "cc", "-c", "b.h"], check=True)
        assert word in compile_({"a.c": '#include "b.h"'})[0]


def test_reuse_brings_back_the_depfile_the_notes_and_the_warnings(compile_, capfd):
    files = {"a.c": '#include <stdio.h>\n#warning "again"\nint f(void) { return 0; }'}
    built, reused = compile_(files, "-MMD", "--coverage")
    assert not reused
    capfd.readouterr()
    assert compile_(files | {"first/unrelated.h": ""}, "-MMD", "--coverage") == (built, True)
    assert all(map(os.path.exists, ("a.d", "a.gcno")))
    assert "again" in capfd.readouterr().err
