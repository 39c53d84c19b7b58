"""A model's inputs, as the files that every toolchain runs it on."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np


def write_inputs(folder: str, arrays: Sequence[Any]) -> None:
    """With the flags that give them to IREE's tools: as they are, and for a device with no 64-bit integers."""
    root, flags = Path(os.environ["CROSSRIG_ROOT"]), {"inputs.flags": "", "inputs-i32.flags": ""}
    for at, values in enumerate(arrays):
        wide = narrow = f"{folder}/input-{at}.npy"
        np.save(root / wide, values)
        if values.dtype == np.int64:
            narrow = f"{folder}/input-{at}-i32.npy"
            if (values == values.astype(np.int32)).all():
                np.save(root / narrow, values.astype(np.int32))
        flags = {name: f"{flags[name]}--input=@{path}\n" for name, path in zip(flags, (wide, narrow), strict=True)}
    for name, text in flags.items():
        (root / folder / name).write_text(text, "utf-8")
