"""Run a module on its device under iree-run-module, or time it under iree-benchmark-module."""

import argparse
import json
import os
import resource
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crossrig_tasks.programs import sampling
from crossrig_tasks.programs.inputs import find, lookup, tensors
from crossrig_tasks.programs.iree_tools import (
    DEVICE_TOOLS,
    TRACY_TOOLS,
    add_tools_arguments,
    announce,
    own_tool,
    require_success,
    tool,
)
from crossrig_tasks.programs.tracy import capturing
from crossrig_tasks.reach.forms import task_link
from crossrig_tasks.reach.heat import await_cool
from crossrig_tasks.reach.link import Link
from crossrig_tasks.reach.route import Route

_LOADER = "ld-linux-aarch64.so.1"


class Start(NamedTuple):
    """How a tool is started on the device."""

    command: list[str]
    runtime: dict[str, str]
    variables: dict[str, str] | None = None


def start_of(link: Link, arguments: argparse.Namespace, name: str) -> Start:
    if arguments.module.suffix == ".elf":
        return Start([f"./{arguments.module.name}"], {})
    if (own := link.route.iree_tools) and not arguments.trace:
        files = [*(Path(own, name) for name in DEVICE_TOOLS), *filter(Path.is_file, Path(own).glob("*.so*"))]
        folder = link.place("own-iree-tools", {path.name: path for path in files})
        return Start([f"{folder}/{name}"], {"iree-base-runtime": "the device's own"}, {"LD_LIBRARY_PATH": folder})
    if own := own_tool(name, arguments.tools):
        return Start([own], {"iree-base-runtime": arguments.tools_name})
    if not arguments.runtime:
        return Start([tool(name)], {"iree-base-runtime": version("iree-base-runtime")})
    noted = find(f"{arguments.runtime}/version")
    folder = link.place("iree-tools", {path.name: path for path in noted.parent.iterdir()})
    loader = [f"{folder}/{_LOADER}", "--library-path", folder] if noted.with_name(_LOADER).exists() else []
    return Start([*loader, f"{folder}/{name}"], {"iree-base-runtime": noted.read_text()})


def input_files(flags: Path) -> dict[str, Path]:
    paths = [line.removeprefix("--input=@") for line in flags.read_text("utf-8").splitlines()]
    if wide := next((path for path in paths if not lookup(path)), None):
        sys.exit(f"{os.path.basename(wide)} would hold integers beyond 32 bits, which this device does not have.")
    return {os.path.basename(path): find(path) for path in paths}


def place(link: Link, beside: Path, more: dict[str, Path]) -> str:
    """Named by its path, so that the run that verifies a module leaves it there for those that time it."""
    return link.place(os.path.relpath(beside.parent, os.environ["CROSSRIG_ROOT"]), {beside.name: beside, **more})


def device_flags(route: Route, arguments: argparse.Namespace) -> list[str]:
    driver, threads = route.facts.get(f"driver {arguments.driver}", arguments.driver), arguments.threads
    if not route.cores or driver != "local-task":
        return [f"--device={driver}", *([f"--task_topology_group_count={threads}"] if threads else [])]
    if threads and threads > len(route.cores):
        sys.exit(f"The run config has {threads} threads, but {route.name} is pinned to {len(route.cores)} cores.")
    # Its workers choose their own cores, whatever taskset said.
    return [f"--device={driver}", f"--task_topology_cpu_ids={','.join(map(str, route.cores[:threads]))}"]


def collect(link: Link, folder: str, references: Sequence[Path], into: Path, *, narrow: bool) -> None:
    into.mkdir()
    for reference in references:
        link.fetch(f"{folder}/{reference.name}", path := into / reference.name)
        if narrow and np.load(reference, mmap_mode="r").dtype == np.int64:
            np.save(path, np.load(path).astype(np.int64))


def perform(link: Link, arguments: argparse.Namespace) -> None:
    route, module, inputs = link.route, arguments.module, input_files(arguments.inputs)
    folder = place(link, module, inputs)
    name = TRACY_TOOLS[0] if arguments.trace else DEVICE_TOOLS[0 if arguments.outputs else 1]
    start = start_of(link, arguments, name)
    flags = [*device_flags(route, arguments), f"--module={module.name}", *(f"--input=@{name}" for name in inputs)]
    if weights := arguments.parameters:
        flags.append(f"--parameters=model={place(link, weights, {})}/{weights.name}")
    references = tensors(arguments.reference, "output") if arguments.outputs else []
    flags += [*arguments.flag, *(f"--output=@{path.name}" for path in references)]

    def run(variables: dict[str, str] | None, printout: Path | None) -> None:
        announce(command := [name if start.runtime else module.name, *flags])
        require_success(command, link.run([*start.command, *flags], folder, variables, printout))

    if arguments.outputs:
        run(start.variables, None)
        collect(link, folder, references, Path(arguments.outputs), narrow="i32" in arguments.inputs.name)
    elif arguments.trace:
        capture = own_tool(TRACY_TOOLS[1], arguments.tools) or tool(TRACY_TOOLS[1])
        with capturing(capture, arguments.trace) as variables:
            run(variables, None)
    else:
        await_cool(link)
        run(start.variables, printout := Path(os.environ["TMPDIR"], "stdout"))
        tools = json.loads(module.with_name("module.json").read_bytes())["tools"] | start.runtime
        whose_memory = resource.RUSAGE_CHILDREN if route.form == "local" else None
        sampling.report(json.loads(printout.read_bytes()), whose_memory, tools)


def parse_arguments(description: str | None) -> argparse.Namespace:
    parser = sampling.parser(description)
    parser.add_argument("--driver", required=True)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--inputs", required=True, type=find, help="a file of --input flags")
    parser.add_argument("--parameters", type=find)
    parser.add_argument("--flag", action="append", default=[])
    parser.add_argument("--runtime", help="a folder with the tools for the device")
    parser.add_argument("--trace", help="a Tracy capture to write")
    add_tools_arguments(parser)
    return parser.parse_args()


def main() -> None:
    with task_link() as link:
        perform(link, parse_arguments(__doc__))


if __name__ == "__main__":
    main()
