"""Greedy decoding with a KV cache, for graphs with the inputs and outputs that Hugging Face's exporter gives."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

DECODING = "decoding.json"
"""In a language model's reference folder: `new_tokens`, and the graph's `inputs` and `outputs`."""
PAST, PRESENT = "past_key_values.", "present."
_OTHERS = ("input_ids", "attention_mask", "position_ids")


class Decoder:
    def __init__(self, decoding: Mapping[str, Any]) -> None:
        import numpy as np

        self.new_tokens: int = decoding["new_tokens"]
        self._inputs = {one["name"]: one for one in decoding["inputs"]}
        outputs = [one["name"] for one in decoding["outputs"]]
        past = [name for name in self._inputs if name.startswith(PAST)]
        present = [name.replace(PAST, PRESENT) for name in past]
        if odd := sorted(self._inputs.keys() - {*past, *_OTHERS}):
            sys.exit(f'A language model takes {", ".join(_OTHERS)} and {PAST}*, but this has the input "{odd[0]}".')
        if not past or not {"logits", *present} <= {*outputs}:
            sys.exit(f"This graph has no KV cache. To generate, it must take {PAST}*, and give logits and {PRESENT}*.")
        self._logits = outputs.index("logits")
        self._cache = dict(zip(past, map(outputs.index, present), strict=True))
        self._empty = {
            name: np.zeros(_empty(self._inputs[name]["shape"]), self._inputs[name]["dtype"]) for name in past
        }

    def tokens(
        self, infer: Callable[[Sequence[Any]], Sequence[Any]], prompt: Any, expected: Sequence[int] | None = None
    ) -> Iterator[int]:
        """The likeliest token at each step. With `expected`, each step goes on from the expected token instead.

        So one wrong token does not make the rest wrong, and if none is wrong, both give the same.
        """
        import numpy as np

        feeds, ids, seen = dict(self._empty), prompt, 0
        for step in range(self.new_tokens):
            end = seen + ids.shape[1]
            given = zip(_OTHERS, (ids, np.ones((1, end)), np.arange(seen, end)[None]), strict=True)
            feeds |= {name: one.astype(self._inputs[name]["dtype"]) for name, one in given if name in self._inputs}
            outputs = infer([feeds[name] for name in self._inputs])
            yield (token := int(np.asarray(outputs[self._logits])[0, -1].argmax()))
            feeds |= {name: outputs[at] for name, at in self._cache.items()}
            ids, seen = np.array([[token if expected is None else expected[step]]]), end


def _empty(shape: Sequence[int | str]) -> list[int]:
    """After the batch, the dimension that is open is the number of tokens so far."""
    return [1, *(size if isinstance(size, int) else 0 for size in shape[1:])]
