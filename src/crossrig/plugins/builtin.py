"""The core's own commands and executors, offered through the same hooks as anyone's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crossrig import machine
from crossrig.plugins.hooks import hookimpl
from crossrig.plugins.records import Absent, Command, ExecutorType

if TYPE_CHECKING:
    from crossrig.executors.interface import Executor, Site


@hookimpl
def crossrig_commands() -> list[Command]:
    return [
        Command("run", "run tasks, and what they depend on", "crossrig.cli.run"),
        Command("list", "list tasks", "crossrig.cli.listing"),
        Command("explain", "say why a task would run", "crossrig.cli.explain"),
        Command("graph", "show what tasks depend on", "crossrig.cli.graph"),
        Command("shell", "open a prompt where a task runs", "crossrig.cli.shell"),
        Command("repro", "rerun a task from a run summary or a results file", "crossrig.cli.repro"),
        Command("images", "build, pin and publish the environments' images", "crossrig.cli.images"),
        Command("doctor", "show what this machine can run", "crossrig.cli.doctor"),
        Command("cache", "show, prune or clear the cache", "crossrig.cli.cache"),
    ]


@hookimpl
def crossrig_executors() -> list[ExecutorType]:
    return [
        ExecutorType(name="host", open=_open_host, probe=machine.platform),
        ExecutorType(name="docker", open=_open_docker, probe=_probe_docker, automatic=True),
    ]


def _open_host(site: Site) -> Executor:
    from crossrig.executors.host import HostExecutor

    return HostExecutor(site)


def _open_docker(site: Site) -> Executor:
    from crossrig.containers.executor import DockerExecutor

    return DockerExecutor(site)


def _probe_docker() -> str | Absent:
    from crossrig.containers.engine import find_engine

    found = find_engine()
    return found if isinstance(found, Absent) else found.description
