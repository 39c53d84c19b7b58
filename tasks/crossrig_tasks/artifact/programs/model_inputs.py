"""The arrays for one inference: the user's files, a photo, sentences, another model's inputs, or made-up numbers."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crossrig_tasks.artifact.programs import signatures
from crossrig_tasks.artifact.programs.generated_models import seeded
from crossrig_tasks.artifact.programs.preprocessing import TOKEN_FIELDS, is_image, photo_batch, token_batch
from crossrig_tasks.program_api.importing import Tensor
from crossrig_tasks.program_api.inputs import find_input


def load(path: str) -> Any:
    """IREE reads only arrays that are little-endian and in C's order."""
    try:
        values = np.load(find_input(path))
        return values.astype(values.dtype.newbyteorder("="), order="C")
    except (ValueError, EOFError, AttributeError) as error:
        sys.exit(f"{path} is not one array of numbers in NumPy's format: {error}")


def made_up(at: int, wanted: Tensor) -> Any:
    """Integers are 0 or 1, which is right for an index as well as for a mask."""
    values = np.asarray(seeded(1000 + at, _sizes(wanted)))
    return _stored(values if np.dtype(wanted.dtype).kind == "f" or wanted.scale else values > -1, wanted)


def given(texts: Sequence[str], signature: Sequence[Tensor]) -> list[Any]:
    if len(texts) != len(signature):
        sys.exit(f'"inputs" has {len(texts)}, but the model takes {len(signature)}: {", ".join(map(str, signature))}.')
    arrays = [
        load(text) if text.endswith(".npy") else made_up(at, signatures.parse_type(str(at), text))
        for at, text in enumerate(texts)
    ]
    for text, values, wanted in zip(texts, arrays, signature, strict=True):
        if not _fits(values, wanted) or values.dtype != wanted.dtype:
            sys.exit(f"{text} is {_type_of(values)}, but the input {wanted.name} is {wanted}.")
    return arrays


def from_photo(photo: Path, settings: Mapping[str, Any], signature: Sequence[Tensor]) -> list[Any]:
    if not any(is_image(wanted.shape) for wanted in signature):
        sys.exit(f"A photo fills none of this model's inputs: {', '.join(map(str, signature))}.")
    arrays = []
    for at, wanted in enumerate(signature):
        is_raw = wanted.dtype == "uint8" and not wanted.scale
        own = {**settings, "image_mean": 0, "image_std": 1 / 255} if is_raw else settings
        is_filled = is_image(wanted.shape)
        arrays.append(_stored(photo_batch(photo, own, _sizes(wanted)), wanted) if is_filled else _other(at, wanted))
    return arrays


def from_sentences(sentences: Sequence[str], tokenizer: Path, signature: Sequence[Tensor]) -> list[Any]:
    fields = [next((field for field in TOKEN_FIELDS if field in wanted.name), None) for wanted in signature]
    if "input_ids" not in fields:
        names = ", ".join(f'"{wanted.name}"' for wanted in signature)
        sys.exit(f"A sentence gives {', '.join(TOKEN_FIELDS)}, but this model takes {names}.")
    arrays = []
    for at, (field, wanted) in enumerate(zip(fields, signature, strict=True)):
        if field and len(wanted.shape) != 2:
            sys.exit(f'The input "{wanted.name}" is {wanted}, which sentences cannot fill.')
        values = token_batch(sentences, tokenizer, field, _sizes(wanted)) if field else _other(at, wanted)
        arrays.append(values.astype(wanted.dtype))
    return arrays


def from_other_model(arrays: Sequence[Any], theirs: Sequence[Tensor], signature: Sequence[Tensor]) -> list[Any]:
    """They are matched by name, or else by place."""
    real = {one.name: one.dequantised(values) for one, values in zip(theirs, arrays, strict=True)}
    if not real.keys() & {wanted.name for wanted in signature} and len(real) == len(signature):
        real = dict(zip((wanted.name for wanted in signature), real.values(), strict=True))
    found = []
    for wanted in signature:
        values = np.zeros(_sizes(wanted)) if wanted.name == "token_type_ids" else None
        values = real.get(wanted.name, values)
        if values is None or not _fits(values, wanted):
            has = ", ".join(f'"{name}" as {_type_of(one)}' for name, one in real.items())
            sys.exit(f'This model takes "{wanted.name}" as {wanted}, but its reference takes {has}.')
        found.append(_stored(values, wanted))
    return found


def _other(at: int, wanted: Tensor) -> Any:
    """For an input that a photo or a sentence does not give."""
    if wanted.name == "position_ids":
        return np.broadcast_to(np.arange(_sizes(wanted)[-1]), _sizes(wanted)).astype(wanted.dtype, order="C")
    return np.ones(_sizes(wanted), wanted.dtype) if "mask" in wanted.name else made_up(at, wanted)


def _stored(values: Any, wanted: Tensor) -> Any:
    if wanted.scale:
        limits = np.iinfo(wanted.dtype)
        values = np.clip(np.rint(values / wanted.scale) + wanted.zero_point, limits.min, limits.max)
    return values.astype(wanted.dtype)


def _sizes(wanted: Tensor) -> list[int]:
    sizes = [size for size in wanted.shape if isinstance(size, int)]
    if len(sizes) < len(wanted.shape):
        sys.exit(f'The input {wanted.name} is {wanted}. Give its sizes under "inputs".')
    return sizes


def _fits(values: Any, wanted: Tensor) -> bool:
    sizes = zip(wanted.shape, values.shape, strict=False)
    return len(wanted.shape) == values.ndim and all(isinstance(own, str) or own == found for own, found in sizes)


def _type_of(values: Any) -> Tensor:
    return Tensor("", values.shape, values.dtype.name)
