"""The transformer encoder, and the heads that train it."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from crossrig_tasks.training.live_ranges.programs.features import (
    MASK,
    OF_THE_INSTRUCTION,
    PADDING,
    RANGE_FEATURES,
    SIDE_FEATURES,
    Tokens,
)

Weights = Mapping[str, Any]


class Prediction(NamedTuple):
    opcodes: Any
    """Logits, at each position."""
    features: Any
    spill: Any
    """A logit."""


class Encoder(NamedTuple):
    """The keys of `live_ranges.model`."""

    opcode_width: int
    layers: int
    heads: int
    key_size: int
    feed_forward: int
    embedding: int
    head_width: int
    dropout: float

    def initial_weights(self, vocabulary: int, seed: int) -> dict[str, Any]:
        width, attended = self.opcode_width + len(SIDE_FEATURES), self.heads * self.key_size
        random = np.random.RandomState(seed)
        weights = {"opcodes": random.standard_normal((vocabulary, self.opcode_width)) / self.opcode_width**0.5}
        dense = {"embedding": (width, self.embedding)}
        for at in range(self.layers):
            dense |= {f"{at}.attention": (width, 3 * attended), f"{at}.attended": (attended, width)}
            dense |= {f"{at}.feed.0": (width, self.feed_forward), f"{at}.feed.1": (self.feed_forward, width)}
            for name in (f"{at}.norm.0", f"{at}.norm.1"):
                weights |= {name: np.ones(width), f"{name}.bias": np.zeros(width)}
        heads = {"opcode": (width, vocabulary), "features": (self.embedding, len(RANGE_FEATURES))}
        for name, (inputs, outputs) in (heads | {"spill": (self.embedding, 1)}).items():
            dense |= {f"{name}.0": (inputs, self.head_width), f"{name}.1": (self.head_width, outputs)}
        for name, shape in dense.items():
            weights[name] = random.uniform(-1, 1, shape) * (6 / sum(shape)) ** 0.5
            weights[f"{name}.bias"] = np.zeros(shape[1])
        return {name: values.astype(np.float32) for name, values in weights.items()}

    def embed(self, weights: Weights, tokens: Tokens) -> Any:
        return self._encode(weights, tokens, None)[1]

    def predict(self, weights: Weights, tokens: Tokens, masked: Any, key: Any = None) -> Prediction:
        """`masked` says which tokens to hide. With a random `key`, there is dropout."""
        revealing = np.array([name in OF_THE_INSTRUCTION for name in SIDE_FEATURES])
        shown = Tokens(
            jnp.where(masked, MASK, tokens.opcodes), jnp.where(masked[..., None] & revealing, 0, tokens.side)
        )
        vectors, embedding = self._encode(weights, shown, key)
        return Prediction(
            _two_layers(weights, "opcode", vectors),
            _two_layers(weights, "features", embedding),
            _two_layers(weights, "spill", embedding)[:, 0],
        )

    def _encode(self, weights: Weights, tokens: Tokens, key: Any) -> tuple[Any, Any]:
        """A vector for each token, and the embedding of each range."""
        # A factor and not a condition, since IREE cannot compile a broadcast `where` for Vulkan.
        real = jnp.minimum(tokens.opcodes - PADDING, 1).astype(jnp.float32)[..., None]
        opcodes = jnp.take(weights["opcodes"], tokens.opcodes, axis=0, mode="clip") * self.opcode_width**0.5
        flow = jnp.concatenate([opcodes + _positions(real.shape[1], self.opcode_width), tokens.side], axis=-1) * real
        drop = self._dropout(key, flow.shape)
        for at in range(self.layers):
            flow = _normalise(weights, f"{at}.norm.0", flow + self._attend(weights, at, flow, real))
            flow = _normalise(weights, f"{at}.norm.1", flow + drop(at, _two_layers(weights, f"{at}.feed", flow)))
        mean = (flow * real).sum(axis=1) / jnp.maximum(real.sum(axis=1), 1)
        return flow, _dense(weights, "embedding", mean)

    def _attend(self, weights: Weights, at: int, flow: Any, real: Any) -> Any:
        projected = _dense(weights, f"{at}.attention", flow).reshape(*flow.shape[:2], 3, self.heads, self.key_size)
        queries, keys, values = projected.transpose(2, 0, 3, 1, 4)
        scores = queries @ keys.swapaxes(-1, -2) / self.key_size**0.5
        shares = jax.nn.softmax(scores + (real[:, None, None, :, 0] - 1) * 1e9)
        return _dense(weights, f"{at}.attended", (shares @ values).swapaxes(1, 2).reshape(*flow.shape[:2], -1))

    def _dropout(self, key: Any, shape: tuple[int, ...]) -> Callable[[int, Any], Any]:
        if key is None:
            return lambda _, flow: flow
        kept = jax.random.bernoulli(key, 1 - self.dropout, (self.layers, *shape))
        return lambda at, flow: jnp.where(kept[at], flow / (1 - self.dropout), 0)


def _positions(length: int, width: int) -> Any:
    angles = np.arange(length)[:, None] / 10_000 ** (np.arange(width) // 2 * 2 / width)
    return np.where(np.arange(width) % 2, np.cos(angles), np.sin(angles)).astype(np.float32)


def _dense(weights: Weights, name: str, flow: Any) -> Any:
    return flow @ weights[name] + weights[f"{name}.bias"]


def _two_layers(weights: Weights, name: str, flow: Any) -> Any:
    return _dense(weights, f"{name}.1", jax.nn.relu(_dense(weights, f"{name}.0", flow)))


def _normalise(weights: Weights, name: str, flow: Any) -> Any:
    centred = flow - flow.mean(axis=-1, keepdims=True)
    scaled = centred * jax.lax.rsqrt((centred**2).mean(axis=-1, keepdims=True) + 1e-5)
    return scaled * weights[name] + weights[f"{name}.bias"]
