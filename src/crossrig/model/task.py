"""The record that describes one task."""

from collections.abc import Callable
from typing import Literal, get_args

import msgspec

from crossrig.model.device import DeviceEntry, Resources
from crossrig.model.labels import HOST, parse_label
from crossrig.model.origin import Origin

Kind = Literal["build", "test", "artifact", "benchmark", "training"]
"""What a task is for."""
KINDS: tuple[Kind, ...] = get_args(Kind)
"""Every `Kind`."""
ALL_CPUS = 1 << 30
"""For `Task.cpus`: as many as the run has."""


class Task(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One piece of work. A field that has the name of a key of `tasks.yaml` means what that key does."""

    label: str
    """Such as `//libs/math:build@board`. The target is part of it."""
    folder: str
    """Where it runs, relative to the root. Its inputs and outputs are relative to this."""
    kind: Kind = "build"
    description: str = ""
    run: str | tuple[str, ...] = ()
    prelude: str = ""
    """Shell commands that come before `run` and set its variables, as a cross compiler's. They are keyed."""
    mode: str | None = None
    """The mode that its flags come from. Each has its own scratch folder."""
    image: str | None = None
    inputs: tuple[str, ...] | None = ()
    """None stands for the folder's files that git does not ignore."""
    more_inputs: tuple[str, ...] = ()
    """Patterns that count besides `inputs`."""
    guessed_inputs: bool = False
    """Its patterns say where inputs may be, so one that matches nothing is not reported."""
    source_folders: tuple[str, ...] = ()
    """Other folders, relative to the root, whose default inputs count too."""
    outputs: tuple[str, ...] = ()
    overwrite_tracked: bool = False
    updates_outputs: bool = False
    """Its last outputs are left in place when it runs. It must remove those that it no longer makes."""
    always_restored: bool = False
    """Its outputs come back from the local cache even if no task needs them, as an editor reads them."""
    install_prefix: str | None = None
    """The folder among its outputs that it installs into, relative to the root. Its dependents search it."""
    deps: tuple[str, ...] = ()
    export: tuple[str, ...] = ()
    transparent: bool = False
    """Its dependents may read its sources and its dependencies' outputs, as if it had no outputs of its own."""
    ignores_skipped: bool = False
    """It runs without those of its dependencies that were skipped."""
    env: dict[str, str] = {}
    pass_env: tuple[str, ...] = ()
    unkeyed_env: tuple[str, ...] = ()
    secret_env: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    hints: dict[str, str] = {}
    """How to get each tool, by its name."""
    shard: tuple[int, int] | None = None
    """Which shard, from 0, of how many."""
    retries: int = 0
    incremental: bool = False
    """A test whose program caches its tests one by one. The JSON that it leaves in $CROSSRIG_TEST_RECORDS is there
    again on its next run, whatever has changed among its inputs and its dependencies' outputs."""
    timeout: float | None = None
    cpus: int = 1
    resources: Resources = Resources()
    exclusive: tuple[str, ...] = ()
    network: bool = False
    on_device: bool = False
    device: DeviceEntry | None = None
    """None for a target that has only one."""
    portable: bool = False
    cache: bool = True
    manual: bool = False
    presets: tuple[str, ...] = ()
    """The presets that select it."""
    scratch: bool = False
    scratch_of: str | None = None
    """The label of a dependency whose scratch folder it uses in place of its own, if they have one environment."""
    accepts: tuple[Literal["test", "under", "fix"], ...] = ()
    """The options of `crossrig run` that its program carries out. `under` stands for `--debug` too."""
    checkpoint: bool = False
    caches: dict[str, str] = {}
    placement: Literal["any", "host"] = "any"
    """`host` keeps a task on this machine under every executor, as a download needs."""
    program: dict[str, str] = {}
    """A plugin's own Python files, from their path in $CROSSRIG_PROGRAM to where they are installed. They are keyed."""
    equivalent: str = ""
    """For `list --commands`: the shell command that its program amounts to, at the workspace's root."""
    uses: str | None = None
    details: str = ""
    """Left by a task type for its coordinator. The core neither reads nor keys it."""
    origin: Origin = Origin()

    @property
    def target(self) -> str:
        """From its label, or else `host`."""
        _, at, target = self.label.rpartition(":")[2].rpartition("@")
        return target if at else HOST

    @property
    def is_portable(self) -> bool:
        """Whether its key leaves out the CPU. A test, a measurement or training belongs to its device."""
        return self.portable and self.kind in ("build", "artifact")

    @property
    def on_manual_device(self) -> bool:
        return self.device is not None and self.device.manual

    @property
    def display_name(self) -> str:
        """What an error at its origin calls it. One line of `registry.yaml` may stand for tasks of many packages."""
        return f'task "{parse_label(self.label).name}"' if self.origin.names_one_package else self.label

    spoken = display_name

    @property
    def argv(self) -> tuple[str, ...]:
        """`run`, as a program and its arguments."""
        return ("sh", "-c", self.run) if isinstance(self.run, str) else self.run

    def without_deps(self, is_gone: Callable[[str], bool]) -> "Task":
        """A copy that neither depends on nor exports the labels for which `is_gone` is true."""
        deps, export = (tuple(label for label in labels if not is_gone(label)) for labels in (self.deps, self.export))
        return msgspec.structs.replace(self, deps=deps, export=export)
