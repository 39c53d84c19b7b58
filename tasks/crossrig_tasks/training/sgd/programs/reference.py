"""Write one whole training step as StableHLO, with its first inputs, and JAX's own trace of many steps.

The step takes the state and then the data, and gives the next state and then the loss from before the update.
"""

import argparse
import os
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax

from crossrig_tasks.artifact.programs.input_files import write_inputs
from crossrig_tasks.training.sgd.programs.problems import PROBLEMS

_OPTIMIZERS = {"sgd": optax.sgd, "momentum": partial(optax.sgd, momentum=0.9), "adam": optax.adam}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problem", required=True)
    parser.add_argument("--optimizer", required=True)
    parser.add_argument("--steps", required=True, type=int)
    parser.add_argument("--learning-rate", required=True, type=float)
    parser.add_argument("--into", required=True, help="relative to the root")
    arguments = parser.parse_args()
    problem, optimizer = PROBLEMS[arguments.problem](), _OPTIMIZERS[arguments.optimizer](arguments.learning_rate)
    first = problem.initial_parameters()
    named, structure = jax.tree.flatten_with_path((first, optimizer.init(first)))
    names = [jax.tree_util.keystr(path[1:], simple=True, separator=" ").removeprefix("0 ") for path, _ in named]

    def loss_of(parameters: Any, inputs: Any, answers: Any) -> Any:
        return problem.loss(inputs @ parameters["weights"] + parameters["biases"], answers)

    @partial(jax.jit, keep_unused=True)
    def step(*given: Any) -> list[Any]:
        parameters, kept = jax.tree.unflatten(structure, given[:-2])
        loss, gradients = jax.value_and_grad(loss_of)(parameters, *given[-2:])
        updates, kept = optimizer.update(gradients, kept)
        return [*jax.tree.leaves((optax.apply_updates(parameters, updates), kept)), loss]

    state, data, trace = [np.asarray(leaf) for _, leaf in named], (problem.inputs, problem.answers), []
    folder = Path(os.environ["CROSSRIG_ROOT"], arguments.into)
    folder.mkdir()
    (folder / f"{arguments.problem}.mlir").write_text(step.lower(*state, *data).as_text())
    write_inputs(arguments.into, [*state, *data])
    for _ in range(arguments.steps):
        trace.append(step(*state, *data))
        state = trace[-1][:-1]
    by_name: dict[str, Any] = dict(zip([*names, "loss"], zip(*trace, strict=True), strict=True))
    np.savez(folder / "trace.npz", **by_name)


if __name__ == "__main__":
    main()
