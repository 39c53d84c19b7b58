"""The toolchain `litert`, and the format `tflite`. Every command imports this, so each hook imports what it returns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crossrig.api import hookimpl

if TYPE_CHECKING:
    from crossrig_tasks.api import Importer, ToolchainType


@hookimpl
def crossrig_toolchains() -> list[ToolchainType]:
    from crossrig_litert.toolchain import LITERT

    return [LITERT]


@hookimpl
def crossrig_importers() -> list[Importer]:
    from crossrig_litert.importer import TfLiteImporter

    return [TfLiteImporter()]
