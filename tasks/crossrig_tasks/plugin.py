"""The hooks for what targets share."""

from pathlib import Path

from crossrig import Command, PlanContext, Section, Task, TaskType, hookimpl

_PACKAGE = Path(__file__).parent
RECIPES = _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parents[1] / "docker"
"""A wheel holds a copy of the checkout's `docker/`."""
_SIDES = ("--base", "--variants", "--toolchains")


@hookimpl
def crossrig_registry_sections() -> list[Section]:
    from crossrig_tasks import registry, target_options
    from crossrig_tasks.training import settings
    from crossrig_tasks.verdicts import sections

    return [*registry.SECTIONS, target_options.SECTION, *sections.SECTIONS, *settings.SECTIONS]


@hookimpl
def crossrig_task_types() -> list[TaskType]:
    from crossrig_tasks.benchmark.task_type import BENCHMARK
    from crossrig_tasks.task_types import TYPES

    return [BENCHMARK, *TYPES]


@hookimpl
def crossrig_tasks(context: PlanContext) -> list[Task]:
    from crossrig_tasks.devices.checks import check_roster
    from crossrig_tasks.suites.checks import check_suites
    from crossrig_tasks.target_options import check_target_options

    check_target_options(context)
    check_roster(context)
    check_suites(context)
    return []


@hookimpl
def crossrig_environments() -> list[Path]:
    return [RECIPES]


@hookimpl
def crossrig_commands() -> list[Command]:
    return [
        Command("init", "start a workspace", "crossrig_tasks.starting.command"),
        Command("benchmark", "verify and time the modules of an archive", "crossrig_tasks.artifact.command"),
        Command("results", "show results files, or merge their shards", "crossrig_tasks.results.command"),
        Command("ab", "compare two commits or configs, in pairs of runs", "crossrig_tasks.pairing.command", _SIDES),
        Command("compare", "judge stored results", "crossrig_tasks.verdicts.command"),
        Command("publish", "add results to a history", "crossrig_tasks.history.command"),
        Command("report", "make a dashboard of a history", "crossrig_tasks.dashboard.command"),
        Command("bisect", "find the commit behind a regression", "crossrig_tasks.bisecting.command"),
        Command("embed", "embed a C file's live ranges with the trained encoder", "crossrig_tasks.training.command"),
    ]
