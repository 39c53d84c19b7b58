"""Run a module on its device under iree-run-module, or time it under iree-benchmark-module."""

import argparse
import json
import os
import resource
import sys
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from crossrig_tasks.artifact.runtimes.iree.programs.dispatch_times import report_dispatches
from crossrig_tasks.artifact.runtimes.iree.programs.latencies import single_inferences
from crossrig_tasks.artifact.runtimes.iree.programs.tracy import capturing
from crossrig_tasks.program_api.inputs import find_input, find_tensors, lookup_input
from crossrig_tasks.program_api.iree_tools import (
    DEVICE_TOOLS,
    TRACY_TOOLS,
    add_tools_arguments,
    announce,
    own_tool,
    require_success,
    tool,
)
from crossrig_tasks.program_api.measuring.usage import DUET
from crossrig_tasks.program_api.sampling import report_sample, sample_parser
from crossrig_tasks.program_api.transport.connect import connect_to_device
from crossrig_tasks.program_api.transport.connection import Connection
from crossrig_tasks.program_api.transport.cooling import wait_until_cool
from crossrig_tasks.program_api.transport.route import Route

_LOADER = "ld-linux-aarch64.so.1"


class Start(NamedTuple):
    """How a tool is started on the device."""

    command: list[str]
    runtime: dict[str, str]
    variables: dict[str, str] | None = None


def start_of(connection: Connection, arguments: argparse.Namespace, name: str) -> Start:
    if arguments.module.suffix == ".elf":
        return Start([f"./{arguments.module.name}"], {})
    if (own := connection.route.iree_tools) and not arguments.trace:
        files = [*(Path(own, name) for name in DEVICE_TOOLS), *filter(Path.is_file, Path(own).glob("*.so*"))]
        folder = connection.place("own-iree-tools", {path.name: path for path in files})
        return Start([f"{folder}/{name}"], {"iree-base-runtime": "the device's own"}, {"LD_LIBRARY_PATH": folder})
    if own := own_tool(name, arguments.tools):
        return Start([own], {"iree-base-runtime": arguments.tools_name})
    if not arguments.runtime:
        return Start([tool(name)], {"iree-base-runtime": version("iree-base-runtime")})
    noted = find_input(f"{arguments.runtime}/version")
    folder = connection.place("iree-tools", {path.name: path for path in noted.parent.iterdir()})
    loader = [f"{folder}/{_LOADER}", "--library-path", folder] if noted.with_name(_LOADER).exists() else []
    return Start([*loader, f"{folder}/{name}"], {"iree-base-runtime": noted.read_text()})


def input_files(flags: Path) -> dict[str, Path]:
    paths = [line.removeprefix("--input=@") for line in flags.read_text("utf-8").splitlines()]
    if wide := next((path for path in paths if not lookup_input(path)), None):
        sys.exit(f"{os.path.basename(wide)} would hold integers beyond 32 bits, which this device does not have.")
    return {os.path.basename(path): find_input(path) for path in paths}


def place(connection: Connection, beside: Path, more: dict[str, Path]) -> str:
    """Named by its path, so that the run that verifies a module leaves it there for those that time it."""
    return connection.place(os.path.relpath(beside.parent, os.environ["CROSSRIG_ROOT"]), {beside.name: beside, **more})


def device_flags(route: Route, arguments: argparse.Namespace) -> list[str]:
    driver, threads = route.facts.get(f"driver {arguments.driver}", arguments.driver), arguments.threads
    if not route.cores or driver != "local-task":
        return [f"--device={driver}", *([f"--task_topology_group_count={threads}"] if threads else [])]
    if threads and threads > len(route.cores):
        sys.exit(f"The run config has {threads} threads, but {route.name} is pinned to {len(route.cores)} cores.")
    # Its workers choose their own cores, whatever taskset said.
    return [f"--device={driver}", f"--task_topology_cpu_ids={','.join(map(str, route.cores[:threads]))}"]


def collect(connection: Connection, folder: str, references: Sequence[Path], into: Path, *, narrow: bool) -> None:
    import numpy as np  # Not in a run that is timed: its threads spin as it loads, and count as the benchmark's.

    into.mkdir()
    for reference in references:
        connection.fetch(f"{folder}/{reference.name}", path := into / reference.name)
        if narrow and np.load(reference, mmap_mode="r").dtype == np.int64:
            np.save(path, np.load(path).astype(np.int64))


def perform(connection: Connection, arguments: argparse.Namespace) -> None:
    route, module, inputs = connection.route, arguments.module, input_files(arguments.inputs)
    folder = place(connection, module, inputs)
    name = TRACY_TOOLS[0] if arguments.trace else DEVICE_TOOLS[0 if arguments.outputs else 1]
    start = start_of(connection, arguments, name)
    flags = [*device_flags(route, arguments), f"--module={module.name}", *(f"--input=@{name}" for name in inputs)]
    if weights := arguments.parameters:
        flags.append(f"--parameters=model={place(connection, weights, {})}/{weights.name}")
    references = find_tensors(arguments.reference, "output") if arguments.outputs else []
    flags += [*arguments.flag, *(f"--output=@{path.name}" for path in references)]
    flags += ["--dispatch_statistics=true"] * arguments.profile

    def run(variables: dict[str, str] | None, printout: Path | None, more: Sequence[str] = ()) -> None:
        announce(command := [name if start.runtime else module.name, *flags, *more])
        require_success(command, connection.run([*start.command, *flags, *more], folder, variables, printout))

    if arguments.outputs:
        run(start.variables, None)
        collect(connection, folder, references, Path(arguments.outputs), narrow="i32" in arguments.inputs.name)
    elif arguments.trace:
        capture = own_tool(TRACY_TOOLS[1], arguments.tools) or tool(TRACY_TOOLS[1])
        with capturing(capture, arguments.trace) as variables:
            run(variables, None)
    else:
        wait_until_cool(connection)
        run(start.variables, printout := Path(os.environ["TMPDIR"], "stdout"))
        sample = json.loads(printout.read_bytes())
        if arguments.profile:
            sample["benchmarks"] = report_dispatches(sample["benchmarks"], arguments.dispatches)
        elif arguments.inferences and start.runtime and DUET not in os.environ:
            singles = single_inferences(partial(run, start.variables), arguments.inferences, route.transport == "local")
            sample.setdefault("context", {})["inference"] = singles
        tools = json.loads(module.with_name("module.json").read_bytes())["tools"] | start.runtime
        whose_memory = resource.RUSAGE_CHILDREN if route.transport == "local" else None
        report_sample(sample, whose_memory, tools)


def parse_arguments(description: str | None) -> argparse.Namespace:
    parser = sample_parser(description)
    parser.add_argument("--driver", required=True)
    parser.add_argument("--inputs", required=True, type=find_input, help="a file of --input flags")
    parser.add_argument("--parameters", type=find_input)
    parser.add_argument("--flag", action="append", default=[])
    parser.add_argument("--runtime", help="a folder with the tools for the device")
    parser.add_argument("--trace", help="a Tracy capture to write")
    parser.add_argument("--profile", action="store_true", help="also report each dispatch's time")
    parser.add_argument("--dispatches", type=find_input, help="a file that says what each dispatch computes")
    add_tools_arguments(parser)
    return parser.parse_args()


def main() -> None:
    with connect_to_device() as connection:
        perform(connection, parse_arguments(__doc__))


if __name__ == "__main__":
    main()
