import pytest

from crossrig_tasks.build.cargo.programs.libtest import Results
from crossrig_tasks.build.cargo.programs.toolchain import rust_target

RUNNING = "     Running unittests src/lib.rs (target/debug/deps/sums-0123abcd)\n"


def summary(passed, failed, ignored):
    return f"test result: FAILED. {passed} passed; {failed} failed; {ignored} ignored; 0 measured; 0 filtered out\n"


def verdicts(printed):
    results = Results()
    for line in printed.splitlines():
        results.read(line)
    return [(case.get("name"), *(one.tag for one in case)) for case in results.report.iter("testcase")]


def test_what_tests_print_among_the_harnesss_lines_changes_no_verdict():
    printed = (
        f"{RUNNING}running 3 tests\ntest a ... a child says ok\nFAILED\nno newlinetest b - should panic ... ok\n"
        "test c ... ignored, slow\n\nfailures:\n\n---- a stdout ----\ntest quoted ... ok\n    b\n\nfailures:\n    a\n\n"
        f"{summary(1, 1, 1)}error: test failed, to rerun pass `--lib`"
    )
    assert verdicts(printed) == [("a", "failure"), ("b",), ("c", "skipped")]


def test_the_counts_hold_when_the_harness_names_only_failures():
    found = verdicts(f"{RUNNING}running 4 tests\n.i.F\nfailures:\n    a\n{summary(2, 1, 1)}")
    assert sorted(case[1:] for case in found) == [(), (), ("failure",), ("skipped",)]


def test_doc_tests_that_run_in_two_batches_are_all_counted():
    first, second = "src/lib.rs - f (line 1)", "src/lib.rs - f (line 9)"
    printed = f"   Doc-tests sums\nrunning 1 test\ntest {first} ... ok\n{summary(1, 0, 0)}"
    printed += f"running 1 test\ntest {second} - compile fail ... ok\n{summary(1, 0, 0)}"
    assert verdicts(printed) == [(first,), (second,)]


@pytest.mark.parametrize(
    ("triple", "expected"),
    [
        ("aarch64-linux-gnu", "aarch64-unknown-linux-gnu"),
        ("aarch64-poky-linux", "aarch64-unknown-linux-gnu"),
        ("aarch64-linux-android", "aarch64-linux-android"),
        ("riscv64-linux-musl", "riscv64gc-unknown-linux-musl"),
        ("arm-linux-gnueabihf", "arm-unknown-linux-gnueabihf"),
    ],
)
def test_a_c_compilers_triple_leads_to_rusts(triple, expected):
    assert rust_target(triple) == expected
