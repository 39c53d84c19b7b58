"""The two tasks of a make or Meson project."""

import posixpath
from collections.abc import Iterator, Sequence

import msgspec

from crossrig.api import PlanContext, Task, Text, is_within, join_path
from crossrig_tasks.build.native import COMPILER_VARIABLES, COMPILERS, build_and_test, default_outputs, output_folder
from crossrig_tasks.build.target_defaults import options_for
from crossrig_tasks.program import bare_program
from crossrig_tasks.task_edits import extend_task, refuse_command, with_subpackages


class ProjectOptions(msgspec.Struct, frozen=True):
    source: Text = "."
    build: tuple[Text, ...] = ()
    install: bool = False
    test: bool | None = None


def project_tasks(
    task: Task, options: ProjectOptions, context: PlanContext, source: str, arguments: Sequence[str], *, has_tests: bool
) -> Iterator[Task]:
    """`arguments` are those that only its type's program takes. `has_tests` is a guess, which `test` overrides."""
    refuse_command(task, context)
    outputs = output_folder(task, context) or default_outputs(task)
    module, emulator = f"crossrig_tasks.build.{task.uses}.programs.run", options_for(context, task).emulator or ()
    arguments = [f"--outputs={outputs}", f"--source={source}", *arguments]
    arguments += [*(f"--build={goal}" for goal in options.build), *(["--install"] if options.install else [])]
    if not task.cache or any(tool.startswith("git ") and tool != "git --version" for tool in task.tools):
        arguments.append("--git-is-keyed")
    elsewhere = task.inputs is None and not is_within(source, task.folder)
    task = extend_task(
        msgspec.structs.replace(with_subpackages(task, context), outputs=(outputs,)),
        source_folders=(source, *context.subpackages(source)) if elsewhere else (),
        tools=COMPILERS,
        pass_env=() if task.image else COMPILER_VARIABLES,
        scratch=True,
    )
    build, test = build_and_test(task, context)
    yield extend_task(
        build,
        bare_program(context, module, "build", *arguments, "--"),
        description=build.description or f"build with {task.uses}",
        install_prefix=join_path(task.folder, posixpath.normpath(f"{outputs}/install")) if options.install else None,
        always_restored=True,
    )
    if task.kind == "test" or (has_tests if options.test is None else options.test):
        yield extend_task(
            test,
            bare_program(context, module, "test", *arguments, "--"),
            description=f"test with {task.uses}",
            tools=emulator[:1],
            on_device=test.on_device and not emulator,
            scratch_of=build.label,
            accepts=("test", "under"),
        )
