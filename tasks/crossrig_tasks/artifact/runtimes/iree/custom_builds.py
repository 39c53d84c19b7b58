"""The user's own IREE, from `toolchains`: another release, a folder, or what a task builds."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from crossrig.api import Origin, PlanContext, Task
from crossrig_tasks.artifact.layout import Module, Product
from crossrig_tasks.artifact.sections import IreeBuild
from crossrig_tasks.network_variables import INSTALLER_SETTINGS, PROXIES
from crossrig_tasks.program import Program, bare_program

FOLDER = "build/tools"


class IreeTools(NamedTuple):
    """Where a module's programs are. Any that the folder lacks are the pinned environment's."""

    name: str = ""
    folder: str = ""
    tasks: Sequence[Task] = ()
    on_host: bool = False
    release: str | None = None

    @property
    def arguments(self) -> list[str]:
        return [f"--tools={self.folder}", f"--tools-name={self.release or self.name}"] if self.folder else []

    def using(self, command: Program, names: Sequence[str], flags: Sequence[str]) -> Program:
        """The command, keyed on the programs that it uses, and shown as the first of them with these flags."""
        keyed = [f"linked:{self.folder}/{name}{'' if name == 'iree-compile' else '?'}" for name in names]
        return msgspec.structs.replace(
            command,
            equivalent=(*self._spelt(names[0]), *flags),
            deps=tuple(task.label for task in self.tasks),
            tools=tuple(keyed) if self.folder and not self.tasks else (),
            on_host=self.on_host,
        )

    def _spelt(self, name: str) -> list[str]:
        if self.folder and name != "iree-compile":
            return ["sh", "-c", 'PATH="$0:$PATH" exec "$@"', self.folder, name]
        return [os.path.join(self.folder, name)]


def tools_of(context: PlanContext, module: Module) -> IreeTools:
    name, known = module.config.toolchain, context.notes.setdefault(__name__, {})
    if name not in known:
        build = context.sections["toolchains"].get(name)
        known[name] = _describe(context, name, build) if build else IreeTools()
    tools: IreeTools = known[name]
    return tools


def download_task(context: PlanContext, product: Product, description: str, *arguments: str, **fields: Any) -> Task:
    """The task that takes IREE's tools from the wheel that `arguments` choose."""
    module = "crossrig_tasks.artifact.runtimes.iree.programs.download_wheel"
    return product.task(
        bare_program(context, module, *arguments, f"--into={product.name}"),
        description,
        image=None,
        manual=True,
        network=True,
        unkeyed_env=INSTALLER_SETTINGS,
        secret_env=PROXIES,
        **fields,
    )


def _describe(context: PlanContext, name: str, build: IreeBuild) -> IreeTools:
    if build.folder:
        # What was built on this machine needs this machine's libraries.
        return IreeTools(name, os.path.normpath(os.path.expanduser(build.folder.removeprefix("//"))), on_host=True)
    product = Product(f"//models:toolchain-{name}", f"{FOLDER}/toolchain-{name}")
    origin = Origin().at("toolchains", name)
    if build.task:
        arguments = (f"--task={build.task}", f"--into={product.path}")
        command = bare_program(context, "crossrig_tasks.artifact.runtimes.iree.programs.find_built_tools", *arguments)
        task = product.task(
            command, f"find IREE's tools in {build.task}", export=(build.task,), image=None, manual=True, origin=origin
        )
    else:
        task = download_task(
            context, product, f"download IREE {build.release}", f"--release={build.release}", origin=origin
        )
    return IreeTools(name, product.path, [task], build.on_host, build.release)
