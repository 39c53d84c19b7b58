"""Set the trained encoder against its baselines, on a split that it did not learn from."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from crossrig_tasks.program_api.inputs import find_input
from crossrig_tasks.program_api.metrics import report_metrics
from crossrig_tasks.training.live_ranges.programs import baselines, checkpoints
from crossrig_tasks.training.live_ranges.programs.corpus import add_split_arguments, buckets, read_split
from crossrig_tasks.training.live_ranges.programs.features import LONGEST
from crossrig_tasks.training.live_ranges.programs.model import Encoder
from crossrig_tasks.training.live_ranges.programs.records import Range
from crossrig_tasks.training.live_ranges.programs.report import ScoreTable, write_report
from crossrig_tasks.training.live_ranges.programs.scoring import average_precision, opcode_hits, spill_scores

_RESAMPLES = 200
_OPCODES, _SPILLS = "masked-opcode accuracy", "spill average precision"


def score_tables(trained: checkpoints.Checkpoint, train: Sequence[Range], ranges: Sequence[Range]) -> list[ScoreTable]:
    encoder, split = Encoder(**trained.settings["model"]), buckets(ranges, trained.vocabulary, train)
    lengths = np.array([min(len(one.tokens), LONGEST) for one in ranges])
    resamples = _resamples(ranges)

    def accuracy(hits: Any, weights: Any) -> float:
        return float(hits @ weights / (lengths @ weights))

    def contest(measure: str, baseline: str, score: Callable[[Any, Any], float], ours: Any, theirs: Any) -> ScoreTable:
        leads = [score(ours, weights) - score(theirs, weights) for weights in resamples]
        low, high = np.quantile(leads, [0.025, 0.975])
        whole = np.ones(len(ranges))
        return ScoreTable(measure, baseline, score(ours, whole), score(theirs, whole), low, high)

    precision = partial(average_precision, np.array([one.spilled for one in ranges]))
    hits, scores = opcode_hits(encoder, trained.weights, split), spill_scores(encoder, trained.weights, split)
    return [
        contest(_OPCODES, "neighbouring opcodes' counts", accuracy, hits, baselines.neighbour_hits(train, ranges)),
        contest(_SPILLS, "spans several blocks", precision, scores, baselines.several_blocks(ranges)),
        contest(_SPILLS, "logistic regression", precision, scores, baselines.regression_scores(train, ranges)),
    ]


def _resamples(ranges: Sequence[Range]) -> Any:
    """Weights for the ranges. Those of one function are not independent, so whole functions are drawn."""
    names, function = np.unique([one.function for one in ranges], return_inverse=True)
    return np.random.RandomState(0).multinomial(len(names), [1 / len(names)] * len(names), _RESAMPLES)[:, function]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_split_arguments(parser)
    parser.add_argument("--split", required=True)
    parser.add_argument("--checkpoint", required=True, type=find_input)
    parser.add_argument("--into", required=True, type=Path)
    arguments = parser.parse_args()
    trained, ranges = checkpoints.load(arguments.checkpoint), read_split(arguments, arguments.split)
    found = score_tables(trained, read_split(arguments, "train"), ranges)
    projects = [folder.rpartition("/")[2] for folder in getattr(arguments, arguments.split)]
    write_report(arguments.into, ", ".join(projects) or "a tenth of the functions", ranges, trained, found)
    names = ("opcode_accuracy_of_neighbours", "spill_precision_of_blocks", "spill_precision_of_regression")
    metrics = {"opcode_accuracy": found[0].encoder, "spill_precision": found[1].encoder}
    report_metrics(metrics | {name: contest.theirs for name, contest in zip(names, found, strict=True)})


if __name__ == "__main__":
    main()
