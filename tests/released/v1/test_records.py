"""Each public record's fields, in their order and with their defaults. A later release may add optional ones."""

from contextlib import nullcontext
from typing import Any, NamedTuple

import msgspec
import pytest

from crossrig import (
    Absent,
    CacheBackend,
    Command,
    CrossrigError,
    Device,
    DeviceEntry,
    ExecutorType,
    Origin,
    Resources,
    Section,
    Target,
    Task,
    TaskType,
    UsageError,
)
from crossrig.environments.environment import Environment
from crossrig.executors.interface import Exit, Folder, Request
from crossrig.running.events import (
    Finished,
    Notice,
    Outcome,
    Printed,
    Quiet,
    RunFinished,
    RunStarted,
    Started,
    Stopped,
    Table,
)
from crossrig.testing import Result
from crossrig_tasks.artifact.backend import Backend, Detection
from crossrig_tasks.devices.spec import DeviceSpec
from crossrig_tasks.platform import Platform
from crossrig_tasks.program import Program
from crossrig_tasks.target_options import TargetOptions
from crossrig_tasks.toolchains.interface import Compiled


class Default(NamedTuple):
    """An optional field: what it is when left out, and something else that it may be."""

    value: Any
    other: Any


class Record(NamedTuple):
    type: type
    fields: dict[str, Any]
    positional: bool

    @property
    def required(self):
        return {name: value for name, value in self.fields.items() if not isinstance(value, Default)}

    @property
    def usual(self):
        return {name: value.value if isinstance(value, Default) else value for name, value in self.fields.items()}

    def variations(self):
        """Every field's value: the usual ones, and then with each optional field changed in turn."""
        yield self.usual
        for name, value in self.fields.items():
            if isinstance(value, Default):
                yield self.usual | {name: value.other}

    def values_of(self, instance):
        return {name: getattr(instance, name) for name in self.fields}


def in_order(type_, /, **fields):
    return Record(type_, fields, positional=True)


def by_name(type_, /, **fields):
    return Record(type_, fields, positional=False)


class Options(msgspec.Struct, frozen=True):
    whom: str = ""


def function(*arguments):
    return ()


OFF, ON = Default(False, True), Default(True, False)
TEXT, TEXT_OR_NONE = Default("", "word"), Default(None, "word")
WORDS, WORDS_OR_NONE = Default((), ("word",)), Default(None, ("word",))
LABELS, MAPPING = Default((), ("//lib:other",)), Default({}, {"NAME": "word"})
RESOURCES = Default(Resources(), Resources(memory=1))
DEVICE_KINDS = Default(("test", "benchmark", "training"), ("build",))
ENVIRONMENT = Environment("host", "host", "host", "host", "linux-x86_64")
TASK = Task(label="//lib:unit+fast@board", folder="lib")
OUTCOME = Outcome(label="//lib:unit", kind="test", target="host", environment="host", status="ran", selected=True)

RECORDS = [
    by_name(
        Task,
        label="//lib:unit",
        folder="lib",
        kind=Default("build", "test"),
        description=TEXT,
        run=Default((), "true"),
        image=TEXT_OR_NONE,
        inputs=Default((), None),
        more_inputs=WORDS,
        guessed_inputs=OFF,
        source_folders=WORDS,
        outputs=WORDS,
        overwrite_tracked=OFF,
        deps=LABELS,
        export=LABELS,
        env=MAPPING,
        pass_env=WORDS,
        unkeyed_env=WORDS,
        secret_env=WORDS,
        tools=WORDS,
        hints=MAPPING,
        shard=Default(None, (0, 2)),
        retries=Default(0, 1),
        timeout=Default(None, 1.5),
        cpus=Default(1, 2),
        resources=RESOURCES,
        exclusive=WORDS,
        network=OFF,
        on_device=OFF,
        device=Default(None, DeviceEntry("board")),
        cache=ON,
        manual=OFF,
        presets=WORDS,
        scratch=OFF,
        checkpoint=OFF,
        caches=MAPPING,
        placement=Default("any", "host"),
        program=Default({}, {"main.py": "/opt/main.py"}),
        equivalent=TEXT,
        uses=TEXT_OR_NONE,
        details=TEXT,
        origin=Default(Origin(), Origin("lib/tasks.yaml")),
    ),
    in_order(Resources, memory=Default(None, 1), gpus=Default((), ("all",)), device_files=Default((), ("/dev/null",))),
    by_name(
        Target,  # `probe` and `lease` have a test of their own.
        name="board",
        description="our board",
        image=None,
        devices=Default(None, object()),
        packages=MAPPING,
        architecture=Default(None, "aarch64"),
        device_kinds=DEVICE_KINDS,
        resources=RESOURCES,
        options=Default((), (TargetOptions(),)),
    ),
    in_order(
        Device,
        name="board",
        description="the board",
        fingerprint="SN-12",
        emulated=OFF,
        resources=RESOURCES,
        software=OFF,
        variables=Default((), (("PORT", "usb0"),)),
        tools=WORDS,
        exclusive=WORDS,
        on_host=OFF,
    ),
    in_order(
        DeviceEntry, name="board", settings=TEXT, optional=OFF, manual=OFF, part_of=TEXT_OR_NONE, experimental=OFF
    ),
    in_order(Absent, reason="no board is plugged in"),
    by_name(
        TaskType,
        name="greet",
        kind="test",
        options=Options,
        describe=function,
        cpus=Default(1, 2),
        coordinator=Default(None, function),
    ),
    in_order(Section, name="greeting", type=str, default=TEXT_OR_NONE),
    in_order(Command, name="flash", help="flash it", module="acme.flash", claims=Default((), ("--port",))),
    by_name(ExecutorType, name="jail", open=function, probe=str, automatic=OFF, cluster=OFF),
    in_order(CacheBackend, name="shelf", open=function),
    in_order(
        Origin,
        file=Default("registry.yaml", "lib/tasks.yaml"),
        keys=Default((), ("tasks", 0)),
        template=Default(None, Origin()),
    ),
    in_order(RunStarted, labels=["//lib:build", "//lib:unit"], chosen=frozenset(["//lib:unit"])),
    in_order(Started, name="//lib:unit", detail=TEXT),
    in_order(Printed, name="//lib:unit", data=b"hello\n"),
    in_order(Finished, outcome=OUTCOME),
    in_order(RunFinished, outcomes=[OUTCOME], environments=[ENVIRONMENT], seconds=1.5, interrupted=False),
    in_order(Stopped, name="environment cpu", seconds=1.5, succeeded=True),
    in_order(Notice, level="warning", text="Mind the gap."),
    in_order(Quiet, on=True),
    in_order(Table, title="Times", header=["name"], rows=[["sort"]], notes=WORDS, figures=ON),
    by_name(
        Outcome,
        label="//lib:unit",
        kind="test",
        target="board",
        environment="host",
        status="ran",
        selected=True,
        reason=TEXT_OR_NONE,
        cause=Default(None, "//lib:build"),
        exit_code=Default(None, 0),
        seconds=Default(0.0, 1.5),
        key=TEXT_OR_NONE,
        device=TEXT_OR_NONE,
        forwarded=WORDS,
        log=TEXT_OR_NONE,
        flaky=OFF,
        tests=Default(None, None),
        report=TEXT_OR_NONE,
        metrics=Default(None, {"loss": 0.25}),
    ),
    by_name(
        Request,
        label="//lib:unit",
        argv=("true",),
        folder="lib",
        variables={"NAME": "word"},
        paths={"REPORT": "lib/report.xml"},
        test=True,
        sandbox=False,
        inputs={"lib/a.c": "0" * 64},
        outputs=("out",),
        program={"__main__.py": b""},
        folders={"CCACHE_DIR": Folder("cache", "ccache")},
        environment=ENVIRONMENT,
        network=False,
        cpus=2,
        resources=Resources(),
        timeout=None,
        placement="any",
        stdout=TEXT_OR_NONE,
        alone=OFF,
    ),
    in_order(Exit, code=0, problem=TEXT_OR_NONE, seconds=Default(None, 1.5)),
    in_order(Folder, beneath="cache", path="ccache"),
    in_order(
        Environment,
        kind="image",
        name="cpu",
        identity="1a2b3c",
        description="our image",
        platform="linux/amd64",
        pinned=OFF,
        emulated=OFF,
        reference=Default(None, "sha256:" + "0" * 64),
        packages=WORDS,
    ),
    in_order(Result, status=0, stdout="out", stderr="err", summary={"tasks": []}),
    in_order(Program, argv=("true",), files={}, equivalent=WORDS, deps=LABELS, tools=Default((), ("cc",)), on_host=OFF),
    in_order(
        TargetOptions,
        toolchain_file=TEXT_OR_NONE,
        emulator=WORDS_OR_NONE,
        bazel_flags=WORDS_OR_NONE,
        include_labels=WORDS_OR_NONE,
        exclude_labels=WORDS_OR_NONE,
    ),
    by_name(
        Platform,
        name="chip",
        description="our chip",
        image="cpu",
        forms=("ssh",),
        archs={"chip64": "chip_64"},
        detected=TEXT_OR_NONE,
        software=WORDS,
        packages=MAPPING,
        architecture=Default(None, "aarch64"),
        device_kinds=DEVICE_KINDS,
        jax=Default(None, ("jax", "cpu")),
    ),
    by_name(
        DeviceSpec,  # `ssh` is here so that the fields which need it can be given.
        targets=("chip",),
        ssh="board",
        id=TEXT_OR_NONE,
        manual=OFF,
        experimental=OFF,
        part_of=TEXT_OR_NONE,
        expect=Default(None, None),
        target_cpu=TEXT_OR_NONE,
        ssh_options=Default((), ("-4",)),
        arch=TEXT_OR_NONE,
        gpu=Default(None, "1"),
        gpu_architecture=Default(None, "sm_86"),
        iree_tools=TEXT_OR_NONE,
        cores=Default(None, "big"),
        pin_frequencies=OFF,
        max_temperature=Default(40.0, 35.0),
        cooling_time=Default(300.0, 60.0),
        patience=Default(30.0, 60.0),
        folder=TEXT_OR_NONE,
    ),
    by_name(DeviceSpec, targets=("chip",), adb=Default(None, "any"), ssh=TEXT_OR_NONE, emulator=WORDS),
    by_name(
        Backend,
        flags=("--fast",),
        name=TEXT,
        processor=Default((), Detection("cpu", "find it", ("acme.detect",), DeviceEntry("board"))),
        driver=Default("local-task", "vulkan"),
        narrow=OFF,
        needs=WORDS,
        wheel=Default(None, "aarch64"),
        loader=OFF,
        toolchains=Default({}, {"iree": "acme.toolchain:Acme"}),
        parameters=ON,
        id=TEXT_OR_NONE,
    ),
    in_order(Detection, name="cpu", description="find it", program=("acme.detect",), device=DeviceEntry("board")),
    in_order(Compiled, product=object(), tasks=Default((), [TASK]), weights=Default(None, object())),
]
NOT_STRUCTS = (Result, Detection, Compiled)


def each(records):
    return pytest.mark.parametrize("record", records, ids=lambda record: record.type.__name__)


@each(RECORDS)
def test_a_field_that_is_left_out_has_its_default(record):
    assert record.values_of(record.type(**record.required)) == record.usual


@each(RECORDS)
def test_each_field_is_given_by_its_name(record):
    for values in record.variations():
        assert record.values_of(record.type(**values)) == values


@each([record for record in RECORDS if record.positional])
def test_each_field_is_given_by_its_position(record):
    for values in record.variations():
        assert record.values_of(record.type(*values.values())) == values


@each([record for record in RECORDS if record.type not in NOT_STRUCTS])
def test_msgspec_makes_a_changed_copy_which_compares_by_value(record):
    usual = record.type(**record.required)
    for values in record.variations():
        assert msgspec.structs.replace(usual, **values) == record.type(**values)


def test_records_of_plain_values_can_be_keys():
    def plain():
        yield from (Device("board", "the board", "SN-12"), DeviceEntry("board"), Resources(1), Absent("gone"))
        yield from (Origin(), Environment("host", "host", "host", "host", "linux-x86_64"), Folder("root", "out"))

    assert len({*plain(), *plain()}) == len(list(plain()))


def test_a_request_can_be_serialised():
    (record,) = (record for record in RECORDS if record.type is Request)
    request = Request(**record.usual)
    for form in (msgspec.json, msgspec.msgpack):
        assert form.decode(form.encode(request), type=Request) == request


def test_a_task_derives_its_target_command_and_name():
    assert (TASK.target, Task(label="//lib:unit", folder="lib").target) == ("board", "host")
    assert msgspec.structs.replace(TASK, run="echo hi").argv == ("sh", "-c", "echo hi")
    assert msgspec.structs.replace(TASK, run=("echo", "hi")).argv == ("echo", "hi")
    assert "unit" in TASK.spoken
    assert not TASK.on_manual_device
    assert msgspec.structs.replace(TASK, device=DeviceEntry("board", manual=True)).on_manual_device


def test_an_entry_is_named_by_itself_and_by_what_it_is_part_of():
    assert (DeviceEntry("big").names, DeviceEntry("big", part_of="phone").names) == ({"big"}, {"big", "phone"})


def test_resources_lie_over_others():
    own, other = Resources(1, (), ("/dev/a",)), Resources(2, ("all",), ("/dev/b",))
    assert own.over(other) == Resources(1, ("all",), ("/dev/a", "/dev/b"))


def test_an_outcome_has_succeeded_if_it_ran_or_was_cached():
    statuses = ("ran", "cached", "failed", "skipped", "blocked", "cancelled")
    succeeded = [status for status in statuses if msgspec.structs.replace(OUTCOME, status=status).succeeded]
    assert succeeded == ["ran", "cached"]


def test_a_target_has_no_device_and_an_idle_lease_unless_it_is_given_them(tmp_path):
    board = Device("board", "the board", "SN-12")
    plain = Target(name="board", description="our board", image=None)
    assert isinstance(plain.probe(), Absent)
    with plain.lease(board):
        pass
    given = Target(name="board", description="", image=None, probe=lambda: board, lease=lambda _: nullcontext("held"))
    assert given.probe() == given.find(None, tmp_path) == board
    with given.lease(board) as held:
        assert held == "held"


def test_a_target_names_its_missing_packages_and_knows_whether_it_is_native(linux_x86):
    target = Target(name="board", description="", image=None, packages={"cc": "gcc-board"}, architecture="x86_64")
    assert "gcc-board" in target.remedy(["cc", "ld"]) and target.remedy(["ld"]) is None
    assert target.native and not msgspec.structs.replace(target, architecture="s390x").native


def test_an_origin_finds_its_line(tmp_path):
    (tmp_path / "tasks.yaml").write_text("tasks:\n  unit:\n    deps:\n      - :a\n      - :b\n")
    origin = Origin("tasks.yaml").at("tasks", "unit").at("deps", 1)
    assert origin == Origin("tasks.yaml", ("tasks", "unit", "deps", 1))
    assert origin.locate(tmp_path) == "tasks.yaml:5"
    assert origin.names_one_package and not Origin().names_one_package
    error = origin.error(tmp_path, "it is wrong.")
    assert isinstance(error, UsageError) and "tasks.yaml:5" in str(error) and "it is wrong." in str(error)


def test_a_usage_error_is_a_crossrig_error_with_another_exit_status():
    assert issubclass(UsageError, CrossrigError) and issubclass(CrossrigError, Exception)
    assert (CrossrigError("broken").exit_status, UsageError("misspelt").exit_status) == (1, 2)


def test_a_program_becomes_a_task_with_what_it_needs():
    program = Program(("run", "it"), {"it.py": "/opt/it.py"}, ("tool", "a b"), ("//lib:tool",), ("cc",), on_host=True)
    task = program.task("//lib:it", "lib", deps=["//lib:data"], tools=["ld"], kind="test")
    assert (task.label, task.folder, task.kind, task.placement) == ("//lib:it", "lib", "test", "host")
    assert (task.run, task.program, task.equivalent) == (program.argv, program.files, "tool 'a b'")
    assert (set(task.deps), set(task.tools)) == ({"//lib:data", "//lib:tool"}, {"cc", "ld"})


def test_a_platform_becomes_a_target_and_leaves_its_optional_methods_idle():
    fields = {"name": "chip", "description": "our chip", "image": "cpu", "architecture": "chip_64"}
    fields |= {"packages": {"cc": "gcc-chip"}, "device_kinds": ("test",)}
    platform = Platform(forms=(), archs={"chip64": "chip_64", "fast": "chip_32"}, **fields)
    assert {name: getattr(platform.target(), name) for name in fields} == fields
    assert (platform.arch_of(Task(label="//lib:unit@chip", folder="lib")), platform.arch_of(TASK)) == ("chip64", "fast")
    assert (platform.examine(None), platform.for_native_build(TASK)) == (None, TASK)
    assert not platform.backends(None) and not platform.training_backends(None)


def test_what_was_compiled_lists_its_products():
    module, weights = object(), object()
    assert (list(Compiled(module).products), list(Compiled(module, (), weights).products)) == (
        [module],
        [module, weights],
    )
