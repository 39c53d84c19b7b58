import numpy as np
import pytest

from crossrig_tasks.program_api.decoding import Decoder

CACHE = {"name": "past_key_values.0.key", "shape": ["batch", "past", 1], "dtype": "float32"}
INPUTS = [CACHE, *({"name": name, "dtype": "int32"} for name in ("position_ids", "input_ids", "attention_mask"))]
DECODING = {"new_tokens": 3, "inputs": INPUTS, "outputs": [{"name": "present.0.key"}, {"name": "logits"}]}


def summing(calls):
    """A model whose next token is the sum of all so far, which it knows only from its cache."""

    def infer(inputs):
        past, positions, ids, mask = inputs
        calls.append((ids.tolist(), positions.tolist(), mask.shape[1]))
        cache = np.concatenate([past, ids[..., None]], axis=1)
        return [cache, np.eye(100)[None, [0, int(cache.sum())]]]

    return infer


def test_the_prompt_is_given_once_and_then_one_token_at_a_time():
    calls = []
    assert list(Decoder(DECODING).tokens(summing(calls), np.array([[1, 2]]))) == [3, 6, 12]
    assert calls == [([[1, 2]], [[0, 1]], 2), ([[3]], [[2]], 3), ([[6]], [[3]], 4)]


def test_verifying_goes_on_from_the_expected_tokens():
    assert list(Decoder(DECODING).tokens(summing([]), np.array([[1, 2]]), [4, 7, 14])) == [3, 7, 14]


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [(INPUTS[1:], "has no KV cache"), ([*INPUTS, {"name": "use_cache_branch"}], "use_cache_branch")],
)
def test_a_graph_that_cannot_generate_says_why(inputs, expected):
    with pytest.raises(SystemExit, match=expected):
        Decoder(DECODING | {"inputs": inputs})
