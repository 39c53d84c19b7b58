"""A target's modules as one archive, and the tasks that take them from an unpacked one in place of compiling."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec

from crossrig.api import Origin, PlanContext, Task, is_within
from crossrig_tasks.artifact.archive.manifest import MANIFEST, Manifest, read_manifest
from crossrig_tasks.artifact.layout import ROOT, Module, Product
from crossrig_tasks.artifact.runtimes.toolchain import Compiled, Toolchain
from crossrig_tasks.devices.target import DeviceTarget
from crossrig_tasks.program import bare_program

FOLDER = "build/artifacts"


def pack_task(context: PlanContext, target: DeviceTarget, modules: Sequence[tuple[Module, Compiled]]) -> Task:
    archive = Product(f"//models:archive@{target.name}", f"{FOLDER}/{target.name}.tar")
    products = dict.fromkeys(
        found for module, compiled in modules for found in (*compiled.products, module.sized.reference)
    )
    names = (name for module, _ in modules for name in (module.sized.model_name, module.sized.model.reference))
    described = {
        "target": target.name,
        "models": {name: _as_written(context.sections["models"][name]) for name in filter(None, names)},
        "compile_configs": {module.config_name: _config(context, module) for module, _ in modules},
        "run_configs": {module.run_name: _as_written(module.run) for module, _ in modules},
    }
    command = bare_program(
        context,
        "crossrig_tasks.artifact.archive.programs.pack",
        f"--described={json.dumps(described)}",
        f"--beneath={ROOT}",
        *dict.fromkeys(f"--module={compiled.product.path}" for _, compiled in modules),
        *(f"--member={path}" for product in products for path in product.paths),
        f"--output={archive.name}",
    )
    return archive.task(command, "pack the modules", image=None, deps=tuple(product.label for product in products))


def find_prebuilt(context: PlanContext, toolchain: Toolchain, module: Module) -> Compiled | None:
    """A device that the archive's maker did not know gets the target's usual module, if that passes on it."""
    usual = msgspec.structs.replace(module, backend=msgspec.structs.replace(module.backend, name=""))
    for candidate in (module, usual):
        compiled = toolchain.compile(context, candidate)
        if _inside(compiled.product.path) in _manifest(context).files:
            products = (*compiled.products, module.sized.reference)
            return compiled._replace(tasks=[_unpack_task(context, product) for product in products])
    return None


def _unpack_task(context: PlanContext, product: Product) -> Task:
    folder, files = context.sections["prebuilt"], _manifest(context).files
    members = [name for name in files if any(is_within(name, _inside(path)) for path in product.paths)]
    command = bare_program(
        context,
        "crossrig_tasks.artifact.archive.programs.unpack",
        f"--source={folder}",
        f"--beneath={ROOT}",
        *(f"--member={name}={files[name]}" for name in members),
    )
    inputs = tuple(f"//{folder}/{name}" for name in members)
    return product.task(command, "take it from the archive", image=None, inputs=inputs)


def _inside(path: str) -> str:
    return path.removeprefix(f"{ROOT}/")


def _config(context: PlanContext, module: Module) -> dict[str, Any]:
    """The next machine has only the pinned tools, and does not know this workspace's back ends."""
    target, config = module.target, _as_written(module.config)
    places = {one.place(target.name) for device in target.builtin_devices() for one in target.backends(device)}
    config["ids"] = {place: given for place, given in module.config.ids.items() if place in places}
    return config | {"toolchain": "iree"} if module.config.toolchain in context.sections["toolchains"] else config


def _as_written(entry: msgspec.Struct) -> dict[str, Any]:
    """Without what names other targets and devices, which the next machine may not have."""
    fields = msgspec.to_builtins(entry).items()
    return {key: value for key, value in fields if value is not None and key not in ("targets", "on_request")}


def _manifest(context: PlanContext) -> Manifest:
    if __name__ not in context.notes:
        path = f"{context.sections['prebuilt']}/{MANIFEST}"
        try:
            context.notes[__name__] = read_manifest(context.read(path) or b"")
        except ValueError as problem:
            raise Origin().at("prebuilt").error(context.root, f"{path} {problem}") from None
    manifest: Manifest = context.notes[__name__]
    return manifest
