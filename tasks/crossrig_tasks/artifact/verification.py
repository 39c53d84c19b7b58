"""The tasks that show a module to be right: run it on its device, then compare its output with the reference."""

import math
from typing import Any

from msgspec.structs import replace

from crossrig.api import PlanContext, Task
from crossrig_tasks.artifact.layout import DECODER, RUNTIME_IMAGE, Module, Product, SizedModel
from crossrig_tasks.artifact.reference_tasks import framework_of
from crossrig_tasks.artifact.runtimes.toolchain import Compiled, Toolchain
from crossrig_tasks.program import program

_MIN_COSINE = 0.95
_LEAST_ERROR = 0.1
_TOP_K = 5
_MIN_AGREEMENT = 0.7
"""The limits of a model that may differ from what is expected, and does not say by how much."""


def device_fields(module: Module, toolchain: Toolchain, compiled: Compiled, runtime: Compiled | None) -> dict[str, Any]:
    """Those of a task that runs the module."""
    products = (*compiled.products, module.sized.reference, *([runtime.product] if runtime else []))
    return {
        "image": toolchain.image(module),
        "on_device": True,
        "device": module.device.entry(*module.backend.needs, *toolchain.needs(module)),
        "deps": tuple(product.label for product in products),
        "origin": module.origin,
    }


def verification(
    context: PlanContext,
    module: Module,
    toolchain: Toolchain,
    compiled: Product,
    fields: dict[str, Any],
    asked: dict[str, Any],
) -> tuple[Product, list[Task]]:
    """The file that says what was shown, which exists only if the module passed, and the tasks that lead to it.

    Beside that file are the figures of its accuracy.
    """
    sized, running, folders = module.sized, [], []
    for at in range(sized.input_sets):
        stage = f"outputs-{at + 1}" if at else "outputs"
        folders.append(outputs := module.result(stage, stage))
        command = toolchain.run(context, replace(module, sized=replace(sized, input_set=at)), compiled, outputs.name)
        description = f"run it on input {at + 1}" if sized.input_sets > 1 else "run it once on its input"
        running.append(outputs.task(command, description, kind="test", **fields, **asked))
    claim = replace(module.result("verify", "verified.txt"), beside=("accuracy.json",))
    command = program(
        context,
        "crossrig_tasks.artifact.programs.verify",
        f"--name={sized.name}",
        *(f"--outputs={outputs.path}" for outputs in folders),
        f"--reference={sized.reference.path}",
        *_limits(sized),
        *(f"--shows={name}" for name in sized.model.shows),
        f"--against={_against(context, sized)}",
        f"--claim={claim.name}",
        f"--accuracy={claim.beside[0]}",
    )
    deps = (*(outputs.label for outputs in folders), sized.reference.label)
    # It needs no device, but names it so that --device selects it.
    checking = {"image": RUNTIME_IMAGE, "device": module.device.entry(), "deps": deps, "origin": module.origin}
    return claim, [*running, claim.task(command, "check its output", kind="test", **checking, **asked)]


def _limits(sized: SizedModel) -> list[str]:
    model = sized.model
    if sized.graph_format == DECODER:
        return [
            "--measure",
            "--tokens",
            f"--min-agreement={model.min_agreement or (_MIN_AGREEMENT if model.reference else 1)}",
        ]
    if not model.measures_accuracy:
        return [f"--tolerance={model.tolerance}"]
    cosine = model.min_cosine or (None if model.has_tolerance else _MIN_COSINE)
    # Two vectors of one length with that cosine are this far apart.
    error = cosine and round(max(math.sqrt(2 * (1 - cosine)), _LEAST_ERROR), 2)
    is_chosen = model.has_tolerance or model.min_cosine or model.max_error or model.top_k or model.min_agreement
    limits = {
        "tolerance": model.tolerance if model.has_tolerance else None,
        "min-cosine": cosine,
        "max-error": model.max_error or error,
        "top-k": model.top_k or (model.min_agreement and 1),
        "classifier-top-k": None if is_chosen else _TOP_K,
        "min-agreement": model.min_agreement or _MIN_AGREEMENT,
    }
    return ["--measure", *(f"--{name}={limit}" for name, limit in limits.items() if limit is not None)]


def _against(context: PlanContext, sized: SizedModel) -> str:
    source = sized.original or sized
    if source.model.outputs:
        return f"the expected output of {source.model_name}" if sized.original else "the expected output"
    framework = framework_of(context, source) or "onnxruntime"
    return f"{source.model_name} in {framework}" if sized.original else f"the same model in {framework}"
