"""When a depthwise convolution and the convolution after it may run as one kernel on a Mali GPU.

These are the conditions that TensorFlow Lite set in 2021. Its successor turns the fusion off for every Mali, so
`benchmark-mali` shows what was measured beside what they choose.
"""

from typing import NamedTuple

from crossrig_mali.generations import FIFTH, VALHALL, generation_of, is_mali

_MOST_CHANNELS, _MOST_TAPS, _MOST_OUTPUTS = 16, 144, 16
"""Together these keep the 1x1 matrix within its own limit of 256."""


class Pair(NamedTuple):
    channels: int
    outputs: int
    kernel: tuple[int, int] = (3, 3)
    image: bool = True
    """Whether the input is a 2D image, which reads as zero outside, and not a buffer."""
    half: bool = True
    multiplier: int = 1
    constant_weights: bool = True
    readers: int = 1
    """Of the depthwise convolution's output."""
    activation_between: bool = False
    already_fused: bool = False
    second_kernel: tuple[int, int] = (1, 1)
    second_stride: tuple[int, int] = (1, 1)
    second_dilation: tuple[int, int] = (1, 1)
    second_padded: bool = False


def obstacles(gpu: str, pair: Pair) -> list[str]:
    """Every reason why the pair may not be fused. The depthwise stride, dilation and padding never matter."""
    taps = pair.channels * pair.kernel[0] * pair.kernel[1]
    conditions = {
        "the weights are not constant": pair.constant_weights,
        f"the depthwise output has {pair.readers} readers": pair.readers == 1,
        "there is an activation between the two": not pair.activation_between,
        "the depthwise convolution is already in another fusion": not pair.already_fused,
        f"the channel multiplier is {pair.multiplier}, not 1": pair.multiplier == 1,
        "the second convolution is not 1x1": pair.second_kernel == (1, 1),
        "the second convolution has a stride": pair.second_stride == (1, 1),
        "the second convolution is dilated": pair.second_dilation == (1, 1),
        "the second convolution is padded": not pair.second_padded,
        "it is f32, not half": pair.half,
        "a buffer does not read as zero outside": pair.image,
        f"{pair.channels} channels is over {_MOST_CHANNELS}": pair.channels <= _MOST_CHANNELS,
        f"{taps} depthwise weights is over {_MOST_TAPS}": taps <= _MOST_TAPS,
        f"{pair.outputs} outputs is over {_MOST_OUTPUTS}": pair.outputs <= _MOST_OUTPUTS,
    }
    return [*_of_the_gpu(gpu), *(reason for reason, holds in conditions.items() if not holds)]


def _of_the_gpu(gpu: str) -> list[str]:
    generation = generation_of(gpu)
    if generation is None:
        return [f"the generation of {gpu} is unknown" if is_mali(gpu) else f"{gpu} is not a Mali"]
    recent = generation.family == FIFTH or (generation.family == VALHALL and generation.number != 1)
    return [] if recent else [f"{gpu} is {generation}, before Valhall 2"]
