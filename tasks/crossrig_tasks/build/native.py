"""What the task types for native build systems share: their keys, and their two tasks."""

import glob

import msgspec

from crossrig.api import PlanContext, Task, Text, parse_label


class NativeOptions(msgspec.Struct, frozen=True):
    test: bool | None = None
    include_labels: tuple[Text, ...] = ()
    exclude_labels: tuple[Text, ...] = ()


COMPILER_VARIABLES = ("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS")


COMPILERS = ("cc?", "c++?", "$CC", "$CXX")


def output_folder(task: Task, context: PlanContext) -> str | None:
    if len(task.outputs) > 1 or any(glob.has_magic(text) or text.startswith(("!", "/")) for text in task.outputs):
        problem = (
            f'the outputs of {task.display_name} must be one folder, which "{task.uses}" fills with what it builds.'
        )
        raise task.origin.at("outputs").error(context.root, problem)
    return task.outputs[0] if task.outputs else None


def default_outputs(task: Task) -> str:
    """Outputs are removed before a task runs, so this is a name that nobody has files under."""
    label = parse_label(task.label)
    return "crossrig-out/" + "-".join(filter(None, [label.name, label.target, label.variant])).replace(",", "-")


def build_and_test(task: Task, context: PlanContext) -> tuple[Task, Task]:
    """Split a declared task into a build, and a test that depends on it. Give each its command with `extend_task`.

    They are `name` and `name-test`; or, if it was declared as a test, `name-build` and `name`. Both keep its variant
    and target, and the test runs on the target's device.
    """
    label, target = parse_label(task.label), context.targets.get(task.target)
    suffixes = ("-build", "") if task.kind == "test" else ("", "-test")
    building, testing = (str(label._replace(name=label.name + suffix)) for suffix in suffixes)
    build, test = (msgspec.structs.replace(task, label=name) for name in (building, testing))
    if task.kind == "test":
        build = msgspec.structs.replace(build, kind="build", on_device=bool(target and "build" in target.device_kinds))
    else:
        test = msgspec.structs.replace(test, on_device=bool(target and "test" in target.device_kinds))
    return build, msgspec.structs.replace(
        test, kind="test", outputs=(), export=(), deps=(*task.deps, *task.export, building)
    )
