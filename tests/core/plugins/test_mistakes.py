"""Mistakes that a plugin's author makes are reported in a line that names the cause."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from crossrig.api import Plugins, TaskType, UsageError, Workspace, hookimpl, parse_label
from crossrig_tasks import plugin as built_in
from crossrig_tasks.api import DeviceSpec, DeviceTarget, TargetOptions, extend_task


class Listed(msgspec.Struct):
    files: list[str] = []


class Unreadable(msgspec.Struct):
    files: set[str] = set()


@dataclass
class NotAStruct:
    files: str = ""


class Bare(DeviceTarget, frozen=True):
    devices_named: tuple[str, ...] = ()

    def default_devices(self):
        return {name: DeviceSpec(targets=(self.name,), emulator=("env",)) for name in self.devices_named}


def plan(rig, task, **hooks):
    rig.write({"tasks.yaml": f"tasks:\n  t: {task}", "CMakeLists.txt": ""})
    plugin = SimpleNamespace(**{f"crossrig_{name}": hookimpl(returning(item)) for name, item in hooks.items()})
    return Workspace(rig.root, Plugins({"tasks": built_in, "mine": plugin}, ["tasks"])).plan.tasks


def returning(item):
    return lambda: [item]


def task_type(options, **fields):
    def describe(task, given, context):
        return [extend_task(task, **{"run": tuple(given.files)} | fields)]

    return TaskType(name="mine", kind="build", options=options, describe=describe)


def target(**fields):
    return Bare(name="bare", description="", image=None, transports=(), archs={"a": "a"}, **fields)


def test_a_key_may_be_declared_as_a_list(rig):
    assert plan(rig, "{uses: mine, files: [a, b]}", task_types=task_type(Listed))["//:t"].run == ("a", "b")


@pytest.mark.parametrize(
    ("mine", "expected"),
    [
        (task_type(Unreadable), r"tasks.yaml:2: .*declares it as set"),
        (task_type(NotAStruct), "NotAStruct .* must be a msgspec.Struct"),
        (task_type(Listed, outputs="a.h"), r"outputs='a.h', which must be a tuple, such as \('a.h',\)"),
        (task_type(Listed, label=parse_label("//:u")), "label=.* must be a str"),
    ],
)
def test_a_mistake_in_a_task_type(rig, mine, expected):
    with pytest.raises(UsageError, match=expected):
        plan(rig, "{uses: mine, files: [a]}", task_types=mine)


def test_a_field_of_the_wrong_type_is_refused_where_it_is_given():
    with pytest.raises(UsageError, match=r"toolchain_file=.* must be a str"):
        TargetOptions(toolchain_file=Path("a.cmake"))
    with pytest.raises(UsageError, match="emulator='qemu', which must be a tuple"):
        DeviceSpec(targets=("t",), emulator="qemu")


def test_a_target_needs_no_back_end_for_models_to_run_a_test(rig):
    tasks = plan(rig, "{kind: test, run: x, targets: [bare]}", targets=target(devices_named=("qemu-a",)))
    assert tasks["//:t@bare"].device.name == "qemu-a"


def test_a_test_that_no_device_can_run_is_not_dropped(rig):
    with pytest.raises(UsageError, match=r"tasks.yaml:2: //:t@bare needs a device"):
        plan(rig, "{kind: test, run: x, targets: [bare]}", targets=target())


def test_a_toolchain_file_that_is_not_there_is_named(rig):
    mine = target(devices_named=("qemu-a",), options=(TargetOptions(toolchain_file="/nowhere/a.cmake"),))
    with pytest.raises(UsageError, match=r'"bare", /nowhere/a\.cmake, does not exist'):
        plan(rig, "{uses: cmake, targets: [bare]}", targets=mine)
