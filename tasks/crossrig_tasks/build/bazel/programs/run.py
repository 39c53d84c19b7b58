"""Run `bazel build` or `bazel test`, and gather the files that its build events name."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import sys
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from crossrig_tasks.program_api.subprocesses import attempt, without_test_protocol

_NO_TESTS = 4


def built_files(events: list[dict[str, Any]]) -> Iterator[dict[str, str]]:
    sets = {event["id"]["namedSet"]["id"]: event["namedSetOfFiles"] for event in events if "namedSetOfFiles" in event}
    groups = (group for event in events for group in event.get("completed", {}).get("outputGroup", []))
    pending = [found["id"] for group in groups for found in group["fileSets"]]
    while pending:
        files = sets.pop(pending.pop(), {})
        pending += [found["id"] for found in files.get("fileSets", [])]
        yield from files.get("files", [])


def merge_reports(events: list[dict[str, Any]], destination: str) -> None:
    merged = ET.Element("testsuites")
    # Of a test that Bazel itself retried, the last attempt counts.
    results = [(event["id"]["testResult"], event["testResult"]) for event in events if "testResult" in event]
    results.sort(key=lambda pair: pair[0].get("attempt", 0))
    for result in {(id_["label"], id_.get("run"), id_.get("shard")): result for id_, result in results}.values():
        for file in result.get("testActionOutput", []):
            if file["name"] == "test.xml" and file["uri"].startswith("file:"):
                merged.append(ET.parse(_path(file)).getroot())
    ET.ElementTree(merged).write(destination, "utf-8")


def _path(file: dict[str, str]) -> str:
    return unquote(urlsplit(file["uri"]).path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["build", "test"])
    parser.add_argument("--outputs", type=Path)
    for name in ("startup", "flag", "pattern"):
        parser.add_argument(f"--{name}", action="append", default=[])
    end = sys.argv.index("--")
    arguments, passed = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    log = Path(os.environ["TMPDIR"], "events.json")
    # No server, which would be ended with the task anyway, and nothing written among the sources.
    command = ["bazel", "--batch", f"--output_user_root={os.environ['BAZEL_OUTPUT_ROOT']}", *arguments.startup]
    # Its log, which stays in the cache folder, would hold every variable's value.
    command.append(f"--host_jvm_args=-Djava.util.logging.config.file={os.devnull}")
    command += [arguments.action, "--experimental_convenience_symlinks=ignore", f"--build_event_json_file={log}"]
    command += [f"--jobs={os.environ['CROSSRIG_CPUS']}", "--curses=no"]
    command += ["--test_output=errors"] if arguments.action == "test" else []
    # With TEST_TMPDIR, Bazel would take itself for the subject of a test.
    variables = {name: value for name, value in without_test_protocol().items() if name != "TEST_TMPDIR"}
    status = attempt([*command, *arguments.flag, *passed, "--", *arguments.pattern], variables)
    events = [json.loads(line) for line in log.read_bytes().splitlines()] if log.exists() else []
    if arguments.action == "test":
        merge_reports(events, os.environ["XML_OUTPUT_FILE"])
        if status == _NO_TESTS:
            print("The patterns and the target's labels select no tests.", file=sys.stderr)
    elif arguments.outputs and not status:
        for file in built_files(events):
            copy = arguments.outputs / file["name"]
            copy.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if os.path.isdir(_path(file)) else shutil.copy)(_path(file), copy)
    sys.exit(status)


if __name__ == "__main__":
    main()
