"""What a new entry should say of a model's inputs: their sizes, and what it is run on."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from crossrig_tasks.artifact.sample_inputs import PROMPT, SENTENCES
from crossrig_tasks.program_api.decoding import PAST
from crossrig_tasks.program_api.importing import Tensor

_TOKENS, _PIXELS, _AUDIO_SAMPLES = 128, 224, 16_000
_MIN_COSINE = 0.99


class Companions(NamedTuple):
    """What the files beside a model say."""

    config: Mapping[str, Any] = {}
    preprocessor: Mapping[str, Any] = {}
    has_tokenizer: bool = False


def for_graph(inputs: Sequence[Tensor], companions: Companions, *, is_reduced: bool) -> dict[str, Any]:
    """From the inputs of a graph. Two runtimes round a model of reduced precision differently."""
    names = [one.name for one in inputs]
    if companions.has_tokenizer and any(name.startswith(PAST) for name in names):
        return {"prompt": PROMPT}
    entry: dict[str, Any] = {}
    if inputs and all(one.shape and (isinstance(one.shape[0], str) or one.shape[0] == 1) for one in inputs):
        entry["batches"] = [1]
    batches = {one.shape[0] for one in inputs if one.shape}
    dimensions = {
        size: _size_for(size, at, one, companions)
        for one in inputs
        for at, size in enumerate(one.shape)
        if isinstance(size, str) and size not in batches
    }
    entry |= {"dimensions": dimensions} if dimensions else {}
    shapes = ([dimensions.get(str(size), size) for size in one.shape] for one in inputs)
    if companions.has_tokenizer and any("input_ids" in name for name in names):
        entry["sentences"] = [SENTENCES[0]]
    elif any(len(shape) == 4 and 3 in (shape[1], shape[3]) for shape in shapes):
        entry["photo"] = "cat"
    return entry | ({"min_cosine": _MIN_COSINE} if is_reduced else {})


def for_torch(companions: Companions) -> dict[str, Any]:
    """From the configs of a model of timm or transformers, so that PyTorch need not be installed yet."""
    config, preprocessor = companions.config, companions.preprocessor
    if "pretrained_cfg" in config or {"image_mean", "size"} & preprocessor.keys() or "image_size" in config:
        return {"batches": [1], "photo": "cat"}
    if "sampling_rate" in preprocessor:
        is_raw = preprocessor.get("feature_size") == 1
        return {"batches": [1], **({"dimensions": {"samples": _AUDIO_SAMPLES}} if is_raw else {})}
    generates = any(re.search("ForCausalLM$|LMHeadModel$", name) for name in config.get("architectures") or ())
    if generates and companions.has_tokenizer:
        return {"prompt": PROMPT}
    sentences = {"sentences": [SENTENCES[0]]} if companions.has_tokenizer else {}
    return {"batches": [1], "dimensions": {"sequence_length": _TOKENS}, **sentences}


def _size_for(name: str, at: int, tensor: Tensor, companions: Companions) -> int:
    words = name.lower().removeprefix(tensor.name.lower())
    if "past" in words and "+" not in words:
        return 0
    if len(tensor.shape) == 4 and not re.search("seq|len", words):
        is_channels = "chan" in words or (at == 1 and tensor.shape[3] not in (1, 3) and not re.search("size|h", words))
        return 3 if is_channels else _side(companions.preprocessor, "width" if "w" in words else "height")
    is_audio = "sample" in words or tensor.name == "input_values"
    return _AUDIO_SAMPLES if is_audio else _TOKENS


def _side(preprocessor: Mapping[str, Any], side: str) -> int:
    size = preprocessor.get("crop_size") or preprocessor.get("size")
    size = size.get(side) or size.get("shortest_edge") if isinstance(size, dict) else size
    return size if isinstance(size, int) else _PIXELS
