"""Real input for a model: a photo or sentences, prepared as the model's authors say."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from tokenizers import Padding, Tokenizer, Truncation


def photo_batch(photo: Path, preprocessor: Path, shape: Sequence[int]) -> Any:
    """Row 0 is the centre crop. Each later row is shifted one pixel more, so that mixed-up rows show."""
    settings = json.loads(preprocessor.read_bytes())
    batch, _, height, width = shape
    with Image.open(photo) as opened:
        image = ImageOps.exif_transpose(opened).convert("RGB")
    margin = settings.get("crop_pct", 1.0)
    image = ImageOps.cover(image, (int(width / margin), int(height / margin)), settings["resample"])
    pixels = (np.asarray(image) / 255 - settings["image_mean"]) / settings["image_std"]
    top, left = (image.height - height) // 2, (image.width - width) // 2
    rows = [np.roll(pixels, row, axis=1)[top : top + height, left : left + width] for row in range(batch)]
    return np.ascontiguousarray(np.stack(rows).transpose(0, 3, 1, 2))


def token_batch(sentences: Sequence[str], tokenizer_file: Path, name: str, shape: Sequence[int]) -> Any:
    """The input of this name. The sentences are repeated to fill the batch."""
    fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
    if name not in fields:
        sys.exit(f'A sentence gives {", ".join(fields)}, but this model has the input "{name}".')
    batch, length = shape
    tokenizer = Tokenizer.from_file(str(tokenizer_file)).compile()
    fit = {"padding": Padding(length=length), "truncation": Truncation(max_length=length)}
    encoded = [tokenizer.encode(sentences[row % len(sentences)], **fit) for row in range(batch)]
    return np.array([getattr(encoding, fields[name]) for encoding in encoded])
