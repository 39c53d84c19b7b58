"""Run a training step on its device as often as the reference did. The state stays there, and never comes from JAX."""

import argparse
import os
from pathlib import Path
from typing import Any

import numpy as np

from crossrig_tasks.artifact.runtimes.iree.programs.run import (
    device_flags,
    input_files,
    parse_arguments,
    place,
    start_of,
)
from crossrig_tasks.program_api.inputs import find_input
from crossrig_tasks.program_api.iree_tools import DEVICE_TOOLS, require_success
from crossrig_tasks.program_api.transport.connect import connect_to_device
from crossrig_tasks.program_api.transport.connection import Connection


def perform(connection: Connection, arguments: argparse.Namespace) -> None:
    with np.load(find_input(f"{arguments.reference}/trace.npz")) as reference:
        names, steps = reference.files, len(reference["loss"])
    inputs = input_files(arguments.inputs)
    folder, start = place(connection, arguments.module, inputs), start_of(connection, arguments, DEVICE_TOOLS[0])
    flags = [*device_flags(connection.route, arguments), f"--module={arguments.module.name}", *arguments.flag]
    given, copy, printout = list(inputs), Path(os.environ["TMPDIR"], "tensor.npy"), Path(os.environ["TMPDIR"], "stdout")
    trace: dict[str, Any] = {name: [] for name in names}
    for step in range(1, steps + 1):
        results = [f"step-{step}-{at}.npy" for at in range(len(names))]
        files = [*(f"--input=@{name}" for name in given), *(f"--output=@{name}" for name in results)]
        status = connection.run([*start.command, *flags, *files], folder, start.variables, printout)
        require_success([f"At step {step}, the module"], status)
        for name, result in zip(names, results, strict=True):
            connection.fetch(f"{folder}/{result}", copy)
            trace[name].append(np.load(copy))
        given[: len(results) - 1] = results[:-1]
        print(f"[{step}/{steps}] loss {trace['loss'][-1]:.6f}", end="\r" if step < steps else "\n", flush=True)
    np.savez(arguments.outputs, **trace)


def main() -> None:
    with connect_to_device() as connection:
        perform(connection, parse_arguments(__doc__))


if __name__ == "__main__":
    main()
