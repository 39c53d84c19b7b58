"""`fused_convolutions` in `registry.yaml`. docs/reference/registry-yaml.md has each key."""

from typing import Annotated

import msgspec

from crossrig.api import Count, Name, Section, Text

_MOST_CHANNELS, _MOST_VALUES, _LARGEST_KERNEL = 256, 1 << 24, 9


def _padding(text: str) -> int:
    if not text.isascii() or not text.isdigit() or int(text) > 64:
        raise ValueError("a whole number from 0 to 64")
    return int(text)


class Shape(msgspec.Struct, frozen=True):
    size: Count
    channels: Count
    outputs: Count
    kernel: Count = 3
    stride: Count = 1
    dilation: Count = 1
    padding: Annotated[int, _padding] = 1

    def __post_init__(self) -> None:
        widest = max(self.channels, self.outputs)
        if widest > _MOST_CHANNELS or self.kernel > _LARGEST_KERNEL or self.size**2 * widest > _MOST_VALUES:
            raise ValueError(
                f"the limits are {_MOST_CHANNELS} channels, a kernel of {_LARGEST_KERNEL}, "
                f"and {_MOST_VALUES} values in a tensor."
            )
        if self.size + 2 * self.padding <= self.dilation * (self.kernel - 1):
            raise ValueError("the kernel is larger than the padded input.")


class FusedConvolutions(msgspec.Struct, frozen=True):
    shapes: dict[Name, Shape]
    gpu: Text = "Mali-G78"
    random_kernels: Count = 12

    def __post_init__(self) -> None:
        if not self.shapes:
            raise ValueError('"shapes" is empty.')


SECTION = Section("fused_convolutions", FusedConvolutions)
