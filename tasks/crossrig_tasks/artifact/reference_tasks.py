"""The tasks that make a model's inputs, and the outputs that are expected for them."""

import posixpath

import msgspec

from crossrig.api import PlanContext, Task, escape_glob, suggest
from crossrig_tasks.artifact.importers import importers
from crossrig_tasks.artifact.layout import DECODER, MLIR_GRAPH, ONNX, Product, SizedModel
from crossrig_tasks.artifact.model_tasks import importing, own_file, reading_sources, size_arguments
from crossrig_tasks.artifact.sample_inputs import PHOTOS
from crossrig_tasks.program import program

_PREPROCESSORS = ("preprocessor_config.json", "config.json")
"""timm keeps its settings in the second."""


def framework_of(context: PlanContext, sized: SizedModel) -> str | None:
    """What runs the original files to give the expected outputs, if it is not onnxruntime."""
    return None if sized.graph_format == MLIR_GRAPH else importers(context)[sized.model.format].framework


def reference_tasks(context: PlanContext, sized: SizedModel) -> list[Task]:
    model = sized.model
    if sized.original:
        theirs = sized.original.reference
        return [_ReferenceCommand(context, sized).copying(theirs, theirs).task(sized.reference)]
    command = _ReferenceCommand(context, sized).sampling()
    if model.outputs or not model.verified:
        return [command.task(sized.reference)]
    if not (framework := framework_of(context, sized)):
        return [command.task(sized.reference, "--run")]
    importer, source = importers(context)[model.format], reading_sources(context, sized)
    inputs, expected = sized.product("inputs", "inputs"), sized.product("expected", "expected")
    running = expected.task(
        importing(context, importer, sized, f"--inputs={inputs.path}", f"--outputs={expected.name}"),
        f"run it in {framework}",
        image=model.image or importer.image,
        deps=(*source["deps"], inputs.label),
        inputs=source["inputs"],
        origin=sized.origin,
    )
    joining = _ReferenceCommand(context, sized).copying(inputs, expected)
    return [command.task(inputs), running, joining.task(sized.reference)]


class _ReferenceCommand:
    """The arguments of the reference program, with the files and tasks that they name."""

    def __init__(self, context: PlanContext, sized: SizedModel) -> None:
        self._context, self._sized, self._model = context, sized, sized.model
        self._arguments = size_arguments(sized)
        self._deps: list[str] = []
        self._inputs: list[str] = []
        self._shipped: dict[str, str] = {}
        if sized.graph_format == MLIR_GRAPH:
            source = reading_sources(context, sized)
            self._arguments += [f"--mlir={sized.sources[0]}", f"--function={sized.model.function}"]
            self._deps += source["deps"]
            self._inputs += source["inputs"]
        else:
            flag = "--onnx" if sized.graph_format in (ONNX, DECODER) else "--signature"
            self._arguments.append(f"{flag}={sized.graph.paths[-1]}")
            self._deps.append(sized.graph.label)
        if sized.graph_format == DECODER:
            self._arguments.append(f"--new-tokens={sized.model.new_tokens}")

    def copying(self, inputs: Product, outputs: Product) -> "_ReferenceCommand":
        self._arguments += [f"--inputs-from={inputs.path}", f"--outputs-from={outputs.path}"]
        self._deps += [inputs.label, outputs.label]
        return self

    def sampling(self) -> "_ReferenceCommand":
        model = self._model
        self._deps += reading_sources(self._context, self._sized)["deps"]
        for texts in model.input_lists:
            self._arguments += ["--inputs", *(self._file("inputs", one) if ".npy" in one else one for one in texts)]
        self._arguments += [f"--expected={self._file('outputs', path)}" for path in model.outputs]
        self._arguments += [f"--sentence={text}" for text in filter(None, (*model.sentences, model.prompt))]
        self._arguments += map(self._photo, model.photos)
        if model.sentences or model.prompt:
            self._add_companion("tokenizer", model.tokenizer, ("tokenizer.json",))
            self._arguments.append(f"--sets={self._sized.input_sets}")
        if model.photo:
            self._add_companion("preprocessor", model.preprocessor, _PREPROCESSORS)
            self._add_companion("classes", None, ("config.json",))
        return self

    def task(self, product: Product, *more: str) -> Task:
        arguments = (f"--into={product.path}", *self._arguments, *more)
        command = program(self._context, "crossrig_tasks.artifact.programs.reference", *arguments)
        has_output = self._model.verified and product == self._sized.reference
        return product.task(
            msgspec.structs.replace(command, files=command.files | self._shipped),
            "its input, and the output that is expected" if has_output else "its input",
            inputs=tuple(self._inputs),
            deps=tuple(dict.fromkeys(self._deps)),
            origin=self._sized.origin,
        )

    def _add_companion(self, key: str, own: str | None, downloads: tuple[str, ...]) -> None:
        pinned = [f"{self._sized.files.path}/{name}" for name in downloads if name in self._model.files]
        self._arguments += [f"--{key}={path}" for path in ([self._file(key, own)] if own else pinned[:1])]

    def _file(self, key: str, path: str) -> str:
        self._inputs.append(own_file(self._context, self._sized, key, path))
        return path

    def _photo(self, name: str) -> str:
        if name in PHOTOS:
            self._shipped[PHOTOS[name].name] = str(PHOTOS[name])
            return f"--shipped-photo={PHOTOS[name].name}"
        if not self._context.consult(own := name.removeprefix("//")):
            problem = f'the photo "{name}" is neither a file of the workspace nor one that crossrig ships.'
            raise self._sized.origin.at("photo").error(self._context.root, problem + suggest(name, PHOTOS))
        self._inputs.append(f"//{escape_glob(own)}")
        return f"--photo={posixpath.normpath(own)}"
