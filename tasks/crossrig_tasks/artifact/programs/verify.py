"""Compare a module's outputs with the reference, and write down what was shown."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crossrig_tasks.program_api.inputs import find_input, find_tensors


def compare(at: int, found: Any, wanted: Any, tolerance: float, against: str = "onnxruntime") -> None:
    """The tolerance is a share of the reference's largest magnitude, so it means the same at any scale."""
    if (found.shape, found.dtype) != (wanted.shape, wanted.dtype):
        sys.exit(
            f"Output {at} is {found.dtype}{list(found.shape)}, but {against} has {wanted.dtype}{list(wanted.shape)}."
        )
    allowed = tolerance * np.abs(wanted).max() if wanted.dtype.kind == "f" else 0
    differences = np.abs(found.astype(np.float64) - wanted)
    worst = np.unravel_index(differences.argmax(), differences.shape)  # A NaN counts as the largest.
    if not differences[worst] <= allowed:
        wrong = np.count_nonzero(~(differences <= allowed))
        sys.exit(
            f"Output {at} disagrees with {against} in {wrong} of {wanted.size} values.\n"
            f"At {[int(index) for index in worst]} it is {found[worst]:.6g} instead of {wanted[worst]:.6g}; "
            f"the largest difference allowed is {allowed:.2g}."
        )
    print(f"Output {at} is within {differences[worst]:.2g} of {against}; {allowed:.2g} is allowed.")


def name_photo(scores: Any, classes: Sequence[str], accepted: Sequence[str]) -> str:
    """ImageNet gives a class as a list of synonyms: "tabby, tabby cat"."""
    best = classes[int(scores.argmax())]
    synonyms = [name.strip() for name in best.split(",")]
    if not {name.casefold() for name in synonyms} & {name.casefold() for name in accepted}:
        sys.exit(f'The model sees "{best}" in the photo, which shows: {", ".join(accepted)}.')
    print(f'The model sees "{best}" in the photo.')
    return synonyms[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--name", required=True)
    parser.add_argument("--outputs", required=True)
    parser.add_argument("--reference", required=True)
    parser.add_argument("--tolerance", required=True, type=float)
    parser.add_argument("--against", required=True, help="where the reference came from")
    parser.add_argument("--shows", action="append")
    parser.add_argument("--claim", required=True, type=Path)
    arguments = parser.parse_args()
    found, wanted = (
        [np.load(path) for path in find_tensors(folder, "output")]
        for folder in (arguments.outputs, arguments.reference)
    )
    if len(found) != len(wanted):
        sys.exit(f"The module gave {len(found)} outputs, but {arguments.against} has {len(wanted)}.")
    for at, pair in enumerate(zip(found, wanted, strict=True)):
        compare(at, pair[0], pair[1], arguments.tolerance, arguments.against)
    claim = f"{arguments.name} agrees with {arguments.against}"
    if arguments.shows:
        classes = json.loads(find_input(f"{arguments.reference}/classes.json").read_bytes())
        claim += f' and sees "{name_photo(found[0][0], classes, arguments.shows)}" in the photo'
    arguments.claim.write_text(claim, "utf-8")


if __name__ == "__main__":
    main()
