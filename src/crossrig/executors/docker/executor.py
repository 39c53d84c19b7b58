"""The docker executor."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crossrig.executors.docker import container_config, shell_scripts
from crossrig.executors.docker.cli import client_variables, docker_command
from crossrig.executors.docker.container import Container
from crossrig.executors.docker.container_pool import ContainerPool
from crossrig.executors.docker.engine import require_engine
from crossrig.executors.docker.images import Images
from crossrig.executors.sandbox import Sandbox
from crossrig.executors.staging import stage
from crossrig.model.environment import Environment
from crossrig.model.errors import CrossrigError
from crossrig.model.execution import Announce, Exit, Output, Request, Site
from crossrig.processes.runner import ProcessRunner


class DockerExecutor:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._engine = require_engine()
        self._processes = ProcessRunner(site.cancel)
        self._images = Images(self._engine, site, self._processes)
        self._pool = ContainerPool(self._engine, site, self._processes)
        self._single_use: set[str | None] = set()
        with suppress(CrossrigError):  # If the engine is in trouble, the first task says so.
            self._pool.remove_leftovers()

    def unpinned(self, image: str) -> str | None:
        return self._images.unpinned(image)

    def resolve(self, image: str | None, announce: Announce) -> Environment:
        if image is None:
            raise CrossrigError("it has no image to run in")
        return self._images.resolve(image, announce)

    def prepare(self, environment: Environment, announce: Announce) -> None:
        with self._engine.translating_errors("inspect an image"):
            found = self._engine.inspect(environment.reference or "")
        if found and (found.get("Config") or {}).get("Volumes"):
            self._single_use.add(environment.reference)  # Its volumes are writable, and cannot be wiped from here.

    def execute(self, request: Request, output: Output) -> Exit:
        with self._container(request) as container:
            exit_ = container.run(_command(request, container), output, request.timeout)
            container.reusable &= exit_.problem is None and container.kind.image not in self._single_use
            return exit_

    def interact(self, request: Request) -> Exit:
        client = docker_command("A terminal in a container")
        with self._container(request) as container:
            container.reusable = False
            # Variables may be secret and command lines are not, so they are in a file, which empties itself.
            entry = container.stage / "enter"
            entry.write_bytes(os.fsencode(f'{{ : >"$0"; {_command(request, container)}; }}\n'))
            terminal = ["--tty"] if os.isatty(0) and os.isatty(1) else []
            argv = [
                client,
                "exec",
                "--interactive",
                *terminal,
                container.id,
                "sh",
                f"{container_config.STAGE}/{entry.name}",
            ]
            return self._processes.run_in_foreground(argv, container.stage, client_variables())

    def close(self) -> None:
        self._pool.close()
        self._processes.close()

    @contextmanager
    def _container(self, request: Request) -> Iterator[Container]:
        kind = container_config.container_kind(request)
        if not request.sandbox:
            with self._pool.acquire(kind) as container:
                yield container
            return
        with self._processes.temporary_folder() as private:
            sandbox = Sandbox(self._site, request, private)
            with self._pool.acquire(kind._replace(sandbox=private, shared=tuple(sandbox.shared))) as container:
                container.reusable = False
                yield container
            sandbox.collect()


def _command(request: Request, container: Container) -> str:
    name = container_config.user_name()
    variables = stage(request, str(container.stage), container_config.STAGE, container_config.ROOT)
    variables |= {"HOME": container_config.HOME, "USER": name, "LOGNAME": name, "TMPDIR": "/tmp"} | request.variables
    variables |= {variable: container_config.path_in_container(folder) for variable, folder in request.folders.items()}
    stdout = f"{container_config.ROOT}/{request.stdout}" if request.stdout else None
    return shell_scripts.command(request.argv, f"{container_config.ROOT}/{request.folder}", variables, stdout)
