"""What plugins add to crossrig through hooks, besides targets and tasks."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from crossrig.model.device import Absent
from crossrig.model.execution import Executor, Site
from crossrig.model.planning import PlanContext
from crossrig.model.remote_store import RemoteStore
from crossrig.model.task import Kind, Task


class TaskType(msgspec.Struct, frozen=True, kw_only=True):
    """What `uses: <name>` means in a `tasks.yaml`."""

    name: str
    kind: Kind
    """The kind of its tasks, unless they name another."""
    options: type[msgspec.Struct]
    """The record of the keys that it adds to a task."""
    describe: Callable[[Task, Any, PlanContext], Iterable[Task]]
    """From the task as declared, and its options, to the tasks that do the work."""
    cpus: int = 1
    """The default of its tasks."""
    coordinator: Callable[[Any], None] | None = None
    """If set, these tasks are measurements. They are never cached, and after all other tasks this is given a `Batch`
    of them, and runs each as often as it likes."""


class Section(msgspec.Struct, frozen=True):
    """A top-level key of `registry.yaml`."""

    name: str
    type: Any
    """What its value is read as: text, a number, a bool, a Literal, a tuple, a dict or a msgspec Struct."""
    default: Any = None
    replaceable: bool = False
    """For a built-in section: whether a plugin's of the same name takes its place."""


class ExecutorType(msgspec.Struct, frozen=True, kw_only=True):
    """What `--executor <name>` means."""

    name: str
    open: Callable[[Site], Executor]
    """Called at most once a run."""
    probe: Callable[[], str | Absent]
    """What it would use, in a few words. `--executor auto` passes over one that is absent."""
    automatic: bool = False
    """Whether `--executor auto` prefers it to the host."""
    cluster: bool = False
    """Whether what it opens is a `RemoteExecutor`, which takes the tasks that have no image too."""


class CacheBackend(msgspec.Struct, frozen=True):
    """What `--remote-cache <name>://...` means."""

    name: str
    """The scheme of its addresses."""
    open: Callable[[str, float], RemoteStore]
    """From the address, and the seconds of silence after which to give up."""


class Command(msgspec.Struct, frozen=True):
    """What `crossrig <name>` means."""

    name: str
    help: str
    module: str
    """Imported only when the command is used. It has `add_arguments(parser)` and `main(arguments, plugins)`, which
    returns the exit status. Its docstring is the command's help."""
    claims: tuple[str, ...] = ()
    """Options that turn `run` into this command. So a nox session reaches it."""
