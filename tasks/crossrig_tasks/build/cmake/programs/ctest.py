"""Listing a build tree's tests, and running them."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from crossrig_tasks.program_api.subprocesses import accept_shard, call, without_test_protocol


class ListedTest(NamedTuple):
    name: str
    command: list[str]
    """Empty if CTest cannot find its program."""
    disabled: bool


def list_tests(folder: Path, options: Sequence[str], environment: dict[str, str]) -> list[ListedTest]:
    """Empty if CTest fails. It will then fail to run them too, and say why."""
    command = ["ctest", "--test-dir", str(folder), *options, "--show-only=json-v1"]
    done = subprocess.run(command, capture_output=True, env=without_test_protocol() | environment)
    # A project's scripts may print before it, and so does --verbose.
    text = os.fsdecode(done.stdout)
    if done.returncode or (start := f"\n{text}".rfind("\n{\n")) < 0:
        return []
    return [
        ListedTest(test["name"], test.get("command", []), {"name": "DISABLED", "value": True} in test["properties"])
        for test in ({"properties": [], **test} for test in json.JSONDecoder().raw_decode(text, start)[0]["tests"])
    ]


def run_tests(folder: Path, options: Sequence[str], environment: dict[str, str]) -> None:
    command = ["ctest", "--test-dir", str(folder), *options]
    index, shards = accept_shard()
    if shards > 1:
        if 0 < (count := len(list_tests(folder, options, environment))) <= index:
            print(f"There are only {count} tests, so this shard has none.")
            Path(os.environ["XML_OUTPUT_FILE"]).write_text("<testsuite/>")
            return
        command += ["-I", f"{index + 1},,{shards}"]
    command += ["--parallel", os.environ["CROSSRIG_CPUS"], "--output-on-failure", "--no-tests=error"]
    call([*command, "--output-junit", os.environ["XML_OUTPUT_FILE"]], variables=without_test_protocol() | environment)
