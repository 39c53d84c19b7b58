"""The toolchain `openvino`. Every command imports this, so the hook imports what it returns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crossrig.api import hookimpl

if TYPE_CHECKING:
    from crossrig_tasks.api import ToolchainType


@hookimpl
def crossrig_toolchains() -> list[ToolchainType]:
    from crossrig_openvino.toolchain import OPENVINO

    return [OPENVINO]
