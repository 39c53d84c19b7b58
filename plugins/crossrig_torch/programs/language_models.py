"""A causal language model of transformers, as one graph for both the prefill and the decode steps."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers


class WithCache(torch.nn.Module):  # type: ignore[misc]
    """Takes and gives the KV cache as tensors. It computes the logits of the last position only."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Any, attention_mask: Any, position_ids: Any, past: Sequence[Any]) -> tuple[Any, ...]:
        cache = transformers.DynamicCache(config=self.model.config)
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        given = {"input_ids": input_ids, "attention_mask": attention_mask, "position_ids": position_ids}
        output = self.model(**given, past_key_values=cache, use_cache=True, logits_to_keep=1)
        return output.logits, *_tensors(output.past_key_values)


def _tensors(cache: Any) -> list[Any]:
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]


def export_settings(model: Any) -> dict[str, Any]:
    """The arguments of `torch.onnx.export`. The example's lengths differ, so that none is taken for another."""
    seen, new = 3, 4
    past = _tensors(model(torch.ones(1, seen, dtype=torch.long), use_cache=True).past_key_values)
    names = [f"{layer}.{part}" for layer in range(len(past) // 2) for part in ("key", "value")]
    ids, mask = (torch.ones(1, length, dtype=torch.long) for length in (new, seen + new))
    lengths = ({1: "sequence_length"}, {1: "total_sequence_length"}, {1: "sequence_length"})
    return {
        "model": WithCache(model).eval(),
        "args": (ids, mask, torch.arange(seen, seen + new)[None], past),
        "input_names": ["input_ids", "attention_mask", "position_ids", *(f"past_key_values.{name}" for name in names)],
        "output_names": ["logits", *(f"present.{name}" for name in names)],
        "dynamic_shapes": (*lengths, [{2: "past_sequence_length"}] * len(past)),
    }


def greedy_tokens(model: Any, prompt: Any, count: int) -> Any:
    """By transformers' own loop, without the model's settings for sampling, penalties and stopping."""
    model.generation_config = transformers.GenerationConfig(max_new_tokens=count, do_sample=False, pad_token_id=0)
    return model.generate(prompt, attention_mask=torch.ones_like(prompt))[0, prompt.shape[1] :]
