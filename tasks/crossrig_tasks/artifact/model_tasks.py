"""The tasks that every target and toolchain share: a model's download, and its graph."""

import posixpath
from typing import Any

from crossrig.api import PlanContext, Task, escape_glob, suggest
from crossrig_tasks.artifact.importers import Importer, importers
from crossrig_tasks.artifact.layout import DECODER, MLIR_GRAPH, SizedModel
from crossrig_tasks.network_variables import NETWORK_SETTINGS, PROXIES
from crossrig_tasks.program import Program, bare_program, program

HUGGING_FACE = {
    "image": "fetch",
    "placement": "host",
    "network": True,
    "unkeyed_env": ("HF_*", "XDG_CACHE_HOME", *NETWORK_SETTINGS),
    "secret_env": ("HF_TOKEN", *PROXIES),
}
DOWNLOADING = HUGGING_FACE | {"image": None, "unkeyed_env": NETWORK_SETTINGS, "secret_env": PROXIES}
"""The fields of a task that downloads from Hugging Face, and from any address."""


def reading_sources(context: PlanContext, sized: SizedModel) -> dict[str, Any]:
    """The `deps` and `inputs` of a task that reads the files that the graph is made from."""
    model = sized.model
    if not model.path:
        return {"deps": (sized.files.label,) if model.huggingface or model.url else (), "inputs": ()}
    data = tuple(map(from_root, model.data))
    if model.suffix == ".py":  # It may import the modules beside it.
        data += (f"//{posixpath.join(escape_glob(posixpath.dirname(model.path)), '*.py')}",)
    elif context.consult(f"{model.path}/config.json"):
        return {"deps": model.deps, "inputs": (f"//{escape_glob(model.path)}/**", *data)}
    # Exporters put large weights beside the graph, as `model.onnx.data` or `model.onnx_data`.
    return {"deps": model.deps, "inputs": (own_file(context, sized, "path", model.path) + "*", *data)}


def graph_tasks(context: PlanContext, sized: SizedModel) -> list[Task]:
    """Some are shared by all its sizes."""
    model = sized.model
    if model.precision and sized.original:
        return [_precision_task(context, sized, sized.original)]
    tasks = fetch_tasks(context, sized)
    if sized.graph_format == MLIR_GRAPH:
        return tasks
    importer, fields = importers(context)[model.format], reading_sources(context, sized) | {"origin": sized.origin}
    if not model.external_weights:
        command = importing(context, importer, sized, f"--output={sized.graph.name}")
        return [*tasks, sized.graph.task(command, "import its graph", image=model.image or importer.image, **fields)]
    weights = sized.weights
    files = (f"--file={path}" for path in sized.sources)
    splitting = (f"--format={model.format}", *files, f"--weights={weights.name}", "--output=graph.onnx")
    fixing = ("--format=graph", f"--file={weights.paths[1]}", *_sizes(sized), f"--output={sized.onnx.name}")
    return [
        *tasks,
        weights.task(program(context, importer.converter, *splitting), "take the weights out of the graph", **fields),
        sized.onnx.task(
            program(context, importer.converter, *fixing),
            "import its graph",
            export=(weights.label,),
            origin=sized.origin,
        ),
    ]


def importing(context: PlanContext, importer: Importer, sized: SizedModel, *arguments: str) -> Program:
    """The importer's program, with these arguments to say what it should do."""
    files = (f"--file={path}" for path in sized.sources)
    return program(context, importer.converter, *files, *_sizes(sized), *importer.arguments(sized), *arguments)


def size_arguments(sized: SizedModel) -> list[str]:
    dimensions = (f"--dimension={name}={size}" for name, size in sorted(sized.model.dimensions.items()))
    return [*dimensions, *([f"--batch={sized.batch}"] if sized.model.batches else [])]


def _sizes(sized: SizedModel) -> list[str]:
    flags = {
        "--dynamic": sized.model.dynamic,
        "--spare-dimensions": sized.original,
        f"--new-tokens={sized.model.new_tokens}": sized.graph_format == DECODER,
    }
    return [*size_arguments(sized), *(flag for flag, is_set in flags.items() if is_set)]


def _precision_task(context: PlanContext, sized: SizedModel, original: SizedModel) -> Task:
    precision = sized.model.precision
    calibration = [original.reference] if precision == "int8-static" else []
    command = program(
        context,
        "crossrig_tasks.artifact.programs.lower_precision",
        f"--model={original.onnx.path}",
        f"--precision={precision}",
        *(f"--calibration={folder.path}" for folder in calibration),
        f"--output={sized.onnx.name}",
    )
    deps = tuple(product.label for product in (original.onnx, *calibration))
    return sized.onnx.task(command, f"convert {original.model_name} to {precision}", deps=deps, origin=sized.origin)


def fetch_tasks(context: PlanContext, sized: SizedModel) -> list[Task]:
    """None for a file of the workspace."""
    model = sized.model
    if not (model.url or model.huggingface):
        return []
    if model.url:
        arguments = (f"--url={model.url}", f"--sha256={model.sha256}", f"--into={sized.files.name}/{model.sources[0]}")
        command = bare_program(context, "crossrig_tasks.artifact.programs.download_url", *arguments)
        return [sized.files.task(command, "download it", origin=sized.origin, **DOWNLOADING)]
    command = program(
        context,
        "crossrig_tasks.artifact.programs.download_huggingface",
        f"--repository={model.huggingface}",
        f"--revision={model.revision}",
        f"--into={sized.files.name}",
        *(f"--file={name}={sha256}" for name, sha256 in sorted(model.files.items())),
    )
    return [sized.files.task(command, f"download {model.huggingface}", origin=sized.origin, **HUGGING_FACE)]


def from_root(pattern: str) -> str:
    """An input pattern of `registry.yaml`, as a task's."""
    negation, path = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    return pattern if path.startswith("/") else f"{negation}//{path}"


def own_file(context: PlanContext, sized: SizedModel, key: str, path: str) -> str:
    """As an input pattern."""
    if not (sized.model.deps or context.sections["prebuilt"] or context.consult(path)):
        beside = [str(other.relative_to(context.root)) for other in (context.root / path).parent.glob("*.*")]
        problem = f'there is no file "{path}", from the workspace\'s root. If a task writes it, name that in "deps".'
        raise sized.origin.at(key).error(context.root, problem + suggest(path, beside))
    return f"//{escape_glob(path)}"
