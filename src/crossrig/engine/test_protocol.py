"""What a test is told through Bazel's variables, and what it says back through files."""

import math
import os
from pathlib import Path

from crossrig.files.removal import remove_path
from crossrig.model.task import Task

XML, SHARDED, PREMATURE, UNDECLARED = "written.xml", "sharded", "premature", "outputs"
REPORT = "junit.xml"


def folder_of(label: str) -> str:
    """Relative to the root."""
    package, _, task = label.removeprefix("//").rpartition(":")
    return os.path.join(".crossrig/tests", package, f"{task}.d")


def report_path(label: str) -> str:
    return f"{folder_of(label)}/{REPORT}"


def protocol_variables(task: Task) -> dict[str, str]:
    variables = {"TEST_TARGET": task.label, "TEST_WORKSPACE": "_main", "TZ": "UTC"}
    if task.timeout:
        variables["TEST_TIMEOUT"] = str(math.ceil(task.timeout))
    if task.shard:
        for prefix in ("TEST", "GTEST"):
            variables |= {f"{prefix}_SHARD_INDEX": str(task.shard[0]), f"{prefix}_TOTAL_SHARDS": str(task.shard[1])}
    return variables


def protocol_paths(task: Task) -> dict[str, str]:
    names = {"XML_OUTPUT_FILE": XML, "TEST_PREMATURE_EXIT_FILE": PREMATURE, "TEST_UNDECLARED_OUTPUTS_DIR": UNDECLARED}
    if task.shard:
        names |= {"TEST_SHARD_STATUS_FILE": SHARDED, "GTEST_SHARD_STATUS_FILE": SHARDED}
    return {variable: f"{folder_of(task.label)}/{name}" for variable, name in names.items()}


def clear(root: Path, task: Task) -> None:
    remove_path(root / folder_of(task.label))
    (root / folder_of(task.label) / UNDECLARED).mkdir(parents=True)


def violation(root: Path, task: Task) -> str | None:
    """Why a test that exited 0 has not passed."""
    folder = root / folder_of(task.label)
    if (folder / PREMATURE).exists():
        return "exited before it had finished: it left $TEST_PREMATURE_EXIT_FILE behind"
    if task.shard and not (folder / SHARDED).exists():
        return 'did not touch $TEST_SHARD_STATUS_FILE, so it does not support "shards" and ran every test'
    return None
