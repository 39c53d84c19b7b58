"""Train the encoder, or go on from its checkpoint."""

import argparse
import hashlib
import json
import math
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import jax
import numpy as np
from tensorboard.summary import Writer

from crossrig_tasks.program_api.inputs import find_input
from crossrig_tasks.program_api.metrics import report_metrics
from crossrig_tasks.training.live_ranges.programs import checkpoints
from crossrig_tasks.training.live_ranges.programs.checkpoints import Checkpoint
from crossrig_tasks.training.live_ranges.programs.corpus import add_split_arguments, buckets, read_split
from crossrig_tasks.training.live_ranges.programs.features import LONGEST, UNKNOWN, vocabulary_of
from crossrig_tasks.training.live_ranges.programs.model import Encoder, Weights
from crossrig_tasks.training.live_ranges.programs.records import Range
from crossrig_tasks.training.live_ranges.programs.scoring import average_precision, opcode_hits, spill_scores
from crossrig_tasks.training.live_ranges.programs.training_step import Learner

_LINES = 100


class Training:
    def __init__(self, settings: dict[str, Any], train: Sequence[Range], validation: Sequence[Range]) -> None:
        self.settings: dict[str, Any] = settings | {"corpus": _digest([*train, *validation])}
        self._vocabulary = vocabulary_of(train)
        if len(self._vocabulary) <= UNKNOWN + 1:
            sys.exit(f"The corpus is all but empty: no opcode recurs in its {len(train)} live ranges. Give it more C.")
        self._encoder = Encoder(**settings["model"])
        self._learner = Learner(self._encoder, settings["training"], buckets(train, self._vocabulary, train))
        self._validation = validation
        self._validation_buckets = buckets(validation, self._vocabulary, train)
        self.steps: int = settings["training"]["steps"]

    def beginning(self) -> Checkpoint:
        weights = self._encoder.initial_weights(len(self._vocabulary), self.settings["training"]["seed"])
        state = jax.tree.leaves(self._learner.optimizer.init(weights))
        return Checkpoint(self.settings, self._vocabulary, 0, [], weights, state)

    def advance(self, start: Checkpoint) -> Checkpoint:
        """To the next checkpoint."""
        weights: Weights = start.weights
        state = jax.tree.unflatten(jax.tree.structure(self._learner.optimizer.init(weights)), start.optimizer)
        end, losses = min(start.step + self.settings["training"]["checkpoint_every"], self.steps), []
        for step in range(start.step + 1, end + 1):
            weights, state, found = self._learner.step(step, weights, state)
            _require_finite(step, found["total"])
            losses.append(found)
            if step % math.ceil(self.steps / _LINES) == 0:
                print(f"[{step}/{self.steps}] loss {found['total']:.3f}", flush=True)
        point = {f"loss/{name}": float(np.mean([found[name] for found in losses])) for name in losses[0]}
        history = [*start.history, {"step": end, **point, **self._validate(end, weights)}]
        return start._replace(step=end, history=history, weights=dict(weights), optimizer=jax.tree.leaves(state))

    def _validate(self, step: int, weights: Weights) -> dict[str, float]:
        scores = spill_scores(self._encoder, weights, self._validation_buckets)
        _require_finite(step, scores.sum())
        hits = opcode_hits(self._encoder, weights, self._validation_buckets)
        return {
            "validation/opcode_accuracy": hits.sum() / sum(min(len(one.tokens), LONGEST) for one in self._validation),
            "validation/spill_precision": average_precision([one.spilled for one in self._validation], scores),
        }


def _require_finite(step: int, loss: float) -> None:
    if not math.isfinite(loss):
        sys.exit(f'The loss is {"NaN" if math.isnan(loss) else "infinite"} at step {step}. Lower "learning_rate".')


def _digest(ranges: Sequence[Range]) -> str:
    digest = hashlib.sha256()
    for one in ranges:
        digest.update(json.dumps([one.spilled, one.tokens]).encode())
    return digest.hexdigest()[:16]


def _log(board: Any, points: Sequence[dict[str, float]]) -> None:
    for point in points:
        for name in point.keys() - {"step"}:
            board.add_scalar(name, point[name], int(point["step"]))
        report_metrics(point)
    board.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_split_arguments(parser)
    parser.add_argument("--settings", required=True, type=json.loads)
    parser.add_argument("--resume-from", type=find_input)
    parser.add_argument("--into", required=True, type=Path)
    arguments = parser.parse_args()
    train, validation = read_split(arguments, "train"), read_split(arguments, "validation")
    print(f"{len(train)} live ranges to train on and {len(validation)} to validate, on {jax.devices()[0].device_kind}.")
    training = Training(arguments.settings, train, validation)
    latest = Path(os.environ["CROSSRIG_CHECKPOINT"], checkpoints.NAME)
    if earlier := latest if latest.exists() else arguments.resume_from:
        state = checkpoints.load_matching(earlier, training.settings)
        print(f"Going on from step {state.step}.", flush=True)
    else:
        state = training.beginning()
    with closing(Writer(str(arguments.into / "tensorboard"))) as board:
        _log(board, state.history)
        while state.step < training.steps:
            state = training.advance(state)
            state.save(latest)
            _log(board, state.history[-1:])
    state.save(arguments.into / checkpoints.NAME)


if __name__ == "__main__":
    main()
