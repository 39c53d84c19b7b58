"""The host executor: a process on this machine, in the workspace itself."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from msgspec.structs import replace

from crossrig import machine
from crossrig.environments.venvs import Venvs, venv_environment
from crossrig.executors.kept_programs import kept_program
from crossrig.executors.staging import is_reusable, stage
from crossrig.model.environment import Environment
from crossrig.model.errors import CrossrigError
from crossrig.model.execution import Announce, Exit, Output, Request, Site
from crossrig.processes.runner import ProcessRunner

INHERITED = ("PATH", "HOME", "USER", "LOGNAME")


class HostExecutor:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._venvs = Venvs(site.cache_folder)
        self._processes = ProcessRunner(site.cancel)
        self._inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self._inherited["CROSSRIG_RUNNER_PYTHON"] = sys.executable

    def unpinned(self, image: str) -> str | None:
        return "it would run on the host, in a venv. It needs a Docker engine; `crossrig doctor` looks for one"

    def resolve(self, image: str | None, announce: Announce) -> Environment:
        if image is None:
            return Environment("host", "host", "host", "host", machine.platform())
        if "@" in image:
            raise CrossrigError(
                f"{image} is a container image, so it needs a Docker engine. `crossrig doctor` looks for one."
            )
        return venv_environment(self._site.recipes.get(image))

    def prepare(self, environment: Environment, announce: Announce) -> None:
        if self._site.sandbox:
            from crossrig.executors.sandbox import require_bubblewrap

            require_bubblewrap()
        if environment.kind == "venv" and not self._venvs.ready(environment):
            recipe = self._site.recipes.get(environment.name)
            self._venvs.build(recipe, self._processes, announce("building its venv"), self._site.cancel)

    def execute(self, request: Request, output: Output) -> Exit:
        root = self._site.root
        with self._command(request) as (argv, variables), ExitStack() as files:
            stdout = files.enter_context(open(root / request.stdout, "wb")) if request.stdout else None
            return self._processes.run(
                argv, root / request.folder, variables, output, timeout=request.timeout, stdout=stdout
            )

    def interact(self, request: Request) -> Exit:
        with self._command(request) as (argv, variables):
            return self._processes.run_in_foreground(argv, self._site.root / request.folder, variables)

    def close(self) -> None:
        self._processes.close()

    @contextmanager
    def _command(self, request: Request) -> Iterator[tuple[Sequence[str], dict[str, str]]]:
        variables = dict(self._inherited)
        if request.program and not request.sandbox:
            variables["CROSSRIG_PROGRAM"] = kept_program(self._site.root, request.program)
            request = replace(request, program={})
        with self._processes.temporary_folder(is_reusable) as folder:
            variables |= stage(request, folder, folder, str(self._site.root)) | request.variables
            variables |= {name: str(self._site.locate(kept)) for name, kept in request.folders.items()}
            if request.environment.kind == "venv":
                venv = self._venvs.path(request.environment)
                variables |= {"VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{variables.get('PATH', os.defpath)}"}
            if not request.sandbox:
                yield request.argv, variables
                return
            from crossrig.executors.sandbox import Sandbox, under_bubblewrap

            with self._processes.temporary_folder() as private:
                sandbox = Sandbox(self._site, request, private)
                yield (
                    under_bubblewrap(sandbox, self._site, request, [folder, sys.prefix, str(self._site.cache_folder)]),
                    variables,
                )
                sandbox.collect()
