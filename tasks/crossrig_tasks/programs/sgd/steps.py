"""Run a training step on its device as often as the reference did. The state stays there, and never comes from JAX."""

import argparse
import os
from pathlib import Path
from typing import Any

import numpy as np

from crossrig_tasks.programs.inputs import find
from crossrig_tasks.programs.iree_run import device_flags, input_files, parse_arguments, place, start_of
from crossrig_tasks.programs.iree_tools import DEVICE_TOOLS, require_success
from crossrig_tasks.reach.forms import task_link
from crossrig_tasks.reach.link import Link


def perform(link: Link, arguments: argparse.Namespace) -> None:
    with np.load(find(f"{arguments.reference}/trace.npz")) as reference:
        names, steps = reference.files, len(reference["loss"])
    inputs = input_files(arguments.inputs)
    folder, start = place(link, arguments.module, inputs), start_of(link, arguments, DEVICE_TOOLS[0])
    flags = [*device_flags(link.route, arguments), f"--module={arguments.module.name}", *arguments.flag]
    given, copy, printout = list(inputs), Path(os.environ["TMPDIR"], "tensor.npy"), Path(os.environ["TMPDIR"], "stdout")
    trace: dict[str, Any] = {name: [] for name in names}
    for step in range(1, steps + 1):
        results = [f"step-{step}-{at}.npy" for at in range(len(names))]
        files = [*(f"--input=@{name}" for name in given), *(f"--output=@{name}" for name in results)]
        status = link.run([*start.command, *flags, *files], folder, start.variables, printout)
        require_success([f"At step {step}, the module"], status)
        for name, result in zip(names, results, strict=True):
            link.fetch(f"{folder}/{result}", copy)
            trace[name].append(np.load(copy))
        given[: len(results) - 1] = results[:-1]
        print(f"[{step}/{steps}] loss {trace['loss'][-1]:.6f}", end="\r" if step < steps else "\n", flush=True)
    np.savez(arguments.outputs, **trace)


def main() -> None:
    with task_link() as link:
        perform(link, parse_arguments(__doc__))


if __name__ == "__main__":
    main()
