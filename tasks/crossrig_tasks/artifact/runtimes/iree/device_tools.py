"""IREE's tools for a device that is not this machine, from its wheel for that architecture."""

import re

from crossrig.api import Origin, PlanContext
from crossrig_tasks.artifact.layout import RUNTIME_IMAGE, Module, Product
from crossrig_tasks.artifact.runtimes.iree.custom_builds import FOLDER, download_task
from crossrig_tasks.artifact.runtimes.toolchain import Compiled
from crossrig_tasks.devices.phone_target import GLIBC, GLIBC_CXX, GLIBC_LOADER
from crossrig_tasks.program import Program
from crossrig_tasks.recipes_folder import RECIPES

_PIN = re.compile(r"^iree-base-runtime==\S+(?:.*\\\n)*.*", re.MULTILINE)
_LIBRARIES = (
    "ld-linux-aarch64.so.1 libc.so.6 libdl.so.2 libgcc_s.so.1 libm.so.6 libpthread.so.0 librt.so.1 libstdc++.so.6"
)


def tools_for(context: PlanContext, module: Module, machine: str, release: str | None) -> Compiled:
    known: dict[object, Compiled] = context.notes.setdefault(__name__, {})
    if (key := (module.target.name, module.backend.loader, machine, release)) not in known:
        known[key] = _describe(context, module, machine, release)
    return known[key]


def _describe(context: PlanContext, module: Module, machine: str, release: str | None) -> Compiled:
    suffix = f"-{release}" if release else ""
    wheel = Product(f"//models:iree-tools-{machine}{suffix}", f"{FOLDER}/iree-{machine}{suffix}")
    wanted = f"--release={release}" if release else f"--requirement={_requirement(context)}"
    fetching = download_task(context, wheel, f"download IREE's tools for {machine}", wanted, f"--machine={machine}")
    if not module.backend.loader:
        return Compiled(wheel, [fetching])
    target = module.target.name
    whole = Product(f"//models:iree-tools{suffix}@{target}", f"{FOLDER}/iree-{target}{suffix}")
    script = f'cp -R "$CROSSRIG_ROOT/$0" "$1" && for name in {_LIBRARIES}; do cp {GLIBC}/$name "$1" || exit; done'
    adding = whole.task(
        Program(("sh", "-c", script, wheel.path, whole.name), {}),
        "put glibc beside them, which Android lacks",
        image=module.target.image,
        tools=(GLIBC_LOADER, GLIBC_CXX),
        deps=(wheel.label,),
    )
    return Compiled(whole, [fetching, adding])


def _requirement(context: PlanContext) -> str:
    """So that a device runs the very release that this machine does."""
    lock = f"{RUNTIME_IMAGE}/requirements.txt"
    found = _PIN.search(
        (context.read(f"docker/{lock}") or context.read(RECIPES / lock) or b"").decode().replace("\r", "")
    )
    if not found:
        raise Origin().error(
            context.root, f"docker/{lock} must pin iree-base-runtime, which devices get their tools from."
        )
    return found[0]
