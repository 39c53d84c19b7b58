"""Listing a build tree's tests, and running them."""

from __future__ import annotations

import json
import mmap
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from crossrig_tasks.program_api.elf import is_elf
from crossrig_tasks.program_api.launch.launcher import NAME, is_wrapped, launching
from crossrig_tasks.program_api.subprocesses import accept_shard, call, without_test_protocol
from crossrig_tasks.program_api.test_choice import chosen_test, no_such_test
from crossrig_tasks.program_api.transport.route import given_route


class ListedTest(NamedTuple):
    name: str
    command: list[str]
    """Without the launcher. Empty if CTest cannot find its program."""
    properties: dict[str, Any]

    @property
    def disabled(self) -> bool:
        return self.properties.get("DISABLED") is True


def list_tests(folder: Path, options: Sequence[str], environment: dict[str, str]) -> list[ListedTest]:
    """Empty if CTest fails. It will then fail to run them too, and say why."""
    command = ["ctest", "--test-dir", str(folder), *options, "--show-only=json-v1"]
    done = subprocess.run(command, capture_output=True, env=without_test_protocol() | environment)
    return [] if done.returncode else parse_listing(done.stdout)


def parse_listing(output: bytes) -> list[ListedTest]:
    """A project's scripts may print before it, and so does --verbose."""
    text = os.fsdecode(output)
    if (start := f"\n{text}".rfind("\n{\n")) < 0:
        return []
    return [
        ListedTest(
            test["name"],
            without_launcher(test.get("command", ())),
            {one["name"]: one["value"] for one in test.get("properties", ())},
        )
        for test in json.JSONDecoder().raw_decode(text, start)[0]["tests"]
    ]


def without_launcher(command: Sequence[str]) -> list[str]:
    return [word for at, word in enumerate(command) if at or os.path.basename(word) != NAME]


def run_tests(folder: Path, options: Sequence[str], environment: dict[str, str], outputs: Path) -> None:
    """`outputs` are the build's, which `folder` also holds."""
    (index, shards), name, report = accept_shard(), chosen_test(), Path(os.environ["XML_OUTPUT_FILE"])
    options, is_remote = [*target_labels(folder, options, environment, outputs), *options], given_route().remote
    if name and not (is_wrapped() or is_remote) and _is_declared(name, folder):  # Listing takes longer than most tests.
        _run(folder, [*options, "-R", _exactly([name]), "--no-tests=ignore"], environment, outputs)
        if report.exists() and b"<testcase" in report.read_bytes():
            return
    if name or shards > 1 or is_remote:
        with launching(folder, without=outputs, wrapped=False) as lister:  # Discovery may run the programs.
            tests = list_tests(folder, options, environment | lister.variables)
            if name and tests:
                chosen, filtering = _choose(name, tests, lister.command)
                options, environment = [*options, "-R", _exactly(chosen)], environment | filtering
        if is_remote:
            _name_scripts(tests)
        if shards > 1 and 0 < len(tests) <= index:
            print(f"There are only {len(tests)} tests, so this shard has none.")
            report.write_text("<testsuite/>")
            return
    sharding = ["-I", f"{index + 1},,{shards}"] if shards > 1 else []
    _run(folder, [*options, *sharding, "--no-tests=error"], environment, outputs)


def test_command(folder: Path, options: Sequence[str]) -> list[str]:
    command = ["ctest", "--test-dir", str(folder), *options]
    command += ["--parallel", os.environ["CROSSRIG_CPUS"], "--output-on-failure"]
    command += ["--verbose"] if "CROSSRIG_UNDER" in os.environ else []  # What the wrapper prints is the point.
    return [*command, "--output-junit", os.environ["XML_OUTPUT_FILE"]]


def _run(folder: Path, options: Sequence[str], environment: dict[str, str], outputs: Path) -> None:
    with launching(folder, without=outputs) as launcher:
        call(test_command(folder, options), variables=without_test_protocol() | environment | launcher.variables)


def _name_scripts(tests: Sequence[ListedTest]) -> None:
    root = os.environ["CROSSRIG_ROOT"] + "/"
    for program in sorted({test.command[0] for test in tests if test.command}):
        if not (program.startswith(root) and is_elf(program)):
            print(f"{program} runs on this machine. Only the built programs that it starts run on the device.")


def target_labels(folder: Path, options: Sequence[str], environment: dict[str, str], outputs: Path) -> list[str]:
    """A project that gives no test one of its target's labels does not know of them, and so all its tests run."""
    if not (labels := os.environ.get("CROSSRIG_TARGET_LABELS")):
        return []
    config = options[options.index("-C") :][:2] if "-C" in options else []
    with launching(folder, without=outputs, wrapped=False) as lister:
        every = list_tests(folder, config, environment | lister.variables)
        labelled = list_tests(folder, [*config, "-L", labels], environment | lister.variables)
    if 0 < len(labelled) < len(every):
        print(f"{len(every) - len(labelled)} of {len(every)} tests are left out, as no label of theirs is {labels}.")
    return ["-L", labels] if labelled else []


def _is_declared(name: str, folder: Path) -> bool:
    """Only a hint that CTest has this test: its labels, for one, may leave it out."""
    declaration = re.compile(rb'add_test\(\s*(?:\[=*\[|")?%s[]"\s]' % re.escape(os.fsencode(name)))
    for parent, folders, names in os.walk(folder):
        folders[:] = [one for one in folders if one != "CMakeFiles" and not one.endswith(("-src", "-subbuild"))]
        scripts = (Path(parent, one) for one in names if one.endswith(("Testfile.cmake", "_tests.cmake")))
        if any(declaration.search(script.read_bytes()) for script in scripts):
            return True
    return False


def _choose(name: str, tests: Sequence[ListedTest], launcher: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """CTest's tests for a name, and their variables. It may be a GoogleTest case that CTest does not list."""
    if any(test.name == name for test in tests):
        return [name], {}
    whole = (test for test in tests if test.command and not any("gtest_filter" in word for word in test.command))
    cases = {test.name: list(_gtest_cases(test.command[0], launcher)) for test in whole}
    if not (having := [test for test, found in cases.items() if name in found]):
        no_such_test(name, [*(test.name for test in tests), *(case for found in cases.values() for case in found)])
    return having, {"GTEST_FILTER": name}


def _gtest_cases(program: str, launcher: Sequence[str]) -> Iterator[str]:
    """Only a program that has GoogleTest in it is asked, as another might run its tests."""
    if not is_elf(program):
        return
    with open(program, "rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(b"_ZN7testing8internal") < 0 and content.find(b"GTEST_OUTPUT") < 0:
            return
    listing = subprocess.run(
        [*launcher, program, "--gtest_list_tests"], capture_output=True, env=without_test_protocol()
    )
    suite = ""
    for indent, word in re.findall(r"^( *)(\S+)", os.fsdecode(listing.stdout), re.MULTILINE):
        if not indent:
            suite = word
        elif suite.endswith("."):
            yield suite + word


def _exactly(names: Sequence[str]) -> str:
    return "^(" + "|".join(re.sub(r"[][.*+?^$()|\\]", r"\\\g<0>", name) for name in names) + ")$"
