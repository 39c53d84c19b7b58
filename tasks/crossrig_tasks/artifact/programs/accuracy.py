"""Measures of how near a model's outputs are to the expected ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Pair = tuple[Any, Any]
"""An output, and the expected one."""


def without_padding(pair: Pair, mask: Any | None) -> Pair:
    """What a model computes for padding is arbitrary, and is never used."""
    if mask is None or pair[1].shape[: mask.ndim] != mask.shape or not mask.any():
        return pair
    return pair[0][mask != 0], pair[1][mask != 0]


def cosine(pairs: Sequence[Pair]) -> float:
    """The lowest of any output. It is NaN if an output holds that."""
    found = []
    for one, wanted in (
        (first.astype(np.float64).ravel(), second.astype(np.float64).ravel()) for first, second in pairs
    ):
        lengths = np.linalg.norm(one) * np.linalg.norm(wanted)
        found.append(one @ wanted / lengths if lengths else np.array_equal(one, wanted))
    return float(np.min(found))


def top_k_agreement(pairs: Sequence[Pair], k: int) -> float:
    """The share of the expected k highest scores, along the last axis, that are among the model's k highest."""
    shares = []
    for found, wanted in pairs:
        ours, theirs = (np.argsort(-np.atleast_1d(one), kind="stable")[..., :k] for one in (found, wanted))
        shares.append((ours[..., :, None] == theirs[..., None, :]).any(-1).mean() * np.isfinite(found).all())
    return float(np.mean(shares))


def largest_difference(pairs: Sequence[Pair]) -> float:
    """As a share of the expected output's largest magnitude, so that it means the same at any scale."""
    tiny = np.finfo(np.float32).tiny
    return float(
        np.max(
            [np.abs(one.astype(np.float64) - wanted).max() / max(np.abs(wanted).max(), tiny) for one, wanted in pairs]
        )
    )


def relative_error(pairs: Sequence[Pair]) -> float:
    """The length of the difference over that of the expected values. Unlike a cosine, it sees a wrong scale."""
    found, wanted = (
        np.concatenate([one.ravel() for one in side], dtype=np.float64) for side in zip(*pairs, strict=True)
    )
    return float(np.linalg.norm(found - wanted) / max(np.linalg.norm(wanted), np.finfo(np.float32).tiny))


def agreement(pairs: Sequence[Pair]) -> float:
    """The share of whole numbers that are equal."""
    return float(np.concatenate([np.ravel(found == wanted) for found, wanted in pairs]).mean())
