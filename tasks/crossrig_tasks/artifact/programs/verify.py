"""Compare a module's outputs with the expected ones, and write down what was shown."""

import argparse
import json
import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from crossrig_tasks.artifact.programs import accuracy
from crossrig_tasks.artifact.programs.accuracy import Pair
from crossrig_tasks.program_api.importing import SIGNATURE, Tensor, read_signature
from crossrig_tasks.program_api.inputs import find_tensors, input_sets, lookup_input

_MAXIMA = ("tolerance", "max_error")
_IF_REDUCED = 'If the model is quantised or in fp16, name its fp32 original as "reference", or set "min_cosine".'


class Inference(NamedTuple):
    outputs: list[Pair]
    """As real numbers, even if the model gives them quantised."""
    attention_mask: Any | None


class Figure(NamedTuple):
    metric: str | None
    """None for one that is only checked."""
    measure: str
    value: float
    key: str
    """That of the model's entry which limits it."""
    limit: float | None

    @property
    def fails(self) -> bool:
        is_within = self.limit is None or (
            self.value <= self.limit if self.key in _MAXIMA else self.value >= self.limit
        )
        return not (is_within and math.isfinite(self.value))

    def __str__(self) -> str:
        return f"{self.measure} {self.value:.2g}" if self.key in _MAXIMA else f"{self.measure} {self.value:.4f}"


def remedy(key: str, value: float) -> str:
    """Nothing, if no setting would allow it."""
    if not 0 < value < 1:
        return ""
    step = 10 ** (math.floor(math.log10(value)) - 1)
    limit = (math.floor(value / step) + (key in _MAXIMA)) * step
    return f' To allow it, set "{key}: {np.format_float_positional(limit, 2, fractional=False)}".' if limit < 1 else ""


def compare(at: int, found: Any, wanted: Any, tolerance: float, against: str = "onnxruntime") -> None:
    """Value by value. Whole numbers must be equal."""
    require_alike(at, found, wanted, against, is_strict=True)
    if not wanted.size:
        return
    allowed = tolerance * np.abs(wanted).max() if wanted.dtype.kind == "f" else 0
    differences = np.abs(found.astype(np.float64) - wanted)
    worst = np.unravel_index(differences.argmax(), differences.shape)  # A NaN counts as the largest.
    if not differences[worst] <= allowed:
        wrong = np.count_nonzero(~(differences <= allowed))
        share = accuracy.largest_difference([(found, wanted)])
        sys.exit(
            f"Output {at} disagrees with {against} in {wrong} of {wanted.size} values.\n"
            f"At {[int(index) for index in worst]} it is {found[worst]:.6g} instead of {wanted[worst]:.6g}; "
            f"the largest difference allowed is {allowed:.2g}.\n"
            f"That difference is {share:.2g} of the largest value."
            + (f"{remedy('tolerance', share)}\n{_IF_REDUCED}" if wanted.dtype.kind == "f" else "")
        )
    print(f"Output {at} is within {differences[worst]:.2g} of {against}; {allowed:.2g} is allowed.")


def require_alike(at: int, found: Any, wanted: Any, against: str, *, is_strict: bool) -> None:
    """Unless it `is_strict`, numbers of one kind may have different widths."""
    ours, theirs = (one.dtype if is_strict else one.dtype.kind for one in (found, wanted))
    if (found.shape, ours) != (wanted.shape, theirs):
        sys.exit(
            f"Output {at} is {found.dtype}{list(found.shape)}, but {against} has {wanted.dtype}{list(wanted.shape)}."
        )


def name_photo(scores: Any, classes: Sequence[str], accepted: Sequence[str]) -> str:
    """ImageNet gives a class as a list of synonyms: "tabby, tabby cat"."""
    best = classes[int(scores.argmax())]
    synonyms = [name.strip() for name in best.split(",")]
    if not {name.casefold() for name in synonyms} & {name.casefold() for name in accepted}:
        sys.exit(f'The model sees "{best}" in the photo, which shows: {", ".join(accepted)}.')
    print(f'The model sees "{best}" in the photo.')
    return synonyms[0]


def read_inferences(arguments: argparse.Namespace) -> Iterator[Inference]:
    """The first release's archives have no signature."""
    signature = f"{arguments.reference}/{SIGNATURE}"
    inputs, results = read_signature(signature) if lookup_input(signature) else ([], [])
    for ours, theirs in zip(arguments.outputs, input_sets(arguments.reference), strict=False):
        found, wanted = (real_outputs(folder, results) for folder in (ours, theirs))
        if len(found) != len(wanted):
            sys.exit(f"The module gave {len(found)} outputs, but {arguments.against} has {len(wanted)}.")
        paths = zip(inputs, find_tensors(theirs, "input"), strict=False)
        mask = next((np.load(path) for one, path in paths if "attention_mask" in one.name), None)
        yield Inference(list(zip(found, wanted, strict=True)), mask)


def real_outputs(folder: str, results: Sequence[Tensor]) -> list[Any]:
    arrays = [np.load(path) for path in find_tensors(folder, "output")]
    for at, (values, tensor) in enumerate(zip(arrays, results, strict=False)):
        if tensor.scale and values.dtype.kind != "f":
            # IREE's integers have no sign, so it saves all as signed.
            arrays[at] = tensor.dequantised(values.view(tensor.dtype))
    return arrays


def measure(arguments: argparse.Namespace, inferences: Sequence[Inference], classes: Sequence[str]) -> list[Figure]:
    """Whole numbers, such as the index of a class, are compared only if there are no others."""
    for pairs, _ in inferences:
        for at, pair in enumerate(pairs):
            require_alike(at, *pair, arguments.against, is_strict=False)
    least = arguments.min_agreement
    unpadded = [[accuracy.without_padding(pair, mask) for pair in pairs if pair[1].size] for pairs, mask in inferences]
    real = [[pair for pair in pairs if pair[1].dtype.kind == "f"] for pairs in unpadded]
    if not (every := [pair for pairs in real for pair in pairs]):
        metric, name = ("accuracy_tokens", "token agreement") if arguments.tokens else ("accuracy_top_k", "agreement")
        whole = [pair for pairs in unpadded for pair in pairs]
        return [Figure(metric, name, accuracy.agreement(whole), "min_agreement", least)] if whole else []
    error = max(map(accuracy.relative_error, zip(*real, strict=False)))
    figures = [
        Figure("accuracy_cosine", "cosine", accuracy.cosine(every), "min_cosine", arguments.min_cosine),
        Figure(None, "relative error", error, "max_error", arguments.max_error),
    ]
    # Scores often share a large offset, which keeps their cosine high even if their order is lost.
    scores = np.atleast_1d(every[0][1]).shape[-1]
    is_classifier = scores == len(classes) > 2 * (arguments.classifier_top_k or 0)
    if k := arguments.top_k or (is_classifier and arguments.classifier_top_k):
        if k >= scores:
            sys.exit(f'The first output has {scores} scores, so its top {k} always agree. Lower "top_k", or remove it.')
        share = accuracy.top_k_agreement([pairs[0] for pairs in real], k)
        figures.append(Figure("accuracy_top_k", f"top-{k} agreement", share, "min_agreement", least))
    if arguments.tolerance is not None:
        share = accuracy.largest_difference(every)
        figures.append(Figure("accuracy_difference", "largest difference", share, "tolerance", arguments.tolerance))
    return figures


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--name", required=True)
    add("--outputs", required=True, action="append", help="a folder for each inference")
    add("--reference", required=True)
    add("--against", required=True, help="where the reference came from")
    add("--measure", action="store_true", help="report its accuracy, in place of comparing value by value")
    add("--tokens", action="store_true", help="the outputs are a language model's")
    add("--tolerance", type=float)
    add("--min-cosine", type=float)
    add("--max-error", type=float)
    add("--top-k", type=int)
    add("--classifier-top-k", type=int, help="as --top-k, if the first output has a score for each of many classes")
    add("--min-agreement", type=float)
    add("--shows", action="append")
    add("--claim", required=True, type=Path)
    add("--accuracy", required=True, type=Path, help="a JSON file for the figures")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    inferences, against = list(read_inferences(arguments)), arguments.against
    first, expected = inferences[0].outputs[0]
    named = lookup_input(f"{arguments.reference}/classes.json")
    classes = json.loads(named.read_bytes()) if named else []
    figures = measure(arguments, inferences, classes) if arguments.measure else []
    for pairs, _ in () if figures else inferences:
        for at, pair in enumerate(pairs):
            compare(at, *pair, arguments.tolerance or 0, against)
    count = expected.size if arguments.tokens else len(inferences)
    extent = f"{count} {'token' if arguments.tokens else 'input'}{'s' * (count > 1)}"
    for one in (one for one in figures if one.fails):
        limit = f', and "{one.key}" is {one.limit:g}' if one.limit is not None else ""
        sys.exit(f"It disagrees with {against}: over {extent} it has {one}{limit}.{remedy(one.key, one.value)}")
    claim = f"{arguments.name} agrees with {against}"
    if figures:
        claim += f" over {extent}"
        print(f"It has {', '.join(map(str, figures))}.")
    if arguments.shows:
        if not classes:
            sys.exit('"shows" needs the names of the classes, and config.json has no "id2label".')
        claim += f' and sees "{name_photo(first[0], classes, arguments.shows)}" in the photo'
    arguments.accuracy.write_text(json.dumps({one.metric: round(one.value, 6) for one in figures if one.metric}))
    arguments.claim.write_text(claim, "utf-8")


if __name__ == "__main__":
    main()
