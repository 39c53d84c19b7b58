"""Choosing a Meson project's tests, and running them."""

from __future__ import annotations

import argparse
import fnmatch
import json
import os
import subprocess
import sys
import xml.etree.ElementTree as ET
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crossrig_tasks.program_api.launch.launcher import emulator_of, is_wrapped, launching
from crossrig_tasks.program_api.subprocesses import accept_shard, attempt
from crossrig_tasks.program_api.test_choice import chosen_test, no_such_test, skip
from crossrig_tasks.program_api.transport.route import given_route

_EMULATED_SLOWDOWN = 10
_FAILURES = ("TIMEOUT", "UNEXPECTEDPASS", "INTERRUPT")


def run_tests(tree: Path, arguments: argparse.Namespace, passed: Sequence[str], variables: Mapping[str, str]) -> int:
    report, logs = Path(os.environ["XML_OUTPUT_FILE"]), tree / "meson-logs"
    if (selection := _selection(tree, arguments, variables)) is None:
        print("This shard has no tests.")
        report.write_text("<testsuite/>")
        return 0
    command = ["meson", "test", "-C", str(tree), "--no-rebuild", "--print-errorlogs"]
    if is_wrapped():  # What the wrapper prints is the point.
        command += ["--verbose", "--timeout-multiplier=0", "--num-processes=1"]
    else:
        command += [f"--num-processes={os.environ['CROSSRIG_CPUS']}"]
        command += [f"--timeout-multiplier={_EMULATED_SLOWDOWN}"] if emulator_of(given_route()) else []
    for path in logs.glob("testlog*"):
        path.unlink()
    with launching(tree, without=arguments.outputs) as launcher:
        status = attempt([*command, *arguments.test, *selection, *passed], {**variables, **launcher.variables})
    if written := next(logs.glob("testlog*.junit.xml"), None):  # A test setup adds its name.
        _mended(written, written.with_name(written.name.replace(".junit.xml", ".json"))).write(report, "utf-8")
    elif not status:
        report.write_text("<testsuite/>")
    return status


def _selection(tree: Path, arguments: argparse.Namespace, variables: Mapping[str, str]) -> list[str] | None:
    """Arguments for `meson test`. None for a shard that has no tests."""
    (index, shards), name = accept_shard(), chosen_test()
    listing = subprocess.run(["meson", "introspect", "--tests", str(tree)], stdout=subprocess.PIPE, env=variables)
    if listing.returncode:
        sys.exit(listing.returncode)
    if not (everything := json.loads(listing.stdout)):
        skip("has no tests, as it is configured")
    excluded = {suite for test in everything for suite in _suites(test, arguments.exclude_label)}
    is_unused = arguments.target_labels_are_optional and not any(_suites(t, arguments.target_label) for t in everything)
    wanted = list(filter(None, [None if is_unused else arguments.target_label, arguments.include_label]))
    tests = [test for test in everything if excluded.isdisjoint(test["suite"])]
    tests = [test for test in tests if all(_suites(test, labels) for labels in wanted)]
    if not tests:
        sys.exit("No test is in a suite that this task and its target select.")
    options = [f"--no-suite={suite}" for suite in sorted(excluded)]
    options += sorted(
        {f"--suite={suite}" for test in tests for labels in wanted[-1:] for suite in _suites(test, labels)}
    )
    names = list(dict.fromkeys(test["name"] for test in tests))
    if name:
        names = [name] if name in names else no_such_test(name, names)
    elif shards == 1 and len(wanted) < 2:
        return options
    # After a colon, which follows a project's name, even a name that starts with a dash is not an option.
    return [*options, *(f":{one}" for one in names[index::shards])] if names[index::shards] else None


def _suites(test: Mapping[str, Any], labels: Sequence[str]) -> list[str]:
    """Those of its suites that match. Meson names them `project:suite`."""
    named = (suite for suite in test["suite"] if ":" in suite)
    return [suite for suite in named if any(fnmatch.fnmatchcase(suite.partition(":")[2], label) for label in labels)]


def _mended(junit: Path, log: Path) -> ET.ElementTree[ET.Element]:
    """Older versions of Meson report a timeout, and an unexpected pass, as a pass."""
    results = map(json.loads, log.read_bytes().splitlines())
    failed = [result for result in results if result["result"] in _FAILURES]
    report = ET.parse(junit)
    for case in report.iter("testcase"):
        name = case.get("name", "")
        found = (one["result"] for one in failed if one["name"] == name or one["name"].endswith(f" / {name}"))
        if (result := next(found, None)) and not {"failure", "error"}.intersection(child.tag for child in case):
            ET.SubElement(case, "failure", message=result)
    return report
