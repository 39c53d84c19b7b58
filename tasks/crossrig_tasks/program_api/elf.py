"""Telling what an ELF file was built for."""

from __future__ import annotations

import os
from pathlib import Path

_MAGIC = b"\x7fELF"
_MACHINES = {3: "i686", 21: "ppc64le", 22: "s390x", 40: "arm", 62: "x86_64", 183: "aarch64", 243: "riscv"}


def is_elf(path: str | Path) -> bool:
    return _header(path).startswith(_MAGIC)


def elf_architecture(path: str | Path) -> str | None:
    """As `uname -m` names it. None for another kind of file, and for a GPU's code."""
    header = _header(path)
    if not header.startswith(_MAGIC) or len(header) < 20:
        return None
    name = _MACHINES.get(int.from_bytes(header[18:20], "little" if header[5] == 1 else "big"))
    return f"riscv{32 * header[4]}" if name == "riscv" else name


def _header(path: str | Path) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb", buffering=0) as stream:
        return stream.read(20)
