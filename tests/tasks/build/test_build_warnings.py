import os

import pytest

from crossrig_tasks.build.cmake.programs.build_warnings import BuildWarnings


@pytest.fixture
def build(tmp_path, monkeypatch, capfd):
    """Has a build tool print these lines, and returns the warnings that are then shown."""
    monkeypatch.setenv("CROSSRIG_ROOT", "/root")
    for name in ("a.o", "b.o", "_deps/c.o"):
        (tmp_path / "build" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "build" / name).touch()

    def run(*lines):
        BuildWarnings(tmp_path / "build").run(["printf", r"%s\n", *lines], os.environ)
        capfd.readouterr()
        BuildWarnings(tmp_path / "build").show()
        return [line.removeprefix("crossrig warning: ") for line in capfd.readouterr().out.splitlines()]

    return run


def test_a_headers_warning_lasts_while_any_object_has_it(build):
    warning = "\x1b[01m\x1b[K/root/h.h:1:2:\x1b[m\x1b[K \x1b[01;35mwarning: \x1b[mmind"
    assert build("[1/2] Building C object a.o", warning, "[ 50%] cc -o b.o -c b.c", warning) == ["h.h:1:2: mind"]
    assert build("[1/1] Building C object a.o") == ["h.h:1:2: mind"]
    assert build("[100%] Building C object b.o") == []


def test_a_linkers_lasts_until_it_links_again_and_an_objects_until_it_is_gone(build, tmp_path):
    link = "[2/2] Linking C executable main"
    assert build("[1/2] Building CUDA object a.o", "a.cu(3): warning #177-D: idle", link, "ld: warning: stack") == [
        "a.cu(3): warning #177-D: idle",
        "ld: stack",
    ]
    (tmp_path / "build/a.o").unlink()
    assert build() == ["ld: stack"]
    assert build(link) == []


def test_those_of_the_build_tool_of_downloads_and_of_failed_steps_are_not_kept(build):
    lines = ["ninja: warning: log", "gmake[2]: warning: skew", "[1/2] Building C object _deps/c.o", "c.c:1: warning: x"]
    assert build(*lines, "[2/2] Building C object failed.o", "f.c:1: warning: y") == []


def test_many_are_counted_and_are_all_in_the_log(build):
    shown = build("[1/1] Building C object a.o", *(f"a.c:{line}: warning: x" for line in range(1, 6)))
    rest = ["From earlier builds:", "a.c:4: warning: x", "a.c:5: warning: x"]
    assert shown == [*rest, "a.c:1: x", "a.c:2: x", "a.c:3: x", "and 2 more, in its log."]
