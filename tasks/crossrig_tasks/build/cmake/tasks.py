"""`uses: cmake`: one task that configures and builds, and one that runs CTest."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

import msgspec

from crossrig.api import ALL_CPUS, PlanContext, Task, TaskType, Text, is_within, join_path, parse_label
from crossrig_tasks.build.native import COMPILER_VARIABLES, COMPILERS, NativeOptions, build_and_test, output_folder
from crossrig_tasks.build.target_defaults import options_for
from crossrig_tasks.devices.assignment import forwarded_variables
from crossrig_tasks.devices.target import DeviceTarget, device_target
from crossrig_tasks.program import bare_program
from crossrig_tasks.target_options import TargetOptions
from crossrig_tasks.task_edits import existing_inputs, extend_task, refuse_command, resolve_path, with_subpackages

_HINT = "Install CMake 3.21 or newer, as with `apt install cmake` or `brew install cmake`."
_ENABLES_TESTS = re.compile(rb"^[^#\n]*(enable_testing\s*\(|include\s*\(\s*CTest\b)", re.IGNORECASE | re.MULTILINE)
_SETS_COMPILER = re.compile(rb'(?i:set)\s*\(\s*CMAKE_\w+_COMPILER\s+"?([\w./+-]+)')
_SHIPPED_TOOLCHAIN = "toolchain.cmake"


class CMakeOptions(NativeOptions, frozen=True):
    source: Text = "."
    preset: Text | None = None
    build_type: Text | None = None
    define: dict[Text, str] = msgspec.field(default_factory=dict)
    build: tuple[Text, ...] = ()
    install: bool = False
    test_args: tuple[str, ...] = ()


def describe(task: Task, options: CMakeOptions, context: PlanContext) -> Iterator[Task]:
    refuse_command(task, context)
    source = resolve_path(task, context, "source", options.source)
    lists = context.read(join_path(source, "CMakeLists.txt"))
    if lists is None:
        raise task.origin.at("source").error(
            context.root, f"{task.display_name} has no {join_path(source, 'CMakeLists.txt')}."
        )
    defaults = options_for(context, task)
    outputs = output_folder(task, context) or _default_outputs(task)
    target = None if defaults.emulator else device_target(context, task.target)
    task, arguments = _configured(task, source, options, defaults, context)
    arguments += _launching(target, task, defaults, context) if target else []
    arguments = [f"--outputs={outputs}", *(["--install"] if options.install else []), *arguments]
    build, test = build_and_test(msgspec.structs.replace(task, outputs=(outputs,)), context)

    build = extend_task(
        build,
        bare_program(context, "crossrig_tasks.build.cmake.programs.run", "build", *arguments, "--"),
        description=build.description or "build with CMake",
        on_device=build.on_device and not defaults.toolchain_file,
    )
    yield target.for_native_build(build) if target and os.path.isabs(defaults.toolchain_file or "") else build
    if task.kind == "test" or (_ENABLES_TESTS.search(lists) if options.test is None else options.test):
        flags = [word for labels in (defaults.include_labels, options.include_labels) for word in _including(labels)]
        flags += options.test_args
        if excluded := (*(defaults.exclude_labels or ()), *options.exclude_labels):
            arguments.append(f"--exclude-labels={_any_of(excluded)}")
        arguments += [f"--test={flag}" for flag in flags] + [f"--name={test.label}", *forwarded_variables(test)]
        yield extend_task(
            test,
            bare_program(context, "crossrig_tasks.build.cmake.programs.run", "test", *arguments, "--"),
            description="run CTest",
            tools=("ctest", *(defaults.emulator or ())[:1]),
            on_device=test.on_device and not defaults.emulator,
        )


def _configured(
    task: Task, source: str, options: CMakeOptions, defaults: TargetOptions, context: PlanContext
) -> tuple[Task, list[str]]:
    """What the two tasks share: the task with all that configuring reads, and the program's arguments."""
    # With $ORIGIN, programs find their libraries wherever the outputs are restored.
    define = {"CMAKE_BUILD_RPATH_USE_ORIGIN": "ON"}
    arguments, files, shipped = [], [join_path(source, "CMakeUserPresets.json")] if options.preset else [], {}
    if toolchain := (defaults.toolchain_file or "").removeprefix("//"):
        if os.path.isabs(toolchain):
            shipped[_SHIPPED_TOOLCHAIN] = toolchain
            arguments.append(f"--toolchain={_SHIPPED_TOOLCHAIN}")
        else:
            files.append(toolchain)
            define["CMAKE_TOOLCHAIN_FILE"] = f"{{root}}/{toolchain}"
    if defaults.emulator:
        define["CMAKE_CROSSCOMPILING_EMULATOR"] = ";".join(defaults.emulator)
    if options.build_type:
        define["CMAKE_BUILD_TYPE"] = options.build_type
        arguments.append(f"--config={options.build_type}")
    arguments += [f"--source={source}", *([f"--preset={options.preset}"] if options.preset else [])]
    arguments += [f"--configure=-D{name}={value}" for name, value in (define | options.define).items()]
    if not task.cache or any(re.match(r"git (?!--version)", tool) for tool in task.tools):
        arguments.append("--git-is-keyed")
    arguments += [f"--build={word}" for word in (["--target", *options.build] if options.build else [])]

    task = with_subpackages(task, context)
    elsewhere = task.inputs is None and not is_within(source, task.folder)
    compilers = [value for name, value in options.define.items() if re.fullmatch(r"CMAKE_\w+_COMPILER", name)]
    if toolchain:
        compilers += map(os.fsdecode, _SETS_COMPILER.findall(context.read(toolchain) or b""))
    return extend_task(
        task,
        more_inputs=existing_inputs(context, files),
        source_folders=(source, *context.subpackages(source)) if elsewhere else (),
        program=shipped,
        tools=("cmake", *COMPILERS, *(f"{shlex.quote(name)}?" for name in compilers)),
        hints={"cmake": _HINT, "ctest": _HINT},
        pass_env=() if task.image else COMPILER_VARIABLES,
        scratch=True,
    ), arguments


def _launching(target: DeviceTarget, task: Task, defaults: TargetOptions, context: PlanContext) -> list[str]:
    """Where tests do not all run here, they go through a launcher that the task provides."""
    devices = target.devices_for(task, context)
    if all(device.spec.transport == "local" for device in devices):
        return []
    variables = ["CROSSCOMPILING_EMULATOR", *([] if defaults.toolchain_file else ["TEST_LAUNCHER"])]
    # A build may run its own programs, as to discover tests.
    emulator = next((device.spec.emulator for device in devices if device.spec.emulator), ())
    return [*(f"--launcher=CMAKE_{name}" for name in variables), *(f"--emulator={word}" for word in emulator)]


def _default_outputs(task: Task) -> str:
    """Outputs are removed before a task runs, so this is a name that nobody has files under."""
    label = parse_label(task.label)
    return "crossrig-out/" + "-".join(filter(None, [label.name, label.target, label.variant])).replace(",", "-")


def _including(labels: Sequence[str] | None) -> list[str]:
    """A test must match each -L."""
    return ["-L", _any_of(labels)] if labels else []


def _any_of(labels: Sequence[str]) -> str:
    escaped = (re.sub(r"[][.+?^$()|\\]", r"\\\g<0>", label).replace("*", ".*") for label in labels)
    return f"^({'|'.join(escaped)})$"


CMAKE = TaskType(name="cmake", kind="build", options=CMakeOptions, describe=describe, cpus=ALL_CPUS)
