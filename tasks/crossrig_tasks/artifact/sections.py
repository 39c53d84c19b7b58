"""The sections of `registry.yaml` for models: their compile configs, run configs, groups and suites."""

from typing import Annotated, Literal

import msgspec

from crossrig.api import Count, Duration, Name, Section, Text, matching
from crossrig_tasks.artifact.model_spec import FileName, Model
from crossrig_tasks.benchmark.measure.settings import Measuring, Recorded
from crossrig_tasks.id_field import Id

DEFAULT = "default"


class CompileConfig(msgspec.Struct, frozen=True, omit_defaults=True):
    toolchain: Name = "iree"
    flags: tuple[Text, ...] = ()
    inputs: tuple[Text, ...] = ()
    providers: tuple[Text, ...] = ()
    options: dict[Text, Text] = {}
    targets: tuple[Name, ...] | None = None
    id: Id | None = None
    ids: dict[Text, Id] = {}


class RunConfig(msgspec.Struct, frozen=True, omit_defaults=True):
    driver: Literal["local-task", "local-sync", "vulkan", "cuda"] | None = None
    threads: Count | tuple[Count, ...] | None = None
    flags: tuple[Text, ...] = ()
    id: Id | None = None

    def __post_init__(self) -> None:
        if isinstance(self.threads, tuple) and not 0 < len(self.threads) == len(set(self.threads)):
            raise ValueError('"threads" has a number twice.' if self.threads else '"threads" is empty.')
        if self.threads and self.driver not in (None, "local-task"):
            raise ValueError(f'the driver "{self.driver}" has no threads to choose.')

    def swept(self, name: str) -> dict[str, "RunConfig"]:
        """One for each number of threads, by name."""
        if not isinstance(self.threads, tuple):
            return {name: self}
        stem = "threads" if name == DEFAULT else name
        return {
            f"{stem}-{count}": msgspec.structs.replace(self, threads=count, id=f"{self.id or stem}-{count}")
            for count in self.threads
        }

    def fits(self, driver: str) -> bool:
        """Whether it can run what was compiled for this driver."""
        wanted = "local-task" if self.threads or self.driver == "local-sync" else self.driver
        return wanted in (None, driver)


class IreeBuild(msgspec.Struct, frozen=True):
    """IREE's tools, from somewhere other than the pinned environment."""

    release: Annotated[str, matching(r"\d+(\.\d+)+\w*", 'a version such as "3.13.0"')] | None = None
    folder: Text | None = None
    task: Text | None = None
    on_host: bool = False

    def __post_init__(self) -> None:
        if sum(map(bool, (self.release, self.folder, self.task))) != 1:
            raise ValueError('give one of "release", "folder" and "task".')


class MeasuringOverrides(msgspec.Struct, frozen=True):
    """What a suite changes of `measuring`."""

    runs: Count | None = None
    repetitions: Count | None = None
    min_time: Duration | None = None
    timeout: Duration | None = None
    inferences: Count | None = None
    record: Recorded = ()

    def over(self, usual: Measuring) -> Measuring:
        given = {key: value for key, value in msgspec.structs.asdict(self).items() if value is not None}
        return msgspec.structs.replace(usual, **given | {"record": (*usual.record, *self.record)})


class Suite(msgspec.Struct, frozen=True):
    targets: tuple[Name, ...] | None = None
    groups: tuple[Name, ...] | None = None
    compile_configs: tuple[Name, ...] | None = None
    run_configs: tuple[Name, ...] | None = None
    devices: tuple[Text, ...] = ("*",)
    manual: bool = False
    duet: bool = False
    presets: tuple[Name, ...] = ()
    statistics: tuple[Name, ...] = ()
    traces: tuple[Name, ...] = ()
    measuring: MeasuringOverrides = MeasuringOverrides()

    def __post_init__(self) -> None:
        for key in ("targets", "groups", "compile_configs", "run_configs", "devices"):
            if getattr(self, key) == ():
                raise ValueError(f'"{key}" is empty.')


MODEL_SECTIONS = (
    Section("models", dict[Name, Model], {}),
    Section("groups", dict[Name, tuple[Text, ...]], {}),
    Section("toolchains", dict[Name, IreeBuild], {}),
    Section("compile_configs", dict[Name, CompileConfig], {DEFAULT: CompileConfig()}),
    Section("run_configs", dict[Name, RunConfig], {DEFAULT: RunConfig()}),
    Section("suites", dict[Name, Suite], {}),
    Section("prebuilt", FileName),
)
