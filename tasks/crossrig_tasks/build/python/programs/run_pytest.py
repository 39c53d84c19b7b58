"""Run the pytest of the first `python` on PATH, with as many workers as the task has CPUs."""

from __future__ import annotations

import json
import os
import shutil
import sys
from pathlib import Path

from crossrig_tasks.build.python.programs.bytecode import discard_stale_bytecode
from crossrig_tasks.program_api.launch.launcher import is_debugging, is_wrapped, wrapped_command
from crossrig_tasks.program_api.subprocesses import accept_shard, attempt, become, without_test_protocol
from crossrig_tasks.program_api.test_choice import chosen_test, no_such_test

_NO_TESTS = 5


def main(arguments: list[str], *, installed: bool = False) -> None:
    """If the package is `installed`, its folder stays off the path: the sources lack its compiled parts."""
    chosen = chosen_test()
    workers = 1 if "CROSSRIG_INTERACTIVE" in os.environ or chosen or is_wrapped() else int(os.environ["CROSSRIG_CPUS"])
    cache = os.environ["TMPDIR" if os.environ.pop("CROSSRIG_FORGETFUL", "") else "CROSSRIG_SCRATCH"]
    xdist_option = f"--numprocesses={workers if workers > 1 else 0}"
    options = [xdist_option, "-p", "crossrig_workers", "-o", f"cache_dir={cache}/pytest"]
    discard_stale_bytecode()
    index, shards = accept_shard()
    differ = Path(os.environ["TMPDIR"], "workers-differ")
    path = filter(None, [os.environ.get("PYTHONPATH"), os.path.join(os.environ["CROSSRIG_PROGRAM"], "plugins")])
    variables = {
        "PYTHONHASHSEED": "0",  # So that every worker and shard finds a set of strings in the same order.
        **without_test_protocol(),
        "PYTHONPATH": os.pathsep.join(path),
        "PYTEST_XDIST_AUTO_NUM_WORKERS": str(workers),
        "CROSSRIG_XDIST_OPTION": xdist_option,
        "CROSSRIG_WORKERS_DIFFER": str(differ),
    }
    if shards > 1:
        variables |= {"CROSSRIG_SHARD_INDEX": str(index), "CROSSRIG_SHARDS": str(shards)}
        options += ["-p", "crossrig_shards"]
    if "CROSSRIG_COVERAGE" in os.environ:
        options += ["-p", "crossrig_coverage"]
    names = Path(os.environ["TMPDIR"], "test-names.json")
    if chosen:
        variables |= {"CROSSRIG_CHOSEN_TEST": chosen, "CROSSRIG_TEST_NAMES": str(names)}
        options += ["-p", "crossrig_choice"]
    if report := os.environ.get("XML_OUTPUT_FILE"):
        if "CROSSRIG_TEST_RECORDS" in os.environ:
            alone = ["--numprocesses=0", *options[1:], "--no-header", *arguments]
            _run_incrementally(alone, variables | {"CROSSRIG_XDIST_OPTION": alone[0]}, report, installed=installed)
        options.append(f"--junitxml={report}")
    os.environ.clear()
    os.environ.update(variables)
    # A wrapper needs a program, where `pytest` is a script.
    script = ["python", shutil.which("pytest") or "pytest"] if is_wrapped() else ["pytest"]
    command = wrapped_command([*(script if installed else ["python", "-m", "pytest"]), *options, *arguments])
    if chosen and not is_debugging():
        status = attempt(command)
        if status == _NO_TESTS and names.exists():
            no_such_test(chosen, json.loads(names.read_bytes()))
        sys.exit(status)
    if workers > 1:
        status = attempt(command)
        if not (status and differ.exists()):
            sys.exit(status)
        print("xdist's workers collected different tests, so they run in one process instead.", flush=True)
        command[command.index(xdist_option)] = "--numprocesses=0"
    become(command)


def _run_incrementally(arguments: list[str], variables: dict[str, str], report: str, *, installed: bool) -> None:
    """Returns only if the suite must run whole."""
    from crossrig_tasks.build.python.programs.incremental_pytest import IncrementalRun, RunWhole

    try:
        sys.exit(IncrementalRun(arguments, variables, installed=installed).run(report))
    except RunWhole as reason:
        print(f"All the tests run, in one session: {reason}.", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
