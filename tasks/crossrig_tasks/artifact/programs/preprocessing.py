"""Real input for a model: a photo or sentences, prepared as the model's authors say."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from tokenizers import Padding, Tokenizer, Truncation

TOKEN_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
_CHANNELS = {1: "L", 3: "RGB"}


def is_image(shape: Sequence[object]) -> bool:
    return len(shape) == 4 and (shape[1] in _CHANNELS or shape[3] in _CHANNELS)


def photo_settings(preprocessor: Path | None) -> dict[str, Any]:
    """From transformers' `preprocessor_config.json`, or timm's `config.json`. With neither, pixels are from 0 to 1."""
    settings = json.loads(preprocessor.read_bytes()) if preprocessor else {}
    if timm := settings.get("pretrained_cfg"):
        resample = Image.Resampling[timm.get("interpolation", "bilinear").upper()]
        settings = timm | {"image_mean": timm["mean"], "image_std": timm["std"], "resample": resample}
    if not settings.get("do_normalize", True):
        settings |= {"image_mean": 0, "image_std": 1}
    usual = {"image_mean": 0, "image_std": 1, "resample": Image.Resampling.BILINEAR, "crop_pct": 1.0}
    return usual | {key: value for key, value in settings.items() if value is not None}


def photo_batch(photo: Path, settings: Mapping[str, Any], shape: Sequence[int]) -> Any:
    """Row 0 is the centre crop. Each later row is shifted one pixel more, so that mixed-up rows show."""
    has_channels_first = shape[1] in _CHANNELS
    batch, channels, height, width = shape if has_channels_first else (shape[0], shape[3], *shape[1:3])
    with Image.open(photo) as opened:
        image = ImageOps.exif_transpose(opened).convert(_CHANNELS[channels])
    margin = min(settings["crop_pct"], 1)
    image = ImageOps.cover(image, (int(width / margin), int(height / margin)), settings["resample"])
    pixels = (np.atleast_3d(image) / 255 - settings["image_mean"]) / settings["image_std"]
    top, left = (image.height - height) // 2, (image.width - width) // 2
    rows = np.stack([np.roll(pixels, row, axis=1)[top : top + height, left : left + width] for row in range(batch)])
    return np.ascontiguousarray(rows.transpose(0, 3, 1, 2) if has_channels_first else rows)


def token_batch(sentences: Sequence[str], tokenizer_file: Path, field: str, shape: Sequence[int]) -> Any:
    """One of `TOKEN_FIELDS`. The sentences are repeated to fill the batch."""
    batch, length = shape
    tokenizer = _tokenizer(tokenizer_file)
    fit = {"padding": Padding(length=length), "truncation": Truncation(max_length=length)}
    encoded = [tokenizer.encode(sentences[row % len(sentences)], **fit) for row in range(batch)]
    return np.array([getattr(encoding, TOKEN_FIELDS[field]) for encoding in encoded])


def prompt_tokens(prompt: str, tokenizer_file: Path) -> Any:
    return np.array([_tokenizer(tokenizer_file).encode(prompt, padding=None, truncation=None).ids], np.int64)


def _tokenizer(path: Path) -> Any:
    try:
        return Tokenizer.from_file(str(path)).compile()
    except Exception as error:
        sys.exit(f"{path.name} is not a tokenizer in Hugging Face's format: {error}")
