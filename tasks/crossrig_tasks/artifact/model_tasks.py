"""The tasks that every target and toolchain share: a model's download, its ONNX graph and its reference."""

from pathlib import Path
from typing import Any

import msgspec

from crossrig.api import PlanContext, Task, escape_glob, suggest
from crossrig_tasks.artifact.layout import SizedModel
from crossrig_tasks.artifact.model_spec import MLIR
from crossrig_tasks.network_variables import NETWORK_SETTINGS, PROXIES
from crossrig_tasks.program import bare_program, program

_SAMPLES = Path(__file__).parent / "samples"
_IMPORTER = "crossrig_tasks.artifact.programs.import_model"


def model_sources(sized: SizedModel) -> list[str]:
    """The files that the graph is made from, relative to the root."""
    return [sized.model.path] if sized.model.path else [f"{sized.files.path}/{name}" for name in sized.model.sources]


def reading_sources(context: PlanContext, sized: SizedModel) -> dict[str, Any]:
    """The `deps` and `inputs` of a task that reads those."""
    model = sized.model
    if not model.path:
        return {"deps": (sized.files.label,) if model.huggingface or model.url else (), "inputs": ()}
    # Exporters put large weights beside the graph, as `model.onnx.data` or `model.onnx_data`.
    return {"deps": model.deps, "inputs": (_own_file(context, sized, "path", model.path) + "*",)}


def tasks_of_model(context: PlanContext, sized: SizedModel) -> list[Task]:
    """Those that all its batch sizes share."""
    model = sized.model
    tasks = [_fetch_task(context, sized)] if model.huggingface or model.url else []
    if model.external_weights:
        command = program(
            context, _IMPORTER, *_import_arguments(sized), f"--weights={sized.weights.name}", "--output=graph.onnx"
        )
        fields = reading_sources(context, sized)
        tasks.append(sized.weights.task(command, "take the weights out of the graph", origin=sized.origin, **fields))
    return tasks


def tasks_of_size(context: PlanContext, sized: SizedModel) -> list[Task]:
    return [*([] if sized.model.format in MLIR else [_import_task(context, sized)]), _reference_task(context, sized)]


def _fetch_task(context: PlanContext, sized: SizedModel) -> Task:
    model = sized.model
    fields = {"placement": "host", "network": True, "origin": sized.origin}
    if model.url:
        arguments = (f"--url={model.url}", f"--sha256={model.sha256}", f"--into={sized.files.name}/{model.sources[0]}")
        command = bare_program(context, "crossrig_tasks.artifact.programs.download_url", *arguments)
        return sized.files.task(
            command, "download it", image=None, unkeyed_env=NETWORK_SETTINGS, secret_env=PROXIES, **fields
        )
    command = program(
        context,
        "crossrig_tasks.artifact.programs.download_huggingface",
        f"--repository={model.huggingface}",
        f"--revision={model.revision}",
        f"--into={sized.files.name}",
        *(f"--file={name}={sha256}" for name, sha256 in sorted(model.files.items())),
    )
    return sized.files.task(
        command,
        f"download {model.huggingface}",
        image="fetch",
        unkeyed_env=("HF_*", "XDG_CACHE_HOME", *NETWORK_SETTINGS),
        secret_env=("HF_TOKEN", *PROXIES),
        **fields,
    )


def _dimensions(sized: SizedModel) -> list[str]:
    return [f"--dimension={name}={size}" for name, size in sorted(sized.model.dimensions.items())]


def _import_arguments(sized: SizedModel) -> list[str]:
    return [*_dimensions(sized), f"--format={sized.model.format}", *(f"--file={path}" for path in model_sources(sized))]


def _import_task(context: PlanContext, sized: SizedModel) -> Task:
    arguments, fields = _import_arguments(sized), reading_sources(context, sized)
    if sized.model.external_weights:
        arguments = [*_dimensions(sized), "--format=graph", f"--file={sized.weights.paths[1]}"]
        fields = {"export": (sized.weights.label,)}
    command = program(
        context,
        _IMPORTER,
        *arguments,
        *([f"--batch={sized.batch}"] if sized.model.batches else []),
        f"--output={sized.onnx.name}",
    )
    return sized.onnx.task(command, "write it as ONNX with fixed shapes", origin=sized.origin, **fields)


def _reference_task(context: PlanContext, sized: SizedModel) -> Task:
    model, source = sized.model, reading_sources(context, sized)
    arguments = [f"--into={sized.reference.path}", *(f"--input={text}" for text in model.inputs)]
    if model.format in MLIR:
        arguments += [f"--mlir={model_sources(sized)[0]}", f"--function={model.function}"]
        deps, inputs = source["deps"], [*source["inputs"]]
    else:
        arguments += [f"--onnx={sized.onnx.path}", *(["--run"] if model.verified and not model.outputs else [])]
        deps, inputs = (*source["deps"], sized.onnx.label), []
    arguments += [f"--files={sized.files.path}", *(f"--sentence={sentence}" for sentence in model.sentences)]
    arguments += [*(f"--expected={path}" for path in model.outputs), *(["--classes"] if model.shows else [])]
    for key in ("inputs", "outputs"):
        arrays = [path for path in getattr(model, key) if path.endswith(".npy")]
        inputs += [_own_file(context, sized, key, path) for path in arrays]
    shipped = {}
    if model.photo:
        photos = {path.stem: path for path in _SAMPLES.glob("*.png")}
        own = model.photo.removeprefix("//")
        if model.photo in photos:
            shipped[f"{model.photo}.png"] = str(photos[model.photo])
            arguments.append(f"--shipped-photo={model.photo}.png")
        elif context.consult(own):
            inputs.append(f"//{escape_glob(own)}")
            arguments.append(f"--photo={Path(own)}")
        else:
            problem = f'the photo "{model.photo}" is neither a file of the workspace nor one that crossrig ships.'
            raise sized.origin.at("photo").error(context.root, problem + suggest(model.photo, photos))
    command = program(context, "crossrig_tasks.artifact.programs.reference", *arguments)
    return sized.reference.task(
        msgspec.structs.replace(command, files=command.files | shipped),
        "its input, and the output that is expected" if model.verified else "its input",
        inputs=tuple(inputs),
        deps=deps,
        origin=sized.origin,
    )


def _own_file(context: PlanContext, sized: SizedModel, key: str, path: str) -> str:
    """As an input pattern."""
    if not (sized.model.deps or context.sections["prebuilt"] or context.consult(path)):
        beside = [str(other.relative_to(context.root)) for other in (context.root / path).parent.glob("*.*")]
        problem = f'there is no file "{path}", from the workspace\'s root. If a task writes it, name that in "deps".'
        raise sized.origin.at(key).error(context.root, problem + suggest(path, beside))
    return f"//{escape_glob(path)}"
