"""The tasks that every target and toolchain share: a model's download, its ONNX graph and its reference."""

import glob
from pathlib import Path

import msgspec

from crossrig import PlanContext, Task
from crossrig.errors import suggest
from crossrig_tasks.artifact.layout import SizedModel
from crossrig_tasks.program import program
from crossrig_tasks.wrapping import NETWORK_SETTINGS, PROXIES

_SAMPLES = Path(__file__).parent / "samples"


def shared_tasks(context: PlanContext, sized: SizedModel) -> list[Task]:
    described = context.notes.setdefault(__name__, {})
    if sized.name not in described:
        stages = (*([_fetch_task] if sized.model.huggingface else []), _import_task, _reference_task)
        described[sized.name] = [describe(context, sized) for describe in stages]
    return list(described[sized.name])


def _downloads(sized: SizedModel) -> tuple[str, ...]:
    return (sized.files.label,) if sized.model.huggingface else ()


def _fetch_task(context: PlanContext, sized: SizedModel) -> Task:
    model = sized.model
    command = program(
        context,
        "crossrig_tasks.programs.fetch",
        f"--repository={model.huggingface}",
        f"--revision={model.revision}",
        f"--into={sized.files.name}",
        *(f"--file={name}={sha256}" for name, sha256 in sorted(model.files.items())),
    )
    return sized.files.task(
        command,
        f"download {model.huggingface}",
        image="fetch",
        placement="host",
        network=True,
        unkeyed_env=("HF_*", "XDG_CACHE_HOME", *NETWORK_SETTINGS),
        secret_env=("HF_TOKEN", *PROXIES),
        origin=sized.origin,
    )


def _import_task(context: PlanContext, sized: SizedModel) -> Task:
    model = sized.model
    command = program(
        context,
        "crossrig_tasks.programs.import_model",
        f"--format={model.format}",
        *(f"--file={sized.files.path}/{name}" for name in model.sources),
        f"--batch={sized.batch}",
        *(f"--dimension={name}={size}" for name, size in sorted(model.dimensions.items())),
        f"--output={sized.onnx.name}",
    )
    return sized.onnx.task(command, "write it as ONNX with fixed shapes", deps=_downloads(sized), origin=sized.origin)


def _reference_task(context: PlanContext, sized: SizedModel) -> Task:
    model = sized.model
    arguments = [f"--model={sized.onnx.path}", f"--files={sized.files.path}", f"--into={sized.reference.name}"]
    arguments += [f"--sentence={sentence}" for sentence in model.sentences]
    arguments += ["--classes"] if model.shows else []
    inputs, shipped = [], {}
    if model.photo:
        photos = {path.stem: path for path in _SAMPLES.glob("*.png")}
        own = model.photo.removeprefix("//")
        if model.photo in photos:
            shipped[f"{model.photo}.png"] = str(photos[model.photo])
            arguments.append(f"--shipped-photo={model.photo}.png")
        elif context.consult(own):
            inputs.append(f"//{glob.escape(own)}")
            arguments.append(f"--photo={Path(own)}")
        else:
            problem = f'the photo "{model.photo}" is neither a file of the workspace nor one that crossrig ships.'
            raise sized.origin.at("photo").error(context.root, problem + suggest(model.photo, photos))
    command = program(context, "crossrig_tasks.programs.reference", *arguments)
    return sized.reference.task(
        msgspec.structs.replace(command, files=command.files | shipped),
        "its input, and onnxruntime's output for it",
        inputs=tuple(inputs),
        deps=(*_downloads(sized), sized.onnx.label),
        origin=sized.origin,
    )
