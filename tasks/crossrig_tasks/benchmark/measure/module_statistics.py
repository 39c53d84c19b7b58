"""A compiled module's sizes, dispatches and compile time."""

import msgspec

from crossrig.api import Batch
from crossrig_tasks.benchmark.measure.measurement import ModuleSource
from crossrig_tasks.benchmark.results.records import ModuleStatistics


def module_statistics(batch: Batch, source: ModuleSource) -> ModuleStatistics:
    path = batch.workspace.root / source.path
    record = msgspec.json.decode(path.with_name("module.json").read_bytes())
    seconds = [batch.seconds(label) for label in source.steps]
    measured = {
        "id": source.id,
        "name": source.name,
        "label": source.label,
        "compile_seconds": round(sum(filter(None, seconds)), 3) if seconds else None,
        "file_bytes": path.stat().st_size,
    }
    return msgspec.convert(record | measured, ModuleStatistics)
