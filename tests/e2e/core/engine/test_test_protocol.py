"""What every task of the kind `test` gets."""

import os
import pty
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest

JUNIT = "build/results/junit.xml"
CASES = '<testsuite name="s"><testcase name="a"/><testcase name="b">%s</testcase></testsuite>'


def declare(rig, **tasks):
    lines = (f"  {name}: {{kind: test, run: [sh, {name}.sh], {keys}}}\n" for name, (_, keys) in tasks.items())
    rig.write(
        {"tasks.yaml": "tasks:\n" + "".join(lines), **{f"{name}.sh": script for name, (script, _) in tasks.items()}}
    )


def suites(rig, path=JUNIT):
    return {suite.get("name"): suite for suite in ET.parse(rig.root / path).getroot()}


def test_a_test_has_an_empty_private_folder_and_finds_its_data(rig):
    script = """
        test -z "$(ls -A "$TEST_TMPDIR")" && touch "$TEST_TMPDIR/x" "$TEST_UNDECLARED_OUTPUTS_DIR/picture"
        cat "$TEST_SRCDIR/$TEST_WORKSPACE/shared/a" "$(grep '^_main/gen/o ' "$RUNFILES_MANIFEST_FILE" | cut -d' ' -f2)"
        echo " $TEST_TARGET $TZ $TEST_TIMEOUT"
    """
    declare(rig, t=(script, "inputs: [t.sh], data: [//shared, '//gen:gen'], timeout: 1m"))
    rig.write({"gen/tasks.yaml": "tasks: {gen: {run: printf made > o, outputs: [o]}}"})
    for content in "12":
        rig.write({"shared/a": content})
        assert f"| {content}made //:t UTC 60" in rig("run", ":t").stdout
    assert (rig.root / ".crossrig/tests/t.d/outputs/picture").exists()


def test_one_report_holds_every_test_task_whether_it_ran_was_cached_failed_or_was_skipped(rig):
    declare(
        rig,
        cases=(f"echo '{CASES % '<skipped/>'}' > $XML_OUTPUT_FILE", ""),
        plain=("true", ""),
        crash=(f"echo '{CASES % ''}' > $XML_OUTPUT_FILE; printf '<&\\033[31m\\001 boom'; exit 3", ""),
        absent=("true", "tools: [no-such-tool]"),
    )
    for status in ("ran", "cached"):
        (rig.root / ".crossrig/tests/cases.d/junit.xml").unlink(missing_ok=True)
        task = rig("run", "//...", "-k", status=1).tasks["//:cases"]
        assert (task["status"], task["tests"]) == (status, {"passed": 1, "failed": 0, "skipped": 1})
        found = suites(rig)
        counts = {name: [suite.get(key) for key in ("tests", "failures", "skipped")] for name, suite in found.items()}
        assert counts == {"//:cases": [*"201"], "//:plain": [*"100"], "//:crash": [*"310"], "//:absent": [*"101"]}
        assert found["//:crash"].find("*/failure").text == "<& boom"
    rig("run", ":plain", "--junit", str(rig.outside / "own.xml"))
    assert list(suites(rig, rig.outside / "own.xml")) == ["//:plain"]


def test_a_pass_after_a_failure_is_flaky_and_is_not_cached(rig):
    script = f"""
        echo '{CASES % '<failure message="racy"/>'}' > $XML_OUTPUT_FILE
        if mkdir <outside>/once; then echo first; exit 1; fi
        echo '{CASES % ""}' > $XML_OUTPUT_FILE
    """
    declare(rig, t=(script, "retries: 2"), broken=("echo x >> <outside>/tries; false", "retries: 2"))
    result = rig("run", ":t")
    task = result.tasks["//:t"]
    assert (task["status"], task["flaky"], task["reason"]) == ("ran", True, "passed at attempt 2 of 3")
    assert "FLAKY" in result.stdout
    assert rig.read(task["log"]).startswith("first\n--- attempt 2 of 3 ---")
    assert suites(rig)["//:t"].find("testcase[@name='b']/flakyFailure").get("message") == "racy"
    assert [rig("run", ":t").statuses["//:t"] for _ in range(2)] == ["ran", "cached"]
    assert rig("run", ":broken", status=1).tasks["//:broken"]["flaky"] is False
    assert (rig.outside / "tries").read_text() == "x\n" * 3


def test_each_shard_is_a_task(rig):
    declare(rig, t=('touch "$TEST_SHARD_STATUS_FILE"; echo "$TEST_SHARD_INDEX/$TEST_TOTAL_SHARDS"', "shards: 2"))
    assert {label: rig.read(task["log"]) for label, task in rig("run", ":t").tasks.items()} == {
        "//:t+1-of-2": "0/2\n",
        "//:t+2-of-2": "1/2\n",
    }


@pytest.mark.parametrize(
    ("script", "keys", "reason"),
    [
        ("true", "shards: 2", 'does not support "shards"'),
        ("touch $TEST_PREMATURE_EXIT_FILE", "", "exited before it had finished"),
        ("echo '<testsuites/>' > $XML_OUTPUT_FILE", "", "ran no tests"),
    ],
)
def test_exiting_0_is_not_always_a_pass(rig, script, keys, reason):
    declare(rig, t=(script, keys))
    assert reason in rig("run", ":t", status=1).stdout


def test_a_report_that_is_not_junit_is_warned_of(rig):
    declare(rig, t=("echo '<testsuite' > $XML_OUTPUT_FILE", ""))
    assert "is not JUnit XML" in rig("run", ":t").stdout
    assert suites(rig)["//:t"].get("tests") == "1"


def test_a_secret_is_in_no_report_and_an_output_that_holds_it_is_not_stored(rig):
    report = CASES % "<system-out>hunter&amp;2</system-out>"
    declare(
        rig,
        t=(f"echo '{report}' > $XML_OUTPUT_FILE", "secret_env: [TOKEN]"),
        leak=("echo $TOKEN > o", "secret_env: [TOKEN], outputs: [o]"),
    )
    assert "o holds a secret" in rig("run", "//...", variables={"TOKEN": "hunter&2\n"}).stdout
    holders = [path.name for path in rig.root.parent.rglob("*") if path.is_file() and b"hunter" in path.read_bytes()]
    assert sorted(holders) == ["o", "t.sh"]


def test_a_filtered_pass_never_counts_for_the_whole(rig):
    declare(rig, t=('test "$1" = only-this', ""))
    rig("run", ":t", "--", "only-this")
    rig("run", ":t", status=1)


def test_an_interactive_task_has_the_terminal_and_is_never_cached(rig):
    declare(rig, t=('test -t 0 && test -t 1 && read answer && test "$answer" = yes', ""), other=("", ""))
    assert "is for one task" in rig("run", "//...", "--interactive", status=2).stderr
    for answer, status in ((b"yes\n", 0), (b"no\n", 1)):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        command = [sys.executable, "-m", "crossrig", "run", ":t", "--interactive"]
        assert (
            subprocess.run(command, cwd=rig.root, env=rig.variables, stdin=theirs, stdout=theirs).returncode == status
        )
        os.close(ours)
        os.close(theirs)
    rig("run", ":t", status=1)
