"""`uses: lit`: a suite of LLVM's test runner."""

import shlex
from collections.abc import Iterator

import msgspec

from crossrig.api import ALL_CPUS, PlanContext, Task, TaskType, Text, is_within, join_path
from crossrig_tasks.build.target_defaults import options_for
from crossrig_tasks.program import bare_program
from crossrig_tasks.task_edits import extend_task, refuse_command, resolve_path, with_subpackages
from crossrig_tasks.testing.lit.programs.config_names import CONFIGS, TEMPLATES

IMAGE = "lit"
_USUAL_FOLDERS = (".", "test", "tests")
_DEBIANS_FILECHECK = shlex.join(["sh", "-c", "cksum /usr/lib/llvm-*/bin/FileCheck"])


class LitOptions(msgspec.Struct, frozen=True):
    suite: Text | None = None
    args: tuple[str, ...] = ()


def describe(task: Task, options: LitOptions, context: PlanContext) -> Iterator[Task]:
    refuse_command(task, context)
    suite, emulator = _suite(task, options, context), options_for(context, task).emulator
    elsewhere = task.inputs is None and not is_within(suite, task.folder)
    if task.image in (None, getattr(context.targets.get(task.target), "image", None)):
        # A build with no image runs on this machine, and its programs and paths may mean nothing in a container.
        placement = "host" if task.deps and not task.image else task.placement
        task = msgspec.structs.replace(task, image=IMAGE, placement=placement)
    yield extend_task(
        with_subpackages(task, context),
        bare_program(context, "crossrig_tasks.testing.lit.programs.run", suite, *options.args),
        description=task.description or "run lit",
        source_folders=(suite, *context.subpackages(suite)) if elsewhere else (),
        tools=("FileCheck?", _DEBIANS_FILECHECK, *(emulator or ())[:1]),
        on_device=task.on_device and not emulator,
        scratch=True,
        accepts=("test", "under"),
    )


def _suite(task: Task, options: LitOptions, context: PlanContext) -> str:
    for name in [options.suite] if options.suite else _USUAL_FOLDERS:
        folder = resolve_path(task, context, "suite", name)
        if any(context.consult(join_path(folder, config)) for config in (*CONFIGS, *TEMPLATES)):
            return folder
    where = f'"{options.suite}".' if options.suite else 'its folder, "test" or "tests". Name the folder with "suite".'
    raise task.origin.at("suite" if options.suite else "uses").error(
        context.root, f"{task.display_name} has no lit.cfg.py, lit.cfg or lit.site.cfg.py.in in {where}"
    )


LIT = TaskType(name="lit", kind="test", options=LitOptions, describe=describe, cpus=ALL_CPUS)
