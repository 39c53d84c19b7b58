"""From a GPU's name to its Mali generation. A model number is looked up whole, so G710 is never taken for G71."""

import re
from typing import NamedTuple


class Generation(NamedTuple):
    family: str
    number: int | None = None

    def __str__(self) -> str:
        return f"{self.family} {self.number}" if self.number else self.family


MIDGARD, BIFROST, VALHALL, FIFTH = "Midgard", "Bifrost", "Valhall", "5th generation"
_MODELS = {
    Generation(MIDGARD): "t604 t622 t624 t628 t658 t678 t720 t760 t820 t830 t860 t880",
    Generation(BIFROST, 1): "g31 g51 g71",
    Generation(BIFROST, 2): "g52 g72",
    Generation(BIFROST, 3): "g76",
    Generation(VALHALL, 1): "g57 g77",
    Generation(VALHALL, 2): "g68 g78",
    Generation(VALHALL, 3): "g310 g510 g610 g710",
    Generation(VALHALL, 4): "g615 g715",
    Generation(FIFTH): "g620 g625 g720 g725 g925 g1",
}
_GENERATIONS = {model: generation for generation, models in _MODELS.items() for model in models.split()}
_BRAND = r"(?<![a-z])(?:mali|immortalis)(?![a-z]{2})"


def is_mali(name: str) -> bool:
    return bool(re.search(_BRAND, name.lower()))


def generation_of(name: str) -> Generation | None:
    """None for another maker's GPU, and for a Mali that is not in the table."""
    found = re.search(rf"{_BRAND}(?:\(tm\)|[™ _-])*([a-z]\d+)", name.lower())
    return _GENERATIONS.get(found[1]) if found else None
