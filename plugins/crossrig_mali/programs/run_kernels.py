"""Have the launcher run the cases on this task's device: to check them against NumPy, or to time them."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crossrig_mali.fusion_rule import Pair, obstacles
from crossrig_mali.programs.convolution import Case, read_cases, unpack_result
from crossrig_mali.programs.make_cases import RANDOM, TIMED
from crossrig_tasks.program_api import (
    GPU_NAME,
    Connection,
    connect_to_device,
    find_input,
    require_success,
    wait_until_cool,
)

FORMS = ("fused", "separate")
_TOLERANCES = {np.float32: 1e-5, np.float16: 4e-3}
"""As a share of the largest result. A GPU may round toward zero when it writes a half image, and does so twice."""


def launch(connection: Connection, launcher: Path, cases: Path, lists: Sequence[str], *arguments: str) -> Path:
    """Returns a file with what it printed."""
    files = {path.name: path for path in cases.iterdir() if path.suffix != ".npy"}
    files |= {"launcher": launcher, "kernels.cl": Path(os.environ["CROSSRIG_PROGRAM"], "kernels.cl")}
    folder, printout = connection.place("mali-fusion", files), Path(os.environ["TMPDIR"], "stdout")
    if arguments:
        wait_until_cool(connection)
    # On this machine nothing but PoCL may answer, or a real GPU's times would be filed under that name.
    platform = [] if connection.route.remote else ["--platform=Portable Computing Language"]
    require_success(
        ["The launcher"], connection.run(["./launcher", *platform, *arguments, *lists], folder, stdout=printout)
    )
    return printout


def check(cases: Sequence[Case], results: bytes, folder: Path) -> None:
    """`results` holds each case's two, one after another."""
    at, failures = 0, []
    for case in cases:
        wanted = np.load(folder / f"{case.file}.npy")
        size = case.out_height * case.out_width * -(-case.outputs // 4) * 4 * np.dtype(case.dtype).itemsize
        allowed = _TOLERANCES[case.dtype] * max(1.0, np.abs(wanted).max())
        for form in FORMS:
            difference, at = np.abs(unpack_result(case, results[at : at + size]) - wanted).max(), at + size
            if not difference <= allowed:
                failures.append(
                    f"{form} differs from NumPy by {difference:.2g}, where {allowed:.2g} is allowed: {case!r}"
                )
    if failures:
        sys.exit("\n".join([*failures[:5], f"{len(failures)} of {len(FORMS) * len(cases)} results are wrong."]))


def prediction(case: Case, gpu: str) -> tuple[str, str]:
    pair = Pair(case.channels, case.outputs, (case.kernel_y, case.kernel_x), bool(case.image), bool(case.half))
    reasons = obstacles(gpu, pair)
    return f"{case.name}/{FORMS[bool(reasons)]}", "; ".join(reasons) or f"the rule allows it on {gpu}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launcher", required=True, type=find_input)
    parser.add_argument("--cases", required=True)
    parser.add_argument("--claim", type=Path, help="check, and write this")
    parser.add_argument("--gpu", help="whose rule to show where there is no real one")
    parser.add_argument("--repetitions")
    parser.add_argument("--min-time")
    arguments = parser.parse_args()
    folder = find_input(f"{arguments.cases}/{TIMED}").parent
    lists = [RANDOM, TIMED] if arguments.claim else [TIMED]
    cases = [case for name in lists for case in read_cases((folder / name).read_text())]
    with connect_to_device() as connection:
        if arguments.claim:
            check(cases, launch(connection, arguments.launcher, folder, lists).read_bytes(), folder)
            print(claim := f"both forms agree with NumPy in {len(cases)} cases")
            arguments.claim.write_text(claim)
            return
        timing = (f"--repetitions={arguments.repetitions}", f"--min-time={arguments.min_time}")
        sample: dict[str, Any] = json.loads(launch(connection, arguments.launcher, folder, lists, *timing).read_bytes())
        gpu = connection.route.facts.get(GPU_NAME, arguments.gpu)
    sample["context"]["predictions"] = dict(prediction(case, gpu) for case in cases)
    json.dump(sample, sys.stdout)


if __name__ == "__main__":
    main()
