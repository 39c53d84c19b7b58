"""`uses: clang-format`, `uses: clang-tidy` and `uses: ruff`."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from crossrig.api import ALL_CPUS, PlanContext, Task, TaskType, Text, parse_globs
from crossrig_tasks.checks.config_files import OUTSIDE, with_config_files
from crossrig_tasks.checks.programs.selection import Rule
from crossrig_tasks.checks.programs.tool_files import FORMATTED
from crossrig_tasks.program import bare_program
from crossrig_tasks.task_edits import extend_task, refuse_command, with_subpackages


class CheckOptions(msgspec.Struct, frozen=True):
    program: Text | None = None
    args: tuple[str, ...] = ()


class ClangFormatOptions(CheckOptions, frozen=True):
    extensions: tuple[Text, ...] = FORMATTED


class RuffOptions(CheckOptions, frozen=True):
    command: Literal["check", "format"] = "check"


def describe_clang_format(task: Task, options: ClangFormatOptions, context: PlanContext) -> Iterator[Task]:
    yield _check(task, options, context, "check the format", [f".{one.lstrip('.')}" for one in options.extensions])


def describe_clang_tidy(task: Task, options: CheckOptions, context: PlanContext) -> Iterator[Task]:
    if not task.deps:
        problem = f'{task.display_name} needs compile commands. Name its CMake or meson build, as in deps: [":build"].'
        raise task.origin.error(context.root, problem)
    yield _check(task, options, context, "run clang-tidy")


def describe_ruff(task: Task, options: RuffOptions, context: PlanContext) -> Iterator[Task]:
    yield _check(task, options, context, f"ruff {options.command}", [options.command])


def rule_arguments(rules: Sequence[Rule]) -> list[str]:
    return [f"--rule={json.dumps(rule)}" for rule in rules]


def _check(task: Task, options: CheckOptions, context: PlanContext, description: str, own: Sequence[str] = ()) -> Task:
    refuse_command(task, context)
    if task.kind != "test":
        raise task.origin.at("kind").error(context.root, f'{task.display_name} uses "{task.uses}", so it is a test.')
    name = task.uses or ""
    program, rules = options.program or name, _rules(task, context)
    # A target's image and device are for its own code, and have no such tool.
    image = None if task.image == getattr(context.targets.get(task.target), "image", None) else task.image
    task = with_config_files(extend_task(with_subpackages(task, context), image=image), rules, options.args, context)
    arguments = [f"--program={program}", *(f"--option={word}" for word in own), *rule_arguments(rules)]
    arguments += [f"--keyed={tool.removeprefix(OUTSIDE)}" for tool in task.tools if tool.startswith(OUTSIDE)]
    module = f"crossrig_tasks.checks.programs.{name.replace('-', '_')}"
    return extend_task(
        task,
        bare_program(context, module, *arguments, "--", *options.args),
        description=task.description or description,
        tools=(f"{shlex.quote(program)} --version",),
        hints={program: _hint(name, program)},
        on_device=False,
        accepts=("fix",),
    )


def _rules(task: Task, context: PlanContext) -> list[Rule]:
    """Its `inputs` are the files that it checks."""
    try:
        rules = [Rule(*glob) for glob in parse_globs(task.folder, task.inputs or ())]
    except ValueError as problem:
        raise task.origin.at("inputs").error(context.root, f"an input of {task.display_name} {problem}.") from None
    by_default = task.inputs is None or (rules and rules[0].negated)
    return [Rule("", task.folder, (), False), *rules] if by_default else rules


def _hint(name: str, program: str) -> str:
    if name == "ruff":
        return "To get it: pip install ruff"
    if re.fullmatch(rf"{name}-\d+", program):
        return f"To get it: sudo apt install {program}"
    return f"To get it: sudo apt install {name}. Or name one that you have, as in `program: {name}-19`."


CHECKS = (
    TaskType(name="clang-format", kind="test", options=ClangFormatOptions, describe=describe_clang_format),
    TaskType(name="clang-tidy", kind="test", options=CheckOptions, describe=describe_clang_tidy, cpus=ALL_CPUS),
    TaskType(name="ruff", kind="test", options=RuffOptions, describe=describe_ruff),
)
