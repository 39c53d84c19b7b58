"""Running a toolchain's Python program on another machine, with its environment's packages for that machine."""

import msgspec

from crossrig.api import Origin, PlanContext
from crossrig_tasks.artifact.layout import Module, Product
from crossrig_tasks.artifact.runtimes.iree.custom_builds import FOLDER
from crossrig_tasks.artifact.runtimes.toolchain import Compiled
from crossrig_tasks.network_variables import INSTALLER_SETTINGS, PROXIES
from crossrig_tasks.program import Program, bare_program, program
from crossrig_tasks.recipes_folder import RECIPES

_PROGRAMS = "crossrig_tasks.artifact.runtimes.programs"


def packages_for(context: PlanContext, module: Module, image: str) -> Compiled:
    """The very releases that this machine's environment has."""
    machine, version = module.target.architecture, module.device.spec.python
    locks = (folder / image / "requirements.txt" for folder in (context.root / "docker", RECIPES))
    if not (lock := next(filter(context.consult, locks), None)):
        problem = f"docker/{image}/requirements.txt must list the packages to send to this device."
        raise Origin().at("devices", module.device.name, "python").error(context.root, problem)
    name = f"{image}-{machine}-python{version}"
    packages = Product(f"//models:{name}", f"{FOLDER}/{name}")
    arguments = (f"--machine={machine}", f"--python={version}", f"--into={packages.name}")
    command = bare_program(context, f"{_PROGRAMS}.download_packages", *arguments)
    task = packages.task(
        msgspec.structs.replace(command, files=command.files | {"requirements.txt": str(lock)}),
        f"download the packages of {image} for {machine}",
        image=None,
        network=True,
        unkeyed_env=INSTALLER_SETTINGS,
        secret_env=PROXIES,
    )
    return Compiled(packages, [task])


def on_its_device(context: PlanContext, module: Module, packages: Product, runner: str, *arguments: str) -> Program:
    """As `program(context, runner, *arguments)`, on the module's device."""
    own = (f"--python=python{module.device.spec.python}", f"--packages={packages.path}")
    wrapper = program(context, f"{_PROGRAMS}.run_remotely", *own, "--", runner, *arguments)
    return msgspec.structs.replace(wrapper, files=wrapper.files | program(context, runner).files)
