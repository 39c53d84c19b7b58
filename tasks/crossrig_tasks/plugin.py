"""The hooks for what targets share."""

from pathlib import Path

from crossrig import Section, TaskType, hookimpl


@hookimpl
def crossrig_registry_sections() -> tuple[Section, ...]:
    from crossrig_tasks.registry import SECTIONS

    return SECTIONS


@hookimpl
def crossrig_task_types() -> list[TaskType]:
    from crossrig_tasks.benchmark.task_type import BENCHMARK

    return [BENCHMARK]


@hookimpl
def crossrig_environments() -> list[Path]:
    package = Path(__file__).parent
    in_wheel = package / "recipes"
    return [in_wheel if in_wheel.is_dir() else package.parents[1] / "docker"]
