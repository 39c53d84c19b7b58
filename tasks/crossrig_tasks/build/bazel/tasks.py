"""`uses: bazel`: one task for `bazel build`, and one for `bazel test`."""

import posixpath
from collections.abc import Iterator

from crossrig.api import ALL_CPUS, PlanContext, Task, TaskType, Text, ancestors, join_path
from crossrig_tasks.build.native import COMPILERS, NativeOptions, build_and_test, output_folder
from crossrig_tasks.build.target_defaults import options_for
from crossrig_tasks.program import bare_program
from crossrig_tasks.task_edits import extend_task, refuse_command

_MARKERS = ("MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel")


class BazelOptions(NativeOptions, frozen=True):
    patterns: tuple[Text, ...] = ("...",)
    flags: tuple[Text, ...] = ()
    startup_flags: tuple[Text, ...] = ()


def describe(task: Task, options: BazelOptions, context: PlanContext) -> Iterator[Task]:
    refuse_command(task, context)
    if task.kind == "test" and options.test is False:
        raise task.origin.at("test").error(
            context.root, f'{task.display_name} is a test, so it cannot have "test: false".'
        )
    tops = (
        folder
        for folder in ancestors(task.folder)
        if any(context.consult(join_path(folder, name)) for name in _MARKERS)
    )
    top = next(tops, None)
    if top is None:
        raise task.origin.at("uses").error(
            context.root, f"{task.display_name} is not in a folder with {' or '.join(_MARKERS[:2])}."
        )
    target, outputs = options_for(context, task), output_folder(task, context)
    task = extend_task(
        task,
        # Any of Bazel's packages may depend on any other.
        source_folders=(top, *context.subpackages(top)) if task.inputs is None else (),
        tools=("bazel", *COMPILERS),
        hints={"bazel": "Install Bazelisk under that name, or `apt install bazel-bootstrap`."},
        pass_env=("USE_BAZEL_VERSION",) if task.image else ("USE_BAZEL_VERSION", "CC", "CXX", "JAVA_HOME"),
        caches={"BAZEL_OUTPUT_ROOT": "bazel"},
    )
    # Bazel's filters have no wildcards.
    excluded = [f"-{label.rstrip('*')}" for label in (*(target.exclude_labels or ()), *options.exclude_labels)]
    included = [label.rstrip("*") for label in options.include_labels or target.include_labels or ()]
    flags = [*(target.bazel_flags or ()), *([f"--build_tag_filters={','.join(excluded)}"] if excluded else [])]
    arguments = [f"--workspace={posixpath.relpath(f'/{top}', f'/{task.folder}')}"]
    arguments += [f"--startup={flag}" for flag in options.startup_flags]
    arguments += [f"--flag={flag}" for flag in (*flags, *options.flags)]
    arguments += [f"--pattern={pattern}" for pattern in options.patterns]

    build, test = build_and_test(task, context)
    collect = [f"--outputs={outputs}"] if outputs else []
    command = bare_program(context, "crossrig_tasks.build.bazel.programs.run", "build", *collect, *arguments, "--")
    yield extend_task(build, command, description=build.description or "bazel build")
    if options.test is not False:
        filters = [f"--flag=--test_tag_filters={','.join(included + excluded)}"] if included or excluded else []
        command = bare_program(context, "crossrig_tasks.build.bazel.programs.run", "test", *filters, *arguments, "--")
        yield extend_task(test, command, description="bazel test", accepts=("test", "under"))


BAZEL = TaskType(name="bazel", kind="build", options=BazelOptions, describe=describe, cpus=ALL_CPUS)
