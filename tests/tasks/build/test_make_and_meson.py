"""What the task types make and meson read from a project's files."""

import pytest

from crossrig_tasks.build.make.programs.automake_tests import read_results
from crossrig_tasks.build.make.programs.makefiles import compiler_settings
from crossrig_tasks.build.make.programs.sources import copy_sources


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("CC := $(CROSS)gcc-12 -std=c99 \\\n $(MORE) # why\n", {"CC=our-cc -std=c99   $(MORE)", "CXX=our-c++"}),
        ("ifdef A\nCC = gcc -m32\nelse\nCC = clang -m64\nendif", {"CC=our-cc", "CXX=our-c++"}),
        (
            "LD = g++\nCPP = gcc -E\nHOSTCC = gcc\nLINK = ld",
            {"CC=our-cc", "CXX=our-c++", "LD=our-c++", "CPP=our-cc -E"},
        ),
        ("CC = our-cc -std=gnu11\n", set()),
    ],
)
def test_the_wrappers_replace_a_makefiles_compilers_and_keep_their_options(text, settings):
    assert set(compiler_settings(text, {"CC": "our-cc", "CXX": "our-c++"})) == settings


def test_each_result_in_a_trs_file_is_a_case(tmp_path):
    results = ("PASS 1 - sum", "XFAIL 2", "XPASS 3", "SKIP", "ERROR - no plan")
    (tmp_path / "t.trs").write_text(":global-test-result: FAIL\n" + "".join(f":test-result: {r}\n" for r in results))
    assert [case[:2] for case in read_results(tmp_path)] == [
        ("t 1 - sum", None),
        ("t 2", None),
        ("t 3", "failure"),
        ("t 4", "skipped"),
        ("t - no plan", "error"),
    ]


def test_no_copied_link_leads_back_to_the_checkout(tmp_path):
    root, tree = tmp_path / "root", tmp_path / "tree"
    (root / "src").mkdir(parents=True)
    for name in ("src/a.c", "ignored"):
        (root / name).write_text(name)
    for name, target in (("folder", "src"), ("absolute", root / "src/a.c"), ("other", "ignored")):
        (root / name).symlink_to(target)
    copy_sources(root, tree, ["absolute", "folder", "folder/a.c", "gone", "other", "src/a.c"], autotools=False)
    assert (tree / "absolute").resolve() == (tree / "folder/a.c").resolve() == tree / "src/a.c"
    assert ((tree / "other").is_symlink(), (tree / "other").read_text()) == (False, "ignored")


def test_there_is_a_test_task_only_where_a_project_declares_tests(rig):
    projects = {
        "rule": {"Makefile": "include rules.mk", "rules.mk": "lint test: all"},
        "variable": {"Makefile": "test := 1\n.PHONY: all"},
        "automake": {"configure.ac": "", "Makefile.am": "SUBDIRS = . \\\n t", "t/Makefile.am": "TESTS = a"},
        "untested": {"configure": "", "Makefile.am": "SUBDIRS = .", "Makefile.in": "check: check-recursive"},
        "meson": {"meson.build": "subdir('t')", "t/meson.build": "  test('a', a)"},
        "comment": {"meson.build": "# test('a', a)"},
    }
    for folder, files in projects.items():
        files["tasks.yaml"] = f"tasks: {{b: {{uses: {'meson' if 'meson.build' in files else 'make'}}}}}"
        rig.write({f"{folder}/{name}": text for name, text in files.items()})
    listed = {line.split()[0] for line in rig("list", "--kind", "test").stdout.splitlines()}
    assert listed == {"//rule:b-test", "//automake:b-test", "//meson:b-test"}
