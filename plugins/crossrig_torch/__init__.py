"""The format `torch`. Every command imports this, so the hook imports what it returns."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crossrig.api import hookimpl

if TYPE_CHECKING:
    from crossrig_tasks.api import Importer


@hookimpl
def crossrig_importers() -> list[Importer]:
    from crossrig_torch.importer import TorchImporter

    return [TorchImporter()]
