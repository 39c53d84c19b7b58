"""One case of the pair of convolutions: its numbers, NumPy's result, and how both are laid out for the kernels."""

from typing import Any, NamedTuple

import numpy as np


class Case(NamedTuple):
    """The launcher reads these in this order."""

    name: str
    image: int
    half: int
    channels: int
    outputs: int
    kernel_y: int
    kernel_x: int
    height: int
    width: int
    stride_y: int
    stride_x: int
    dilation_y: int
    dilation_x: int
    top: int
    left: int
    out_height: int
    out_width: int

    @property
    def dtype(self) -> Any:
        return np.float16 if self.half else np.float32

    @property
    def file(self) -> str:
        return self.name.replace("/", "+")

    def __str__(self) -> str:
        return " ".join(map(str, [self.name, self.file, *self[1:]]))


class Operands(NamedTuple):
    source: Any
    """Height, width, channel."""
    depthwise_bias: Any
    depthwise: Any
    """Row, column, channel."""
    pointwise_bias: Any
    pointwise: Any
    """Channel, output."""


def read_cases(text: str) -> list[Case]:
    return [Case(name, *map(int, numbers)) for name, _, *numbers in map(str.split, text.splitlines())]


def out_extent(size: int, kernel: int, stride: int, dilation: int, padding: int) -> int:
    """`padding` is that of both ends together."""
    return (size + padding - dilation * (kernel - 1) - 1) // stride + 1


def random_operands(case: Case, chance: Any) -> Operands:
    """Already rounded to the storage type, so that the reference starts from the same numbers."""
    channels, outputs = case.channels, case.outputs
    shapes = [
        (case.height, case.width, channels),
        channels,
        (case.kernel_y, case.kernel_x, channels),
        outputs,
        (channels, outputs),
    ]
    return Operands(*(chance.uniform(-1, 1, shape).astype(case.dtype).astype(np.float64) for shape in shapes))


def reference(case: Case, operands: Operands) -> Any:
    reach_y = (case.out_height - 1) * case.stride_y + (case.kernel_y - 1) * case.dilation_y + 1
    reach_x = (case.out_width - 1) * case.stride_x + (case.kernel_x - 1) * case.dilation_x + 1
    padded = np.pad(operands.source, [(case.top, reach_y), (case.left, reach_x), (0, 0)])
    between = operands.depthwise_bias + np.zeros((case.out_height, case.out_width, 1))
    for row, column in np.ndindex(case.kernel_y, case.kernel_x):
        window = padded[row * case.dilation_y :: case.stride_y, column * case.dilation_x :: case.stride_x]
        between += window[: case.out_height, : case.out_width] * operands.depthwise[row, column]
    return between @ operands.pointwise + operands.pointwise_bias


def pack_source(case: Case, operands: Operands) -> bytes:
    """By row, group of four channels and column. So a row beyond the tensor is beyond its image too."""
    return bytes(_in_fours(operands.source).transpose(0, 2, 1, 3).astype(case.dtype).tobytes())


def pack_weights(case: Case, operands: Operands) -> bytes:
    """In the order of kernels.cl."""
    pointwise = np.pad(operands.pointwise, [(0, -case.channels % 4), (0, 0)])
    parts = [
        _in_fours(operands.depthwise_bias),
        _in_fours(operands.depthwise).transpose(2, 0, 1, 3),
        _in_fours(operands.pointwise_bias),
        _in_fours(pointwise).transpose(1, 0, 2),
    ]
    return b"".join(part.astype(case.dtype).tobytes() for part in parts)


def unpack_result(case: Case, data: bytes) -> Any:
    groups = np.frombuffer(data, case.dtype).reshape(case.out_height, -1, case.out_width, 4)
    return groups.transpose(0, 2, 1, 3).reshape(case.out_height, case.out_width, -1)[..., : case.outputs]


def _in_fours(values: Any) -> Any:
    """The last axis, padded with zeros, as two."""
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % 4)])
    return padded.reshape(*values.shape[:-1], -1, 4)
