"""The two models, and their seeded data."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

_ARMS, _POINTS_AN_ARM = 4, 8


class Problem(NamedTuple):
    inputs: Any
    answers: Any
    outputs: int
    loss: Callable[[Any, Any], Any]
    """Of the dense layer's output and the answers."""

    def initial_parameters(self) -> dict[str, Any]:
        shape = (self.inputs.shape[1], self.outputs)
        weights = np.random.RandomState(1).uniform(-1, 1, shape) * (6 / sum(shape)) ** 0.5
        return {"weights": weights.astype(np.float32), "biases": np.zeros(self.outputs, np.float32)}


def regression() -> Problem:
    random = np.random.RandomState(0)
    weights, biases, inputs = (random.uniform(-1, 1, shape) for shape in ((8, 2), (2,), (4, 8)))
    return Problem(inputs.astype(np.float32), (inputs @ weights + biases).astype(np.float32), 2, _squared_error)


def spiral() -> Problem:
    """Each class is one arm, a quarter of a turn from the next."""
    random, along = np.random.RandomState(0), np.linspace(0, 1, _POINTS_AN_ARM)
    points = np.outer([1, -1, 1j, -1j], along * np.exp(2j * np.pi * along)).ravel()
    inputs = np.stack([points.real, points.imag], axis=1) + random.normal(0, 0.05, (len(points), 2))
    classes, order = np.repeat(np.arange(_ARMS), _POINTS_AN_ARM), random.permutation(len(points))
    return Problem(inputs[order].astype(np.float32), classes[order].astype(np.float32), _ARMS, _cross_entropy)


def _squared_error(predictions: Any, answers: Any) -> Any:
    return jnp.mean((predictions - answers) ** 2)


def _cross_entropy(logits: Any, classes: Any) -> Any:
    chosen = classes[:, None] == np.arange(_ARMS, dtype=np.float32)
    return -jnp.mean(jnp.sum(jax.nn.log_softmax(logits) * chosen, axis=1))


PROBLEMS = {"regression": regression, "spiral": spiral}
