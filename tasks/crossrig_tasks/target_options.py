"""The record in which a target says how native code is built and tested for it."""

from collections.abc import Iterable

import msgspec

from crossrig.api import Text, require_types


class TargetOptions(msgspec.Struct, frozen=True):
    """How native code is built and tested for a target. `target_options` in `registry.yaml` has the same keys."""

    toolchain_file: Text | None = None
    """Relative to the root; in a plugin, the absolute path of a file that it ships."""
    emulator: tuple[Text, ...] | None = None
    bazel_flags: tuple[Text, ...] | None = None
    include_labels: tuple[Text, ...] | None = None
    exclude_labels: tuple[Text, ...] | None = None
    triple: Text | None = None
    """As in `aarch64-linux-gnu`. With it, tasks cross-compile, by default with the GCC that is named after it."""
    cc: Text | None = None
    cxx: Text | None = None
    ar: Text | None = None
    sysroot: Text | None = None
    environment_script: Text | None = None
    """A `sh` script that is sourced before each task's command. Its path is as that of `toolchain_file`."""

    def __post_init__(self) -> None:
        require_types(self)


NOT_ON_A_CPU = ("requires-gpu*", "driver=vulkan", "driver=cuda", "driver=hip", "driver=metal")
"""For `exclude_labels`: the labels of tests that need a GPU."""


def target_options_in(options: Iterable[object]) -> TargetOptions:
    """The one among a target's `options`."""
    return next((found for found in options if isinstance(found, TargetOptions)), TargetOptions())
