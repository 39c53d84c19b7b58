"""What is cached equals a build from nothing. benchmarks/cmake_edits.py runs the same model for longer."""

import io
import sys
import tarfile

import pytest

from cmake_model import EDITS, Model

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs GNU's assembler and linker, and inotify")
COMPILED = ("header", "scripted", "posted", "assembled", "source", "tool", "flags")
HEAD = "cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\n"


@pytest.fixture(autouse=True)
def tools(rig, need):
    need("cmake", "cc", "ninja", "make")
    rig.write({"p/tasks.yaml": "tasks: {c: {uses: cmake}}"})


def test_edits_that_ninja_sees_and_edits_that_it_does_not(rig):
    """Each edit of a compiled file is made alone, since any other edit would have the whole tree made again."""
    model = Model(rig, "Ninja", seed=1)
    others = [edit for edit in EDITS if edit not in (*COMPILED, "executed")]
    model.chance.shuffle(others)
    steps = [[edit] for edit in (*COMPILED, "executed")] + [others[at::4] for at in range(4)]
    for edits in model.chance.sample(steps, len(steps)):
        log = model.step(*edits)
        assert len(edits) > 1 or ("Configuring done" in log) == (edits == ["executed"]), log
        assert edits != ["source"] or ("Generating" not in log and log.count("Building") == 2), "main and embeds"
    model.step("local", "hidden", "written", "target")
    model.compare_with_a_build_from_nothing()


def test_edits_that_make_does_not_see(rig):
    model = Model(rig, "Unix Makefiles", seed=1)
    for edits in (["scripted"], ["tool"], ["local", "data", "flags", "option", "linked", "copied", "written"]):
        model.step(*edits)


def test_an_ignored_header_that_the_compiler_reads_gets_a_warning_and_make_too_only_builds_after_an_edit(rig):
    lists = f"{HEAD}enable_language(C)\nadd_library(a a.c)\n"
    rig.write({"p/CMakeLists.txt": lists, "p/a.c": '#include "local.h"', "p/local.h": "", ".gitignore": "local.h"})
    rig.write({"p/tasks.yaml": "tasks: {c: {uses: cmake, env: {CMAKE_GENERATOR: Unix Makefiles}}}"})
    assert 'declare it: data: ["//p/local.h"]' in rig("run", "//p:c").stdout
    rig.write({"p/a.c": "int a;"})
    printed = rig("run", "//p:c").stdout
    assert ("Building" in printed, "Configuring" in printed, "warning" in printed) == (True, False, False)


def test_a_download_is_kept_until_its_archive_or_its_patch_changes_or_it_is_not_used(rig):
    def build(patch):
        declared = f"FetchContent_Declare(d URL ${{CMAKE_SOURCE_DIR}}/d.tar PATCH_COMMAND {patch})"
        rig.write({"p/CMakeLists.txt": f"{HEAD}include(FetchContent)\n{declared}\nFetchContent_MakeAvailable(d)\n"})
        rig("run", "//p:c")
        return {path.name: path.read_text() for path in rig.root.glob("p/crossrig-out/c/_deps/d-src/*")}

    def pack(content):
        with tarfile.open(rig.root / "p/d.tar", "w") as archive:
            member = tarfile.TarInfo("d/file")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))

    pack(b"old")
    first = build("mktemp aXXXXXX")
    rig.write({"p/README": ""})
    assert build("mktemp aXXXXXX") == first
    assert build("touch b") == {"file": "old", "b": ""}
    pack(b"new")
    assert build("touch b") == {"file": "new", "b": ""}
    rig.write({"p/CMakeLists.txt": HEAD})
    rig("run", "//p:c")
    assert not (rig.root / "p/crossrig-out/c/_deps/d-src").exists()


def test_a_stamp_from_git_gets_a_warning_whose_remedy_works(rig):
    lists = "execute_process(COMMAND git describe --always WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} OUTPUT_FILE ${B}/v)"
    rig.write({"p/CMakeLists.txt": f"{HEAD}set(B ${{CMAKE_BINARY_DIR}})\n{lists}\n"})
    rig.commit()
    remedy = 'tools: ["git describe --always"]'
    assert remedy in rig("run", "//p:c").stdout
    again = rig("run", "//p:c", "--logs", "failed")
    assert again.statuses == {"//p:c": "cached"} and remedy in again.stdout
    for keys in ("cache: false", remedy):
        rig.write({"p/tasks.yaml": f"tasks: {{c: {{uses: cmake, {keys}}}}}"})
        for _ in range(2):
            commit = rig.commit()
            assert "warning" not in rig("run", "//p:c").stdout
            assert rig.read("p/crossrig-out/c/v")[:7] == commit[:7]
