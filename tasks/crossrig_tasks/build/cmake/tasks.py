"""`uses: cmake`: one task that configures and builds, and one that runs CTest."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence

import msgspec

from crossrig.api import ALL_CPUS, PlanContext, Task, TaskType, Text, is_within, join_path
from crossrig_tasks.build.native import (
    COMPILER_VARIABLES,
    COMPILERS,
    NativeOptions,
    build_and_test,
    default_outputs,
    output_folder,
)
from crossrig_tasks.build.setup.modes import build_type_for, current_mode
from crossrig_tasks.build.target_defaults import declared_options, options_for
from crossrig_tasks.devices.target import device_target
from crossrig_tasks.program import bare_program
from crossrig_tasks.target_options import TargetOptions
from crossrig_tasks.task_edits import existing_inputs, extend_task, refuse_command, resolve_path, with_subpackages

_HINT = "Install CMake 3.21 or newer, as with `apt install cmake` or `brew install cmake`."
_ENABLES_TESTS = re.compile(rb"^[^#\n]*(enable_testing\s*\(|include\s*\(\s*CTest\b)", re.IGNORECASE | re.MULTILINE)
_SETS_COMPILER = re.compile(rb'(?i:set)\s*\(\s*CMAKE_\w+_COMPILER\s+"?([\w./+-]+)')
_INCLUDES = re.compile(rb'^[^#\n]*include\s*\(\s*"?(?:\$\{\w+\}/)?([\w./-]+)', re.IGNORECASE | re.MULTILINE)


class CMakeOptions(NativeOptions, frozen=True):
    source: Text = "."
    preset: Text | None = None
    build_type: Text | None = None
    define: dict[Text, str] = msgspec.field(default_factory=dict)
    build: tuple[Text, ...] = ()
    install: bool = False
    test_args: tuple[str, ...] = ()
    incremental: bool = False


def describe(task: Task, options: CMakeOptions, context: PlanContext) -> Iterator[Task]:
    refuse_command(task, context)
    source = resolve_path(task, context, "source", options.source)
    lists = context.read(join_path(source, "CMakeLists.txt"))
    if lists is None:
        raise task.origin.at("source").error(
            context.root, f"{task.display_name} has no {join_path(source, 'CMakeLists.txt')}."
        )
    defaults = options_for(context, task)
    outputs = output_folder(task, context) or default_outputs(task)
    target = None if defaults.emulator else device_target(context, task.target)
    task, arguments = _configured(task, source, options, defaults, context)
    arguments = [f"--outputs={outputs}", *(["--install"] if options.install else []), *arguments]
    build, test = build_and_test(msgspec.structs.replace(task, outputs=(outputs,)), context)

    build = extend_task(
        build,
        bare_program(context, "crossrig_tasks.build.cmake.programs.run", "build", *arguments, "--"),
        description=build.description or "build with CMake",
        updates_outputs=True,
        always_restored=True,
        on_device=build.on_device and not defaults.toolchain_file,
        install_prefix=join_path(task.folder, posixpath.normpath(f"{outputs}/install")) if options.install else None,
    )
    yield target.for_native_build(build) if target and os.path.isabs(defaults.toolchain_file or "") else build
    if task.kind == "test" or (_enables_tests(source, lists, context) if options.test is None else options.test):
        declared = declared_options(context, task).include_labels
        if defaults.include_labels and not declared:
            test = extend_task(test, env={"CROSSRIG_TARGET_LABELS": _any_of(defaults.include_labels)})
        flags = [word for labels in (declared, options.include_labels) for word in _including(labels)]
        flags += options.test_args
        if excluded := (*(defaults.exclude_labels or ()), *options.exclude_labels):
            arguments.append(f"--exclude-labels={_any_of(excluded)}")
        arguments += [f"--test={flag}" for flag in flags]
        yield extend_task(
            test,
            bare_program(context, "crossrig_tasks.build.cmake.programs.run", "test", *arguments, "--"),
            description="run CTest",
            scratch_of=build.label,
            incremental=options.incremental,
            tools=("ctest", *(defaults.emulator or ())[:1]),
            on_device=test.on_device and not defaults.emulator,
            accepts=("test", "under"),
        )


def _configured(
    task: Task, source: str, options: CMakeOptions, defaults: TargetOptions, context: PlanContext
) -> tuple[Task, list[str]]:
    """What the two tasks share: the task with all that configuring reads, and the program's arguments."""
    # With $ORIGIN, programs find their libraries wherever the outputs are restored.
    define = {"CMAKE_BUILD_RPATH_USE_ORIGIN": "ON"}
    arguments, files = [], [join_path(source, "CMakeUserPresets.json")] if options.preset else []
    if options.build_type:
        define["CMAKE_BUILD_TYPE"] = options.build_type
    define |= current_mode(context).define | options.define
    own_type = define.get("CMAKE_BUILD_TYPE") or options.preset
    if build_type := build_type_for(task, context, own=own_type):
        define["CMAKE_BUILD_TYPE"] = build_type
    if config := build_type or options.build_type:
        arguments.append(f"--config={config}")
    arguments += [f"--source={source}", *([f"--preset={options.preset}"] if options.preset else [])]
    arguments += [f"--configure=-D{name}={value}" for name, value in define.items()]
    if not task.cache or any(re.match(r"git (?!--version)", tool) for tool in task.tools):
        arguments.append("--git-is-keyed")
    arguments += [f"--build={word}" for word in (["--target", *options.build] if options.build else [])]

    task = with_subpackages(task, context)
    elsewhere = task.inputs is None and not is_within(source, task.folder)
    compilers = [value for name, value in options.define.items() if re.fullmatch(r"CMAKE_\w+_COMPILER", name)]
    if toolchain := (defaults.toolchain_file or "").removeprefix("//"):
        compilers += map(os.fsdecode, _SETS_COMPILER.findall(context.read(toolchain) or b""))
    return extend_task(
        task,
        more_inputs=existing_inputs(context, files),
        source_folders=(source, *context.subpackages(source)) if elsewhere else (),
        tools=("cmake", *COMPILERS, *(f"{shlex.quote(name)}?" for name in compilers)),
        hints={"cmake": _HINT, "ctest": _HINT},
        pass_env=() if task.image else COMPILER_VARIABLES,
        scratch=True,
        caches={"CROSSRIG_DOWNLOADS": "cmake-downloads"},
    ), arguments


def _enables_tests(source: str, lists: bytes, context: PlanContext) -> bool:
    """In the top file, or in one that it includes."""
    names = (name.decode() for name in _INCLUDES.findall(lists))
    paths = (path for name in names for path in ((name,) if "." in name else (f"cmake/{name}.cmake",)))
    included = (context.read(posixpath.normpath(join_path(source, path))) or b"" for path in paths if path[0] != "/")
    return bool(_ENABLES_TESTS.search(lists)) or any(map(_ENABLES_TESTS.search, included))


def _including(labels: Sequence[str] | None) -> list[str]:
    """A test must match each -L."""
    return ["-L", _any_of(labels)] if labels else []


def _any_of(labels: Sequence[str]) -> str:
    escaped = (re.sub(r"[][.+?^$()|\\]", r"\\\g<0>", label).replace("*", ".*") for label in labels)
    return f"^({'|'.join(escaped)})$"


CMAKE = TaskType(name="cmake", kind="build", options=CMakeOptions, describe=describe, cpus=ALL_CPUS)
