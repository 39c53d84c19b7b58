"""Run `bazel build` or `bazel test`, and gather the files that its build events name."""

from __future__ import annotations

import argparse
import filecmp
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from crossrig_tasks.program_api.launch.launcher import is_debugging
from crossrig_tasks.program_api.portability import native_flag, report_cpu_use
from crossrig_tasks.program_api.subprocesses import attempt, missing, without_test_protocol
from crossrig_tasks.program_api.test_choice import chosen_test

_NO_TESTS = 4


def built_files(events: list[dict[str, Any]]) -> Iterator[dict[str, str]]:
    sets = {event["id"]["namedSet"]["id"]: event["namedSetOfFiles"] for event in events if "namedSetOfFiles" in event}
    groups = (group for event in events for group in event.get("completed", {}).get("outputGroup", []))
    pending = [found["id"] for group in groups for found in group.get("fileSets", [])]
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
            if file["name"] == "test.xml":
                try:
                    merged.append(ET.parse(_path(file)).getroot())
                except ET.ParseError as error:
                    print(f"crossrig warning: the tests in {_path(file)} are not counted: {error}.")
    ET.ElementTree(merged).write(destination, "utf-8")


def copy_outputs(events: list[dict[str, Any]], outputs: Path) -> None:
    """Each goes where it lies beneath bazel-bin."""
    copied: dict[Path, str] = {}
    for file in built_files(events):
        # Another repository's files are beside the workspace's, under --experimental_sibling_repository_layout.
        copy = outputs / re.sub(r"^\.\./", "external/", file["name"])
        source = file.get("symlinkTargetPath") or _path(file)
        if copy in copied:
            if copied[copy] != source and not (os.path.isfile(source) and filecmp.cmp(source, copy, shallow=False)):
                print(
                    f"crossrig warning: {file['name']} was built in several configurations, and {source} is left out."
                )
            continue
        copied[copy] = source
        copy.parent.mkdir(parents=True, exist_ok=True)
        if "symlinkTargetPath" in file:
            copy.symlink_to(source)
        elif os.path.isdir(source):
            shutil.copytree(source, copy, dirs_exist_ok=True)
        else:
            shutil.copy(source, copy)


def _path(file: dict[str, str]) -> str:
    uri = urlsplit(file.get("uri", ""))
    if uri.scheme != "file" or not os.path.exists(path := unquote(uri.path)):
        sys.exit(f"Bazel has left no copy of {file['name']} on this machine. Its build events give {uri.geturl()}.")
    return path


def startup_command(workspace: Path, own_flags: list[str]) -> list[str]:
    root = os.environ["BAZEL_OUTPUT_ROOT"]
    base = hashlib.md5(os.fsencode(workspace.resolve()), usedforsecurity=False).hexdigest()  # As Bazel names it.
    # No server, which would be ended with the task anyway.
    command = ["bazel", "--batch", f"--output_base={root}/{base}"]
    # Its log, which stays in the cache folder, would hold every variable's value.
    command.append(f"--host_jvm_args=-Djava.util.logging.config.file={os.devnull}")
    # In a file, so that a launcher can overrule it: conda's Bazel works only where conda has unpacked it.
    if not any(flag.startswith("--bazelrc") for flag in own_flags):  # Bazel 4 takes only one.
        settings = Path(os.environ["TMPDIR"], "bazelrc")
        settings.write_text(f"startup {shlex.quote(f'--output_user_root={root}')}\n")
        command.append(f"--bazelrc={settings}")
    return [*command, *own_flags]


def would_start_a_lock_file(bazel: list[str], workspace: Path, variables: dict[str, str]) -> bool:
    """A new file among the task's inputs would keep its result out of the cache."""
    if not (workspace / "MODULE.bazel").exists() or (workspace / "MODULE.bazel.lock").exists():
        return False
    if not any(workspace.glob("WORKSPACE*")):
        return True
    # This may be a Bazel from before modules. Distributions' builds do not tell their versions.
    return b"--lockfile_mode" in subprocess.run([*bazel, "help", "build"], env=variables, capture_output=True).stdout


def _test_flags() -> list[str]:
    if is_debugging():
        sys.exit("Bazel gives a test no terminal. Use `bazel run --run_under=gdb` in `crossrig shell`.")
    flags = [f"--test_filter={name}"] if (name := chosen_test()) else []
    if under := os.environ.get("CROSSRIG_UNDER"):
        return [*flags, f"--run_under={under}", "--test_output=all"]
    return [*flags, "--test_output=errors"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["build", "test"])
    parser.add_argument("--workspace", type=Path, required=True)
    parser.add_argument("--outputs", type=Path)
    for name in ("startup", "flag", "pattern"):
        parser.add_argument(f"--{name}", action="append", default=[])
    end = sys.argv.index("--")
    arguments, passed = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1 :]
    if not shutil.which("bazel"):
        missing("bazel")
    # With TEST_TMPDIR, Bazel would take itself for the subject of a test.
    variables = {name: value for name, value in without_test_protocol().items() if name != "TEST_TMPDIR"}
    bazel, log = startup_command(arguments.workspace, arguments.startup), Path(os.environ["TMPDIR"], "events.json")
    # Nothing is written among the sources.
    flags = ["--experimental_convenience_symlinks=ignore", f"--jobs={os.environ['CROSSRIG_CPUS']}", "--curses=no"]
    flags += ["--lockfile_mode=off"] if would_start_a_lock_file(bazel, arguments.workspace, variables) else []
    flags += _test_flags() if arguments.action == "test" else []
    flags += [*arguments.flag, *passed]
    # With a remote cache, events would name bytestream:// addresses, and the files might never be downloaded.
    flags += [f"--build_event_json_file={log}", "--nobuild_event_json_file_path_conversion"]
    flags += ["--remote_download_outputs=toplevel"] if arguments.outputs or arguments.action == "test" else []
    status = attempt([*bazel, arguments.action, *flags, "--", *arguments.pattern], variables)
    # A Bazel that was killed may have left half a line.
    events = [json.loads(line) for line in log.read_bytes().split(b"\n")[:-1]] if log.exists() else []
    if arguments.action == "test":
        merge_reports(events, os.environ["XML_OUTPUT_FILE"])
        if status == _NO_TESTS:
            print("The patterns and the target's labels select no tests.", file=sys.stderr)
    elif not status:
        options = (word for event in events for word in event.get("optionsParsed", {}).get("cmdLine", []))
        report_cpu_use(f"{flag} is in Bazel's options" for flag in map(native_flag, map(os.fsencode, options)) if flag)
        if arguments.outputs:
            copy_outputs(events, arguments.outputs)
    sys.exit(status)


if __name__ == "__main__":
    main()
