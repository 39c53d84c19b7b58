import json
import shutil
import xml.etree.ElementTree as ET

import pytest

from ctest_model import Model

HEAD = "cmake_minimum_required(VERSION 3.21)\nproject(p %s)\nenable_testing()\nset(S ${CMAKE_SOURCE_DIR})\n"
READERS = "".join(f"add_test(NAME {name} COMMAND grep good ${{S}}/{name}.txt)\n" for name in "abc")


@pytest.fixture(autouse=True)
def tools(need):
    need("cmake", "cc", "ninja")


def project(rig, tests=READERS, keys="", language="NONE"):
    rig.write({f"{name}.txt": "good" for name in "abc"} | {"CMakeLists.txt": HEAD % language + tests})
    rig.write({"tasks.yaml": f"tasks: {{c: {{uses: cmake, incremental: true, {keys}}}}}"})


def ran(rig, *arguments, **more):
    """The tests that the merged report does not mark as cached."""
    rig("run", "//...", *arguments, **more)
    cases = ET.parse(rig.root / "build/results/junit.xml").iter("testcase")
    cached = "properties/property[@name='crossrig.cached'][@value='true']"
    return sorted(case.get("name") for case in cases if case.find(cached) is None)


def reasons(rig):
    return json.loads(rig("explain", "//:c-test", "--json").stdout)[0]["tests"]


def test_random_edits_give_the_results_of_plain_ctest(rig):
    model = Model(rig, seed=0)
    for _ in range(14):
        model.step(*model.random_edits())
    assert 0 < model.cached < model.total


def test_passes_are_kept_from_a_failed_run_and_the_failure_is_not(rig):
    project(rig)
    rig.write({"a.txt": "bad"})
    assert ran(rig, status=1) == ["a", "b", "c"]
    assert ran(rig, status=1) == ["a"]
    rig.write({"a.txt": "good", "b.txt": "good too"})
    assert "3 passed (1 of them cached)" in rig("run", "//...").stdout
    assert reasons(rig) == ["a: it did not pass last time", "b: b.txt has changed"]
    assert ran(rig, "--force") == ["a", "b", "c"]


@pytest.mark.parametrize("keys", ["retries: 1", "test_args: [--repeat, 'until-pass:2']"])
def test_a_flaky_pass_is_not_cached(rig, keys):
    # Records leave out a folder of this name, so its state is hidden from them.
    flaky = 'add_test(NAME flaky COMMAND sh -c "mkdir <outside>/__pycache__ && exit 1 || exit 0")\n'
    project(rig, READERS + flaky, keys)
    rig("run", "//...")
    rig.write({"a.txt": "good too"})
    assert ran(rig) == ["a", "flaky"]


def test_a_retry_runs_only_what_has_not_passed_so_no_cached_test_is_known_to_fail(rig):
    once = "add_test(NAME once COMMAND mkdir <outside>/__pycache__)\nadd_test(NAME never COMMAND false)\n"
    project(rig, once, "retries: 1")
    assert "1 passed" in rig("run", "//...", status=1).stdout
    assert ran(rig, status=1) == ["never"]


def test_fixtures_and_dependencies_run_with_their_tests_in_each_shard_and_under_filters(rig):
    more = """
        add_test(NAME setup COMMAND true)
        add_test(NAME d COMMAND true)
        add_test(NAME left-out COMMAND false)
        set_tests_properties(setup PROPERTIES FIXTURES_SETUP f)
        set_tests_properties(b PROPERTIES FIXTURES_REQUIRED f)
        set_tests_properties(d PROPERTIES DEPENDS b)
    """
    project(rig, "add_test(NAME skipped-first COMMAND false)\n" + READERS + more, "shards: 2, test_args: [-R, '^.$']")
    assert ran(rig, "-j1") == ["a", "b", "c", "d", "setup"]
    rig.write({"b.txt": "good too", "c.txt": "good too"})
    assert ran(rig, "-j1") == ["b", "c", "d", "setup"]


def test_settings_that_ctest_does_not_list_count(rig):
    lists = "add_test(NAME a COMMAND printenv X)\nset_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${S}/more.cmake)"
    project(rig, lists)
    rig.write({"more.cmake": "set(ENV{X} 1)"})
    rig("run", "//...")
    rig.write({"more.cmake": ""})
    assert ran(rig, status=1) == ["a"]


def test_what_an_environment_script_sets_counts(rig):
    project(rig, READERS + 'add_test(NAME level COMMAND sh -c "test $LEVEL = 1")', "targets: [x86]")
    registry = "version: 1\ntarget_options: {x86: {environment_script: //env.sh}}"
    rig.write({"registry.yaml": registry, "env.sh": '. "$CROSSRIG_ROOT/level.env"', "level.env": "export LEVEL=1"})
    rig("run", "//...")
    rig.write({"a.txt": "good too"})
    assert ran(rig) == ["a"]
    rig.write({"level.env": "export LEVEL=2"})
    assert "level" in ran(rig, status=1)


def test_records_travel_through_a_remote_cache_and_damaged_ones_are_a_miss(rig):
    project(rig)
    remote = f"--remote-cache={(rig.outside / 'remote').as_uri()}"
    rig("run", "//...", remote)
    shutil.rmtree(rig.cache)
    shutil.rmtree(rig.root / ".crossrig")
    shutil.rmtree(rig.root / "crossrig-out")
    rig.root = rig.root.rename(rig.root.with_name("clone"))
    rig.write({"a.txt": "good too"})
    assert ran(rig, remote) == ["a"]
    for blob in rig.cache.glob("*/blobs/*/*"):
        if blob.read_bytes().startswith(b'{"schema":2,"dependencies"'):
            blob.write_bytes(blob.read_bytes().replace(b"b.txt", b"c.txt"))
    rig.write({"b.txt": "bad"})
    assert ran(rig, status=1) == ["a", "b", "c"]


def test_nothing_is_kept_of_a_run_that_printed_a_secret_or_changed_an_input(rig):
    project(rig, READERS + "add_test(NAME leak COMMAND printenv TOKEN)", "secret_env: [TOKEN]")
    rig("run", "//...", variables={"TOKEN": 'hush"<hush'})
    files = [path for top in (rig.cache, rig.root / ".crossrig/tests") for path in top.rglob("*") if path.is_file()]
    assert not [path for path in files if b"hush" in path.read_bytes()]

    project(rig, READERS + "add_test(NAME edit COMMAND touch ${S}/c.txt)")
    assert ran(rig) == ran(rig) == ["a", "b", "c", "edit"]


def test_under_leak_sanitizer_all_tests_run_and_a_leak_still_fails(rig):
    lists = "add_executable(main main.c)\ntarget_link_options(main PRIVATE -fsanitize=leak)\n"
    project(rig, READERS + lists + "add_test(NAME main COMMAND main)", language="C")
    rig.write({"main.c": "int main(void) {}"})
    assert ran(rig) == ["a", "b", "c", "main"]
    rig.write({"main.c": '#include <string.h>\nint main(void) { for (int i = 0; i < 9; i++) strdup("leak"); }'})
    assert "detected memory leaks" in rig("run", "//...", status=1).stdout
    assert reasons(rig) == ["every test: a program uses ptrace itself, as LeakSanitizer and debuggers do"]


def test_emulated_programs_are_cached_one_by_one(rig, need):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    lists = "add_executable(main main.c)\nadd_test(NAME a COMMAND main ${S}/a.txt)\n"
    project(rig, lists + 'add_test(NAME b COMMAND sh -c "./main ${S}/b.txt")', "targets: [arm64]", "C")
    rig.write({"main.c": '#include <stdio.h>\nint main(int n, char **words) { return !fopen(words[1], "r"); }'})
    assert ran(rig) == ["a", "b"]
    (rig.root / "b.txt").unlink()
    assert ran(rig, status=1) == ["b"]
