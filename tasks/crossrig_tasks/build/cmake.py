"""`uses: cmake`: one task that configures and builds, and one that runs CTest."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

import msgspec

from crossrig import PlanContext, Task
from crossrig.files.globs import join, within
from crossrig.graph.labels import parse_label
from crossrig_tasks import wrapping
from crossrig_tasks.devices.assigning import devices_for, forwarding
from crossrig_tasks.platform import Platform, platform_of
from crossrig_tasks.program import bare_program
from crossrig_tasks.target_options import TargetOptions, options_for
from crossrig_tasks.task_types import CMakeOptions

_HINT = "Install CMake 3.21 or newer, as with `apt install cmake` or `brew install cmake`."
_ENABLES_TESTS = re.compile(rb"^[^#\n]*(enable_testing\s*\(|include\s*\(\s*CTest\b)", re.IGNORECASE | re.MULTILINE)
_SETS_COMPILER = re.compile(rb'(?i:set)\s*\(\s*CMAKE_\w+_COMPILER\s+"?([\w./+-]+)')
_SHIPPED_TOOLCHAIN = "toolchain.cmake"


def describe(task: Task, options: CMakeOptions, context: PlanContext) -> Iterator[Task]:
    wrapping.refuse_command(task, context)
    source = wrapping.resolve(task, context, "source", options.source)
    lists = context.read(join(source, "CMakeLists.txt"))
    if lists is None:
        raise task.origin.at("source").error(context.root, f"{task.spoken} has no {join(source, 'CMakeLists.txt')}.")
    target = options_for(context, task)
    outputs = wrapping.output_folder(task, context) or _default_outputs(task)
    platform = None if target.emulator else platform_of(context, task.target)
    task, arguments = _configured(task, source, options, target, context)
    arguments += _launching(platform, task, target, context) if platform else []
    arguments = [f"--outputs={outputs}", *(["--install"] if options.install else []), *arguments]
    build, test = wrapping.build_and_test(msgspec.structs.replace(task, outputs=(outputs,)), context)

    build = wrapping.extend(
        build,
        bare_program(context, "crossrig_tasks.programs.cmake_run", "build", *arguments, "--"),
        description=build.description or "build with CMake",
        on_device=build.on_device and not target.toolchain_file,
    )
    yield platform.for_native_build(build) if platform and os.path.isabs(target.toolchain_file or "") else build
    if task.kind == "test" or (_ENABLES_TESTS.search(lists) if options.test is None else options.test):
        flags = [*_label_flags(target, options), *options.test_args]
        flags += ["-C", options.build_type] if options.build_type else []
        arguments += [f"--test={flag}" for flag in flags] + [f"--name={test.label}", *forwarding(test)]
        yield wrapping.extend(
            test,
            bare_program(context, "crossrig_tasks.programs.cmake_run", "test", *arguments, "--"),
            description="run CTest",
            tools=("ctest", *(target.emulator or ())[:1]),
            on_device=test.on_device and not target.emulator,
        )


def _configured(
    task: Task, source: str, options: CMakeOptions, target: TargetOptions, context: PlanContext
) -> tuple[Task, list[str]]:
    """What the two tasks share: the task with all that configuring reads, and the program's arguments."""
    # With $ORIGIN, programs find their libraries wherever the outputs are restored.
    define = {"CMAKE_BUILD_RPATH_USE_ORIGIN": "ON"}
    arguments, files, shipped = [], [join(source, "CMakeUserPresets.json")] if options.preset else [], {}
    if toolchain := (target.toolchain_file or "").removeprefix("//"):
        if os.path.isabs(toolchain):
            shipped[_SHIPPED_TOOLCHAIN] = toolchain
            arguments.append(f"--toolchain={_SHIPPED_TOOLCHAIN}")
        else:
            files.append(toolchain)
            define["CMAKE_TOOLCHAIN_FILE"] = f"{{root}}/{toolchain}"
    if target.emulator:
        define["CMAKE_CROSSCOMPILING_EMULATOR"] = ";".join(target.emulator)
    if options.build_type:
        define["CMAKE_BUILD_TYPE"] = options.build_type
        arguments.append(f"--config={options.build_type}")
    configure = ["-S", join("{root}", source), *([f"--preset={options.preset}"] if options.preset else [])]
    configure += [f"-D{name}={value}" for name, value in (define | options.define).items()]
    arguments += [f"--configure={word}" for word in configure]
    arguments += [f"--build={word}" for word in (["--target", *options.build] if options.build else [])]

    task = wrapping.with_subpackages(task, context)
    elsewhere = task.inputs is None and not within(source, task.folder)
    compilers = [value for name, value in options.define.items() if re.fullmatch(r"CMAKE_\w+_COMPILER", name)]
    if toolchain:
        compilers += map(os.fsdecode, _SETS_COMPILER.findall(context.read(toolchain) or b""))
    return wrapping.extend(
        task,
        more_inputs=wrapping.existing(context, files),
        source_folders=(source, *context.subpackages(source)) if elsewhere else (),
        program=shipped,
        tools=("cmake", *wrapping.COMPILERS, *(f"{shlex.quote(name)}?" for name in compilers)),
        hints={"cmake": _HINT, "ctest": _HINT},
        pass_env=() if task.image else wrapping.COMPILER_VARIABLES,
        scratch=True,
    ), arguments


def _launching(platform: Platform, task: Task, target: TargetOptions, context: PlanContext) -> list[str]:
    """Where tests do not all run here, they go through a launcher that the task provides."""
    devices = devices_for(platform, task, context)
    if all(device.spec.form == "local" for device in devices):
        return []
    variables = ["CROSSCOMPILING_EMULATOR", *([] if target.toolchain_file else ["TEST_LAUNCHER"])]
    # A build may run its own programs, as to discover tests.
    emulator = next((device.spec.emulator for device in devices if device.spec.emulator), ())
    return [*(f"--launcher=CMAKE_{name}" for name in variables), *(f"--emulator={word}" for word in emulator)]


def _default_outputs(task: Task) -> str:
    """Outputs are removed before a task runs, so this is a name that nobody has files under."""
    label = parse_label(task.label)
    return "crossrig-out/" + "-".join(filter(None, [label.name, label.target, label.variant])).replace(",", "-")


def _label_flags(target: TargetOptions, options: CMakeOptions) -> Iterator[str]:
    """A test must match each -L. One -LE holds all exclusions, since several would have to match at once."""
    for labels in (target.include_labels, options.include_labels):
        if labels:
            yield from ("-L", _any_of(labels))
    if excluded := (*(target.exclude_labels or ()), *options.exclude_labels):
        yield from ("-LE", _any_of(excluded))


def _any_of(labels: Sequence[str]) -> str:
    escaped = (re.sub(r"[][.+?^$()|\\]", r"\\\g<0>", label).replace("*", ".*") for label in labels)
    return f"^({'|'.join(escaped)})$"
