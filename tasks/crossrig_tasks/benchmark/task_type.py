"""`uses: benchmark`: a task whose command is one sample."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from crossrig import PlanContext, Task, TaskType
from crossrig.config.fields import Count, Text
from crossrig_tasks.benchmark.measurement import USES, Format
from crossrig_tasks.suites.ids import Id

if TYPE_CHECKING:
    from crossrig.running.batch import Batch


class Options(msgspec.Struct, frozen=True):
    format: Format = "time"
    runs: Count | None = None
    verify: Text | tuple[str, ...] = ()
    id: Id | None = None


def _describe(task: Task, options: Options, context: PlanContext) -> Iterator[Task]:
    from crossrig_tasks.benchmark.declared import describe

    return describe(task, options, context)


def _coordinate(batch: "Batch") -> None:
    from crossrig_tasks.benchmark.coordinator import coordinate

    coordinate(batch)


BENCHMARK = TaskType(name=USES, kind="benchmark", options=Options, describe=_describe, coordinator=_coordinate)
