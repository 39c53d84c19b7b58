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
from crossrig_tasks.programs.inputs import find, tensors
from crossrig_tasks.programs.iree_tools import DEVICE_TOOLS, announce, require_success, tool
from crossrig_tasks.reach.forms import task_link
from crossrig_tasks.reach.heat import await_cool
from crossrig_tasks.reach.link import Link

_LOADER = "ld-linux-aarch64.so.1"


class Start(NamedTuple):
    """How a tool is started on the device."""

    command: list[str]
    runtime: dict[str, str]
    variables: dict[str, str] | None = None


def start_of(link: Link, arguments: argparse.Namespace, name: str) -> Start:
    if arguments.module.suffix == ".elf":
        return Start([f"./{arguments.module.name}"], {})
    if own := link.route.iree_tools:
        files = [*(Path(own, name) for name in DEVICE_TOOLS), *filter(Path.is_file, Path(own).glob("*.so*"))]
        folder = link.place("own-iree-tools", {path.name: path for path in files})
        return Start([f"{folder}/{name}"], {"iree-base-runtime": "the device's own"}, {"LD_LIBRARY_PATH": folder})
    if not arguments.runtime:
        return Start([tool(name)], {"iree-base-runtime": version("iree-base-runtime")})
    noted = find(f"{arguments.runtime}/version")
    folder = link.place("iree-tools", {path.name: path for path in noted.parent.iterdir()})
    loader = [f"{folder}/{_LOADER}", "--library-path", folder] if noted.with_name(_LOADER).exists() else []
    return Start([*loader, f"{folder}/{name}"], {"iree-base-runtime": noted.read_text()})


def narrowed(path: Path) -> Path:
    values = np.load(path)
    if values.dtype != np.int64:
        return path
    if (values != values.astype(np.int32)).any():
        sys.exit(f"{path.name} holds integers beyond 32 bits, which this device does not have.")
    np.save(copy := Path(os.environ["TMPDIR"], path.name), values.astype(np.int32))
    return copy


def collect(link: Link, folder: str, references: Sequence[Path], into: Path, *, narrow: bool) -> None:
    into.mkdir()
    for reference in references:
        link.fetch(f"{folder}/{reference.name}", path := into / reference.name)
        if narrow and np.load(reference, mmap_mode="r").dtype == np.int64:
            np.save(path, np.load(path).astype(np.int64))


def perform(link: Link, arguments: argparse.Namespace) -> None:
    route, module = link.route, arguments.module
    inputs = {path.name: narrowed(path) if arguments.narrow else path for path in tensors(arguments.reference, "input")}
    # Named by its path, so that the run that verifies it leaves it there for those that time it.
    folder = link.place(os.path.relpath(module.parent, os.environ["CROSSRIG_ROOT"]), {module.name: module, **inputs})
    name = DEVICE_TOOLS[0 if arguments.outputs else 1]
    start = start_of(link, arguments, name)
    driver = route.facts.get(f"driver {arguments.driver}", arguments.driver)
    flags = [
        f"--device={driver}",
        f"--module={module.name}",
        "--function=main",
        *(f"--input=@{name}" for name in inputs),
    ]
    if route.cores and driver == "local-task":  # Its workers choose their own cores, whatever taskset said.
        flags.append(f"--task_topology_cpu_ids={','.join(map(str, route.cores))}")
    references, printout = tensors(arguments.reference, "output"), Path(os.environ["TMPDIR"], "stdout")
    if arguments.outputs:
        flags += [f"--output=@{path.name}" for path in references]
    else:
        flags += ["--benchmark_format=json", f"--benchmark_repetitions={arguments.repetitions}"]
        flags += [f"--benchmark_min_time={arguments.min_time}s", f"--benchmark_min_warmup_time={arguments.min_time}"]
        await_cool(link)
    command = [name if start.runtime else module.name, *flags]
    announce(command)
    require_success(
        command, link.run([*start.command, *flags], folder, start.variables, None if arguments.outputs else printout)
    )
    if arguments.outputs:
        collect(link, folder, references, Path(arguments.outputs), narrow=arguments.narrow)
        return
    tools = json.loads(module.with_name("module.json").read_bytes())["tools"] | start.runtime
    whose_memory = resource.RUSAGE_CHILDREN if route.form == "local" else None
    sampling.report(json.loads(printout.read_bytes()), whose_memory, tools)


def main() -> None:
    parser = sampling.parser(__doc__)
    parser.add_argument("--driver", required=True)
    parser.add_argument("--narrow", action="store_true", help="the module takes and gives 32-bit integers")
    parser.add_argument("--runtime", help="a folder with the tools for the device")
    with task_link() as link:
        perform(link, parser.parse_args())


if __name__ == "__main__":
    main()
