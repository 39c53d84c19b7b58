"""One step of training. It depends only on the seed, the step's number and the state, so a run can be resumed."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from crossrig_tasks.training.live_ranges.programs.corpus import Bucket
from crossrig_tasks.training.live_ranges.programs.features import PADDING
from crossrig_tasks.training.live_ranges.programs.model import Encoder, Weights


class Learner:
    def __init__(self, encoder: Encoder, settings: Mapping[str, Any], split: Sequence[Bucket]) -> None:
        """`settings` are the keys of `live_ranges.training`."""
        self._encoder = encoder
        self._settings = settings
        self._split = split
        total = sum(len(bucket.rows) for bucket in split)
        self._shares = [len(bucket.rows) / total for bucket in split]
        steps = settings["steps"]
        rate = optax.warmup_cosine_decay_schedule(0, settings["learning_rate"], steps // 20, steps)
        self.optimizer = optax.chain(
            optax.clip_by_global_norm(1.0), optax.adamw(rate, weight_decay=settings["weight_decay"])
        )
        self._update = jax.jit(self._updated)

    def step(self, number: int, weights: Weights, state: Any) -> tuple[Weights, Any, dict[str, float]]:
        """Each batch holds each bucket's share of ranges, so all batches have one shape."""
        random, batch = np.random.RandomState([self._settings["seed"], number]), []
        for bucket, share in zip(self._split, self._shares, strict=True):
            part = bucket.take(random.randint(len(bucket.rows), size=max(1, round(share * self._settings["batch"]))))
            chosen = random.random_sample(part.tokens.opcodes.shape) < self._settings["masking"]
            batch.append((part, chosen & (part.tokens.opcodes != PADDING)))
        weights, state, losses = self._update(weights, state, batch, random.randint(1 << 31))
        return weights, state, {name: float(loss) for name, loss in losses.items()}

    def _updated(self, weights: Weights, state: Any, batch: Any, seed: Any) -> tuple[Weights, Any, Any]:
        gradients, losses = jax.grad(self._losses, has_aux=True)(weights, batch, jax.random.key(seed))
        updates, state = self.optimizer.update(gradients, state, weights)
        return optax.apply_updates(weights, updates), state, losses

    def _losses(self, weights: Weights, batch: Any, key: Any) -> tuple[Any, dict[str, Any]]:
        sums = jnp.zeros(4)
        for at, ((part, masked), share) in enumerate(zip(batch, self._shares, strict=True)):
            prediction = self._encoder.predict(weights, part.tokens, masked, jax.random.fold_in(key, at))
            surprise = optax.softmax_cross_entropy_with_integer_labels(prediction.opcodes, part.tokens.opcodes)
            by_range = (
                (surprise * masked).sum(axis=1),
                masked.sum(axis=1),
                optax.squared_error(prediction.features, part.features).mean(axis=1),
                optax.sigmoid_binary_cross_entropy(prediction.spill, part.spilled),
            )
            sums += share * jnp.stack(by_range).mean(axis=1)
        losses = {"opcode": sums[0] / jnp.maximum(sums[1], 1e-9), "features": sums[2], "spill": sums[3]}
        total = sum(self._settings["weights"][name] * loss for name, loss in losses.items())
        return total, losses | {"total": total}
